package request

import (
	"flashgate/gateway/http1"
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

// Length is the announced size of the body, or http1.Chunked.
func (r *Request) Length() int64 {
	if r.head.Length == http1.Unstated {
		return 0
	}
	return r.head.Length
}

// Body reads the whole body, if it has at most limit bytes. It can be called again, and the request can still be
// forwarded afterwards, also when the body was above the limit.
func (r *Request) Body(limit int64) ([]byte, *reply.Problem) {
	if r.head.Length > limit {
		return nil, tooLarge(limit)
	}
	body, problem := r.BodyStart(limit)
	if problem != nil {
		return nil, problem
	}
	if int64(len(body)) > limit {
		return nil, tooLarge(limit)
	}
	return body, nil
}

// BodyStart reads until it has the whole body or more than size bytes, and returns all that has been read.
func (r *Request) BodyStart(size int64) ([]byte, *reply.Problem) {
	for r.bodyProblem == nil && !r.unread.Ended() && int64(len(r.body)) <= size {
		piece, _ := r.NextPiece()
		r.body = append(r.body, piece...)
	}
	return r.body, r.bodyProblem
}

// NextPiece goes on where BodyStart stopped, and keeps nothing. A piece is valid until the next call.
func (r *Request) NextPiece() ([]byte, *reply.Problem) {
	if r.owesContinue {
		r.owesContinue = false
		_, _ = r.link.Write(goAhead) // if the visitor is gone, the read says so
	}
	piece, err := r.unread.Next()
	r.bodySize += int64(len(piece))
	switch {
	case http1.IsTimeout(err):
		r.bodyProblem = bodyStalled
	case err != nil:
		r.bodyProblem = bodyBroken
	case r.bodySize > r.policy.MaxBody:
		r.bodyProblem = tooLarge(r.policy.MaxBody)
	default:
		r.bodyEnded.Store(r.unread.Ended())
		return piece, nil
	}
	return nil, r.bodyProblem
}

// BodyEnded reports whether the whole body has been read. Any goroutine may call it.
func (r *Request) BodyEnded() bool { return r.bodyEnded.Load() }

// Abandon says that reading the body was interrupted, so that no request can follow.
func (r *Request) Abandon() { r.bodyProblem = bodyBroken }

// SkipBody throws away the rest of the body, and reports whether the next request can be read.
func (r *Request) SkipBody() bool {
	for r.bodyProblem == nil && !r.unread.Ended() {
		_, _ = r.NextPiece()
	}
	return r.bodyProblem == nil
}

func (r *Request) bodySkippable() bool {
	return r.bodyProblem == nil && !r.owesContinue && r.unread.EndsWithin(maxSkipped)
}
