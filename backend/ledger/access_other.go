//go:build !unix

package ledger

// mayWrite cannot tell here, which leaves SQLite's own error.
func mayWrite(string) bool { return true }
