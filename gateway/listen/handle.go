package listen

import (
	"fmt"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/internal/reply"
)

var panicked = reply.New(reply.Internal, "The gateway failed on this request. Its log says why.")

func (s *Server) serveRequest(ctx *fasthttp.RequestCtx) {
	c, settings := ctx.Conn().(*connection), s.settings.Load()
	req, err := request.Begin(ctx, &c.link, &settings.policy)
	if err != nil {
		s.refuseHead(ctx, err)
		return
	}
	c.request, c.phase, c.lastHead = req, readingBody, nil
	if s.open.Load() > crowd {
		c.link.Shrink() // fasthttp has its own copy of the head, and the request may wait for long
	}

	request.ResetOwnReply(&ctx.Response)
	if problem := req.Oversized(); problem != nil {
		s.write(problem, req)
	} else {
		s.safely(s.handle, req)
	}
	s.safely((*request.Request).EndUnlessStreaming, req)

	if !req.KeepsOpen() {
		ctx.SetConnectionClose()
	} else if !req.BodyEnded() {
		c.link.Socket.ReadBy(http1.Now() + settings.HeaderTimeout) // for fasthttp to skip the rest
	}
}

// safely lets a panic cost one request, since fasthttp recovers none.
func (s *Server) safely(step func(*request.Request), req *request.Request) {
	defer func() {
		if cause := recover(); cause != nil {
			s.notePanic(fmt.Sprint(cause), zap.ByteString("request_id", req.RequestID()), zap.Stack("stack"))
			if req.DiscardReply() {
				s.write(panicked, req)
			}
		}
	}()
	step(req)
}

func (s *Server) notePanic(cause string, details ...zap.Field) {
	s.metrics.Panics.Inc()
	s.log.Error("a request caused a panic", append(details, zap.String("cause", cause))...)
}
