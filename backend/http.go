package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/token"
)

var (
	refuseNoRoute    = reply.New(reply.NotFound, "The backend has no such route. Buyers use the gateway.")
	refuseUnreadable = reply.New(reply.BadRequest, "The request is not HTTP that the backend can read.")
	refuseNoBegan    = reply.Newf(reply.BadRequest, "The %s header is missing or not a number. Buyers use the gateway.", sale.BeganHeader)
	refuseTooLarge   = reply.Newf(reply.BodyTooLarge, "The body is above %d bytes.", sale.MaxRequestBody)
)

// Server serves the backend to gateways in other processes.
func (b *Backend) Server(maxConnections int) *fasthttp.Server {
	return &fasthttp.Server{
		Handler: b.serve,
		ErrorHandler: func(ctx *fasthttp.RequestCtx, err error) {
			if errors.Is(err, fasthttp.ErrBodyTooLarge) {
				refuse(ctx, refuseTooLarge)
			} else {
				refuse(ctx, refuseUnreadable)
			}
		},
		// fasthttp's lines quote requests, and those hold tokens.
		Logger:      zap.NewStdLog(zap.NewNop()),
		Concurrency: maxConnections, MaxRequestBodySize: sale.MaxRequestBody,
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 75 * time.Second,
		NoDefaultServerHeader: true, CloseOnShutdown: true, DisablePreParseMultipartForm: true,
	}
}

func (b *Backend) serve(ctx *fasthttp.RequestCtx) {
	defer func() {
		if cause := recover(); cause != nil {
			b.stock.Redis.Metrics.Panics.Inc()
			b.log.Error("a request caused a panic", zap.String("cause", fmt.Sprint(cause)), zap.Stack("stack"))
			refuse(ctx, sale.RefuseUnavailable)
		}
	}()
	if problem := b.route(ctx); problem != nil {
		refuse(ctx, problem)
	}
}

func (b *Backend) route(ctx *fasthttp.RequestCtx) *reply.Problem {
	path, versioned := strings.CutPrefix(string(ctx.Path()), sale.BackendPrefix)
	saleID, rest, _ := strings.Cut(path, "/")
	orderText, isOrder := strings.CutPrefix(rest, "orders/")
	switch {
	case !versioned || !sale.ValidID(saleID):
		return refuseNoRoute
	case ctx.IsPost() && rest == "orders":
		return b.servePurchase(ctx, saleID)
	case rest == "entry" && (ctx.IsGet() || ctx.IsPut()):
	case !ctx.IsGet() || rest != "orders" && !isOrder:
		return refuseNoRoute
	}

	var pass token.Claims
	if !b.signer.Load().Verify(token.LookupScope(saleID), ctx.Request.Header.Peek(token.LookupHeader), &pass) {
		return sale.RefuseInvalidToken
	}
	if rest == "entry" {
		return b.serveEntry(ctx, saleID, string(pass.Buyer()))
	}
	if !isOrder {
		receipts, problem := b.OrdersOf(saleID, string(pass.Buyer()))
		body, _ := json.Marshal(sale.Receipts{Orders: receipts})
		answer(ctx, http.StatusOK, body)
		return problem
	}
	id, valid := sale.ParseOrderID(orderText)
	if !valid {
		return sale.RefuseUnknownOrder
	}
	receipt, problem := b.Order(saleID, id)
	answer(ctx, http.StatusOK, receipt.AppendJSON(nil))
	return problem
}

func (b *Backend) servePurchase(ctx *fasthttp.RequestCtx, saleID string) *reply.Problem {
	quantity, problem := sale.ParseQuantity(ctx.PostBody())
	if problem != nil {
		return problem
	}
	began, err := fasthttp.ParseUint(ctx.Request.Header.Peek(sale.BeganHeader))
	if err != nil {
		return refuseNoBegan
	}
	receipt, repeated, problem := b.purchase(saleID, ctx.Request.Header.Peek(sale.TokenHeader), quantity, time.UnixMilli(int64(began)))
	if problem != nil {
		return problem
	}
	status := http.StatusAccepted
	if repeated {
		status = http.StatusOK
	}
	answer(ctx, status, receipt.AppendJSON(nil))
	return nil
}

// serveEntry trusts the wish of a caller who has a gateway's pass.
func (b *Backend) serveEntry(ctx *fasthttp.RequestCtx, saleID, buyer string) *reply.Problem {
	var wish *raffle.Wish
	if ctx.IsPut() && json.Unmarshal(ctx.PostBody(), &wish) != nil {
		return refuseUnreadable
	}
	receipt, problem := b.Entry(saleID, buyer, wish)
	answer(ctx, http.StatusOK, receipt.AppendJSON(nil))
	return problem
}

func answer(ctx *fasthttp.RequestCtx, status int, document []byte) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("application/json")
	ctx.Response.Header.Set("Cache-Control", "no-store")
	ctx.SetBody(document)
}

func refuse(ctx *fasthttp.RequestCtx, problem *reply.Problem) {
	answer(ctx, problem.Code.Status(), problem.Body())
	ctx.SetContentType(reply.ProblemType)
	if problem.Code.AsksToRetry() {
		ctx.Response.Header.Set("Retry-After", "1")
	}
}
