package redisconn

// keyFormat is part of every key, so that a later layout can live beside this one.
const keyFormat = "v1"

// Keys builds every Redis key and channel name.
type Keys struct{ base string }

// NewKeys roots all names at prefix.
func NewKeys(prefix string) Keys { return Keys{base: prefix + ":" + keyFormat + ":"} }

// SaleKeys are the keys of one sale. They share a hash tag, so one script may use them all on a cluster.
type SaleKeys struct {
	State      string // hash: terms, stock, rounds and counters
	Orders     string // hash: order id to its record
	Buyers     string // hash: buyer, or an erased one's alias, to units held and order ids; "freed\nBUYER" to when units last came back; "deadline\nORDER" to its count of deadline changes
	Winners    string // list: order ids in the order they were made
	Stream     string // stream: orders on their way to the database
	Unreadable string // stream: entries that a worker could not read
	Found      string // hash: order id to the entry that a journal handed in, or to "" once it is dealt with; "call" to the roll call's name
	Lease      string // short-lived string: who is rebuilding the sale
	Deleted    string // string that expires: the epoch in which the sale was deleted
	Barrier    string // short-lived string, written only so that WAIT has a write to wait for

	// These are its raffle's. They have a recovery of their own, and so outlast the sale's epochs.
	Raffle  string // hash: generation, phase, seed, counters, and the worker that has the lease
	Entries string // hash: a buyer's alias to the record of the buyer's entry
	Changes string // list: records of entries on their way to the database
	Draw    string // string: the published draw, gzipped
}

// OfRaffle lists the keys in the order in which every raffle script receives them.
func (k SaleKeys) OfRaffle() []string {
	return []string{k.State, k.Raffle, k.Entries, k.Changes, k.Draw}
}

// All lists the keys that hold data, in the order in which every sale script receives them.
func (k SaleKeys) All() []string {
	return []string{k.State, k.Orders, k.Buyers, k.Winners, k.Stream, k.Unreadable}
}

// Sale names a sale's keys.
func (k Keys) Sale(id string) SaleKeys {
	base := k.base + "sale:{" + id + "}:"
	return SaleKeys{
		State: base + "state", Orders: base + "orders", Buyers: base + "buyers",
		Winners: base + "winners", Stream: base + "stream", Unreadable: base + "unreadable", Barrier: base + "barrier",
		Raffle: base + "raffle", Entries: base + "entries", Changes: base + "changes", Draw: base + "draw",
		Found: base + "found", Lease: base + "lease", Deleted: base + "deleted",
	}
}

// RoomKeys are the keys of one room. They have the hash tag of the sale with the same id.
type RoomKeys struct {
	State     string // hash: counters, the draw, the losses, what the operator has set, and the units set aside of each variant
	Passes    string // hash: a pass's id to its record
	Deadlines string // sorted set: the ids of the passes, by when each ends unless it is used
	Holders   string // hash: a buyer's digest to the record of the buyer's pass; "#NUMBER" to the id of that place's pass
	Places    string // hash: a buyer's digest to the number, first want and chances of a place; "#NUMBER" to its changed want
	Addresses string // hash: an address to its places before the draw, its seats in that, the present window, and its places in that
	Closed    string // bitmap by number: places that have had their turn, or were given up
	Late      string // bitmap by number: early places that line up behind the draw
	Missed    string // bitmap, with four bits for each number: the turns that a place has missed
	Returned  string // bitmap by number: places that a gateway has handed back after a loss
	Shares    string // hash: a pass's id to its address; "@ADDRESS" to its count of passes
	Offers    string // hash: a gateway to the lowest positions that are present there
	Census    string // hash: a gateway to its count of those present
	Log       string // list: the latest events, from which gateways keep their copy of passes and closed places
	Chances   string // a byte for each number: the chances of a place that has other than one
}

// All lists the keys in the order in which every room script receives them.
func (k RoomKeys) All() []string {
	return []string{k.State, k.Passes, k.Deadlines, k.Holders, k.Places, k.Addresses, k.Closed, k.Late, k.Missed, k.Returned, k.Shares, k.Offers, k.Census, k.Log, k.Chances}
}

// Room names a room's keys.
func (k Keys) Room(id string) RoomKeys {
	base := k.base + "room:{" + id + "}:"
	return RoomKeys{
		State: base + "state", Passes: base + "passes", Deadlines: base + "deadlines", Holders: base + "holders",
		Places: base + "places", Addresses: base + "addresses", Closed: base + "closed", Late: base + "late",
		Missed: base + "missed", Returned: base + "returned", Shares: base + "shares",
		Offers: base + "offers", Census: base + "census", Log: base + "log", Chances: base + "chances",
	}
}

// SteeredRooms is the set of the ids of the sales in whose rooms an operator has just set something.
func (k Keys) SteeredRooms() string { return k.base + "rooms:steered" }

// SaleRooms is the set of the ids of the sales that may have a room.
func (k Keys) SaleRooms() string { return k.base + "rooms" }

// Sales is the set of the ids of all live sales.
func (k Keys) Sales() string { return k.base + "sales" }

// Changes is the channel on which a sale's id is published when gateways should read it again.
func (k Keys) Changes() string { return k.base + "changes" }

// Arrivals is the channel on which a sale's id is published when it gets an order while none waits to be stored.
func (k Keys) Arrivals() string { return k.base + "arrivals" }

// Database holds the id of the database that this Redis belongs to.
func (k Keys) Database() string { return k.base + "database" }

// Journals is a hash of the backends' journals, each with what it last said of itself.
func (k Keys) Journals() string { return k.base + "journals" }

// Unrecorded is a list of entries for the history of changes, which a worker has yet to store.
func (k Keys) Unrecorded() string { return k.base + "unrecorded" }

// Scrub holds the name of the latest request that the journals clear their files of stored orders.
func (k Keys) Scrub() string { return k.base + "scrub" }

// Pace is the bucket that paces one stage of the worker.
func (k Keys) Pace(stage string) string { return k.base + "pace:" + stage }

// LimitPrefix starts the keys of one limit. A hash of what is counted completes each; with no hash tag, they
// spread over a cluster.
func (k Keys) LimitPrefix(limit string) string { return k.base + "limit:" + limit + ":" }

// RuleTally is a hash of the rules' outcome counts, summed over all gateways.
func (k Keys) RuleTally() string { return k.base + "tally:rules" }

// SaleTally is a hash of one sale's outcome counts, summed over all gateways. It lies with the sale's other keys.
func (k Keys) SaleTally(id string) string { return k.base + "tally:sale:{" + id + "}" }

// UntaggedSaleTally holds the counts that earlier releases made, until it expires.
func (k Keys) UntaggedSaleTally(id string) string { return k.base + "tally:sale:" + id }

// Purges is a short stream of the latest purges of the page cache.
func (k Keys) Purges() string { return k.base + "cache:purges" }
