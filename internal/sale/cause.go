package sale

import "fmt"

// Cause is why a sale is stopped; it is empty for one that is not. Both stores keep it as it is spelt here, and the
// scripts write some themselves. Any other text is a cause that needs an operator, and is its own description.
type Cause string

// The causes.
const (
	Moved      Cause = "moved"
	Deposed    Cause = "deposed"
	Restarted  Cause = "restarted"
	Rebuilding Cause = "rebuilding"

	Missing    Cause = "missing"
	Forgot     Cause = "forgot"
	Damaged    Cause = "damaged"
	Overbooked Cause = "overbooked"
	Silent     Cause = "silent"

	DatabaseBehind Cause = "database_behind"
	OtherDatabase  Cause = "other_database"
	Unregistered   Cause = "unregistered"
	LostTooOften   Cause = "lost_too_often"
)

type remedy int

const (
	byOperator remedy = iota
	byWorker
	byWorkerAsLoss
)

var causes = map[Cause]struct {
	remedy      remedy
	description string
}{
	Moved:      {byWorker, "Redis has restarted or failed over, and the journals are being compared with it"},
	Deposed:    {byWorker, "this Redis has been replaced by another master"},
	Restarted:  {byWorker, "the embedded store has started empty"},
	Rebuilding: {byWorker, "a recovery has begun and not finished"},

	Missing:    {byWorkerAsLoss, "Redis did not have the sale"},
	Forgot:     {byWorkerAsLoss, "Redis had forgotten orders"},
	Damaged:    {byWorkerAsLoss, "Redis had lost some of the sale's keys or records"},
	Overbooked: {byWorkerAsLoss, "Redis had accepted an order past the stock or a buyer's allowance"},
	Silent:     {byWorkerAsLoss, "Redis had restarted or failed over, and a journal did not answer"},

	DatabaseBehind: {byOperator, "the database has lost orders or changes, such as payments; compare it with the shop's before you recover the sale"},
	OtherDatabase: {byOperator, "data_dir has seen more of this sale stored than the database has, so the database is an older or an empty one, " +
		"and its stock would be sold again; put the right one back. To go on with this one on purpose, recover the sale. " +
		"To start afresh, stop flashgate and delete both the database and data_dir; with Redis, also choose a new redis.prefix"},
	Unregistered: {byOperator, "the database does not have the sale; declare it again, then recover it"},
	LostTooOften: {byOperator, "Redis has lost the sale three times in ten minutes; mend Redis before you recover the sale"},
}

// NeedsOperator reports whether the sale stays stopped until somebody runs `sale recover`.
func (c Cause) NeedsOperator() bool { return c != "" && causes[c].remedy == byOperator }

// MendsItself reports whether a worker lets the sale go on.
func (c Cause) MendsItself() bool { return causes[c].remedy != byOperator }

// IsLoss reports whether Redis has lost something, or may have.
func (c Cause) IsLoss() bool { return causes[c].remedy == byWorkerAsLoss }

// BlamesDatabase reports whether payments may be lost.
func (c Cause) BlamesDatabase() bool { return c == DatabaseBehind || c == OtherDatabase }

// Outranks reports whether a sale that is stopped for the other cause should say this one instead.
func (c Cause) Outranks(other Cause) bool {
	return c != "" && other == "" || c.NeedsOperator() && !other.NeedsOperator() || c.BlamesDatabase() && !other.BlamesDatabase()
}

// Describe words the cause for an operator.
func (c Cause) Describe() string {
	if known, found := causes[c]; found {
		return known.description
	}
	return fmt.Sprintf("%.500s", string(c))
}
