package request

// Finisher is work that must last as long as a request.
type Finisher interface{ Finish() }

// Defer has f finished when the request ends, the latest first. That is when the handler returns, or for a streamed
// reply, which outlives the handler, when the stream has ended or failed.
func (r *Request) Defer(f Finisher) { r.deferred = append(r.deferred, f) }

// EndUnlessStreaming is called when the handler has returned.
func (r *Request) EndUnlessStreaming() {
	if !r.stream.open {
		r.end()
	}
}

func (r *Request) end() {
	if last := len(r.deferred) - 1; last >= 0 {
		f := r.deferred[last]
		r.deferred[last], r.deferred = nil, r.deferred[:last]
		defer r.end() // also if f panics, or the others would keep their slots for good
		f.Finish()
	}
}

// KeepsOpen reports whether another request may follow on the connection. It is asked after the handler.
func (r *Request) KeepsOpen() bool {
	if r.takenOver || !r.head.Persists(r.http10) || r.link.Draining.Load() {
		return false
	}
	if r.stream.open {
		return r.BodyEnded() // or else an upload is still reading it
	}
	return r.bodyProblem == nil && r.BodyEnded() || r.bodySkippable()
}

// Ending is how a connection is closed.
type Ending uint8

// The endings.
const (
	Close  Ending = iota
	Linger        // the visitor may still be sending
	Reset         // a plain close would pass for the end of the reply
)

// Ending says how to close the connection if this request was its last.
func (r *Request) Ending() Ending {
	switch {
	case r.cutOff && r.http10:
		return Reset
	case r.BodyEnded() && r.link.Buffered() == 0:
		return Close
	}
	return Linger
}
