//go:build unix

package ledger

import "golang.org/x/sys/unix"

// mayWrite does not open the file, since closing it would drop the locks that SQLite holds on it in this process.
func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }
