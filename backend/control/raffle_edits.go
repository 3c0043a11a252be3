package control

import (
	"slices"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// refuseHarmToEntries keeps an edit of a locked sale from making entries void. after is nil for the deletion of a sale that is not paused.
func refuseHarmToEntries(locked *ledger.Sale, before, after *sale.Terms) error {
	var refusal string
	switch {
	case locked.Raffle.Standing == 0:
		return nil
	case after == nil:
		refusal = "pause it to call it off. Nobody wins then, and each entrant is told so when it ends. A paused raffle can also be deleted, which tells nobody."
	case after.Raffle == nil:
		refusal = "raffle cannot be removed."
	case after.PerBuyer < before.PerBuyer:
		refusal = "per_buyer cannot be lowered."
	case slices.ContainsFunc(before.Variants, func(variant sale.Variant) bool { return after.VariantIndex(variant.ID) < 0 }):
		refusal = "it keeps its variants. To stop selling one, give it a stock of 0."
	default:
		return nil
	}
	return reply.Newf(reply.Conflict, "Nothing was changed. Sale %s has entries in its raffle, so %s", before.ID, refusal)
}
