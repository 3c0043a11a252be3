package visit

import (
	"flashgate/gateway/wire"
	"flashgate/internal/reply"
)

// BodyAhead is how much of a body is read before the request takes a slot or a connection to the shop, so that a
// slow sender of a small body holds neither.
const BodyAhead = 64 << 10

// maxSkipped is the most of an unwanted body that is read to keep the connection.
const maxSkipped = 64 << 10

var (
	bodyStalled = reply.New(reply.RequestTimeout, "The request's body stopped arriving. Send the request again.")
	bodyBroken  = reply.New(reply.BadRequest, "The request's body was cut off, or its chunks are malformed.")
	goAhead     = []byte("HTTP/1.1 100 Continue\r\n\r\n")
)

func tooLarge(limit int64) *reply.Problem {
	return reply.Newf(reply.BodyTooLarge, "The request's body is larger than the limit of %d bytes.", limit)
}

// Length is the announced size of the body, or wire.Chunked.
func (v *Visit) Length() int64 {
	if v.head.Length == wire.Unstated {
		return 0
	}
	return v.head.Length
}

// Body reads the whole body, if it has at most limit bytes. It can be called again, and the request can still be
// forwarded afterwards, also when the body was above the limit.
func (v *Visit) Body(limit int64) ([]byte, *reply.Problem) {
	if v.head.Length > limit {
		return nil, tooLarge(limit)
	}
	body, problem := v.BodyStart(limit)
	if problem != nil {
		return nil, problem
	}
	if int64(len(body)) > limit {
		return nil, tooLarge(limit)
	}
	return body, nil
}

// BodyStart reads until it has the whole body or more than size bytes, and returns all that has been read.
func (v *Visit) BodyStart(size int64) ([]byte, *reply.Problem) {
	for v.bodyProblem == nil && !v.unread.Ended() && int64(len(v.body)) <= size {
		piece, _ := v.NextPiece()
		v.body = append(v.body, piece...)
	}
	return v.body, v.bodyProblem
}

// NextPiece goes on where BodyStart stopped, and keeps nothing. A piece is valid until the next call.
func (v *Visit) NextPiece() ([]byte, *reply.Problem) {
	if v.owesContinue {
		v.owesContinue = false
		_, _ = v.link.Write(goAhead) // if the visitor is gone, the read says so
	}
	piece, err := v.unread.Next()
	v.bodySize += int64(len(piece))
	switch {
	case wire.IsTimeout(err):
		v.bodyProblem = bodyStalled
	case err != nil:
		v.bodyProblem = bodyBroken
	case v.bodySize > v.policy.MaxBody:
		v.bodyProblem = tooLarge(v.policy.MaxBody)
	default:
		v.bodyEnded.Store(v.unread.Ended())
		return piece, nil
	}
	return nil, v.bodyProblem
}

// BodyEnded reports whether the whole body has been read. Any goroutine may call it.
func (v *Visit) BodyEnded() bool { return v.bodyEnded.Load() }

// Abandon says that reading the body was interrupted, so that no request can follow.
func (v *Visit) Abandon() { v.bodyProblem = bodyBroken }

// SkipBody throws away the rest of the body, and reports whether the next request can be read.
func (v *Visit) SkipBody() bool {
	for v.bodyProblem == nil && !v.unread.Ended() {
		_, _ = v.NextPiece()
	}
	return v.bodyProblem == nil
}

func (v *Visit) bodySkippable() bool {
	return v.bodyProblem == nil && !v.owesContinue && v.unread.EndsWithin(maxSkipped)
}
