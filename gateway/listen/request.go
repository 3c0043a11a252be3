package listen

import (
	"fmt"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"flashgate/gateway/request"
	"flashgate/internal/reply"
)

var panicked = reply.New(reply.Internal, "The gateway failed on this request. Its log says why.")

func (s *Server) serveRequest(ctx *fasthttp.RequestCtx) {
	c := ctx.Conn().(*desk).guest
	req := c.request
	req.Ctx = ctx
	if problem := req.Oversized(); problem != nil {
		s.write(problem, &ctx.Response)
	} else {
		s.handleSafely(req)
	}
	if c.ending = req.Ending(); c.ending != request.KeepOpen {
		ctx.SetConnectionClose()
	}
}

func (s *Server) handleSafely(req *request.Request) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		s.metrics.Panics.Inc()
		s.log.Error("a request caused a panic", zap.String("cause", fmt.Sprint(cause)),
			zap.ByteString("request_id", req.RequestID()), zap.Stack("stack"))
		if req.Relayed() {
			req.CutOff()
			return
		}
		req.Ctx.Response.Reset()
		s.write(panicked, &req.Ctx.Response)
	}()
	s.handle(req)
}
