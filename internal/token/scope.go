package token

// Tokens double as passes between flashgate's own parts. A pass is signed under a scope in place of a sale's id;
// no id contains a colon, so a pass never buys and a purchase token is never a pass.

// RehearsalHeader carries a pass that names a made-up buyer. Gateways accept it on rehearsals only.
const RehearsalHeader = "Flash-Rehearsal"

// RehearsalClaimsHeader carries that buyer's claims, as JSON. It counts only beside a valid pass.
const RehearsalClaimsHeader = "Flash-Rehearsal-Claims"

// RehearsalScope is the scope of the passes in RehearsalHeader.
func RehearsalScope(saleID string) string { return "rehearsal:" + saleID }

// LookupHeader carries the pass with which a gateway reads orders from a backend that runs apart.
const LookupHeader = "Flash-Lookup"

// LookupScope is the scope of the passes in LookupHeader.
func LookupScope(saleID string) string { return "lookup:" + saleID }
