package room

// Phase is what an operator is told about a room.
type Phase string

// The phases of a room.
const (
	Off       Phase = "off"
	Gathering Phase = "before_draw"
	Open      Phase = "open"
	Paused    Phase = "paused"
)

// Status is the operator's view of a room, over all gateways.
type Status struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	OfSale bool   `json:"of_sale"`
	State  Phase  `json:"state"`
	// Waiting counts the places that are present.
	Waiting int64 `json:"waiting"`
	// Inside counts the passes, and the slots that are kept for a place.
	Inside int64 `json:"inside"`
	// Capacity is null for a sale's room that has none.
	Capacity *int64 `json:"capacity"`
	// Admitted counts all passes so far.
	Admitted int64 `json:"admitted"`
	// Abandoned counts the places that were not let in and are not present.
	Abandoned int64 `json:"abandoned"`
	// Refused counts the places that rate_per_ip refused. PutBack counts those that draw_per_ip put behind the draw, or that
	// were skipped because their address has too many passes.
	Refused int64 `json:"refused"`
	PutBack int64 `json:"put_back"`
	// WaitSeconds is the likely wait of a newcomer. It is null while that is unknown.
	WaitSeconds *int64 `json:"wait_seconds"`
	DrawAt      string `json:"draw_at,omitempty"`
	Message     string `json:"message,omitempty"`
	// Notice says what the operator should know, such as that Redis forgot the room.
	Notice string `json:"notice,omitempty"`
}
