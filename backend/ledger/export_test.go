package ledger

import "database/sql"

// SilenceSeconds lets a test shorten the wait for a silent connection.
var SilenceSeconds = &silenceSeconds

// Pool lets a test fill and inspect the ledger's connections.
func Pool(l *Ledger) *sql.DB { return l.db }
