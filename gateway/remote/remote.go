// Package remote calls a backend that runs in another process.
package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/logging"
	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/token"
)

const maxReply = 1 << 20

// Backend is a gateway.Backend over HTTP.
type Backend struct {
	client  *fasthttp.HostClient
	base    string
	timeout time.Duration
	now     func() time.Time
	signer  atomic.Pointer[token.Signer]
	log     *zap.Logger
}

// New needs backend.url and redis to be set. now tells Redis's time.
func New(cfg *config.Config, now func() time.Time, log *zap.Logger) *Backend {
	address := cfg.Backend.URL
	secure := address.Scheme == "https"
	b := &Backend{
		base: strings.TrimSuffix(address.String(), "/") + sale.BackendPrefix,
		// A purchase can wait for the batch before its own.
		timeout: 2*cfg.Redis.Timeout + time.Second,
		now:     now,
		log:     logging.Sparse(log),
		client: &fasthttp.HostClient{
			Addr: fasthttp.AddMissingPort(address.Host, secure), IsTLS: secure, DialDualStack: true,
			// A request that finds all connections in use is told busy at once.
			MaxConns: cfg.Fixed.ToBackend, MaxResponseBodySize: maxReply, MaxIdemponentCallAttempts: 2,
			// Every call is idempotent, so one that met a closed keep-alive connection is simply made again.
			RetryIfErr: func(_ *fasthttp.Request, _ int, err error) (resetTimeout, retry bool) {
				return false, !errors.Is(err, fasthttp.ErrTimeout)
			},
		},
	}
	b.SetSecrets(cfg.Secrets)
	return b
}

// SetSecrets applies a reloaded list of secrets.
func (b *Backend) SetSecrets(secrets []string) { b.signer.Store(token.NewSigner(secrets)) }

// Close ends idle connections.
func (b *Backend) Close() { b.client.CloseIdleConnections() }

// Purchase sends a token on.
func (b *Backend) Purchase(saleID string, tokenText []byte, quantity int64) (sale.Receipt, bool, *reply.Problem) {
	receipt, status, problem := call[sale.Receipt](b, saleID+"/orders", func(request *fasthttp.Request) {
		request.Header.SetMethod(http.MethodPost)
		request.Header.SetBytesV(sale.TokenHeader, tokenText)
		request.Header.Set(sale.BeganHeader, strconv.FormatInt(b.now().UnixMilli(), 10))
		request.SetBodyString(`{"quantity":` + strconv.FormatInt(quantity, 10) + `}`)
	})
	return receipt, status == http.StatusOK, problem
}

// Order reads one order.
func (b *Backend) Order(saleID string, id sale.OrderID) (sale.Receipt, *reply.Problem) {
	receipt, _, problem := call[sale.Receipt](b, saleID+"/orders/"+id.String(), b.pass(saleID, ""))
	return receipt, problem
}

// OrdersOf reads a buyer's orders.
func (b *Backend) OrdersOf(saleID, buyer string) ([]sale.Receipt, *reply.Problem) {
	list, _, problem := call[sale.Receipts](b, saleID+"/orders", b.pass(saleID, buyer))
	return list.Orders, problem
}

// Entry reads or changes a buyer's entry.
func (b *Backend) Entry(saleID, buyer string, wish *raffle.Wish) (raffle.Receipt, *reply.Problem) {
	receipt, _, problem := call[raffle.Receipt](b, saleID+"/entry", func(request *fasthttp.Request) {
		if b.pass(saleID, buyer)(request); wish != nil {
			body, _ := json.Marshal(wish)
			request.Header.SetMethod(http.MethodPut)
			request.SetBody(body)
			request.SetTimeout(b.timeout + 2*stock.EntryPatience)
		}
	})
	return receipt, problem
}

func (b *Backend) pass(saleID, buyer string) func(*fasthttp.Request) {
	return func(request *fasthttp.Request) {
		pass, _ := b.signer.Load().Issue(nil, token.LookupScope(saleID), token.Grant{Buyer: buyer})
		request.Header.SetBytesV(token.LookupHeader, pass)
	}
}

func call[T sale.Receipt | sale.Receipts | raffle.Receipt](b *Backend, path string, prepare func(*fasthttp.Request)) (answer T, status int, problem *reply.Problem) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI(b.base + path)
	request.SetTimeout(b.timeout)
	prepare(request)

	err := b.client.Do(request, response)
	if errors.Is(err, fasthttp.ErrNoFreeConns) {
		return answer, 0, sale.RefuseBusy
	}
	if status = response.StatusCode(); err == nil {
		refusal, refused := reply.Parse(response.Body())
		switch {
		case refused && isVerdict(refusal.Code):
			return answer, status, refusal
		case refused && refusal.Code == reply.InvalidToken:
			err = errors.New("it rejects a token that this gateway accepts; give both the same secret")
		case status == http.StatusOK || status == http.StatusAccepted:
			err = json.Unmarshal(response.Body(), &answer)
		default:
			err = fmt.Errorf("it answered HTTP %d; check backend.url", status)
		}
	}
	if err != nil {
		b.log.Warn("the backend gave no answer that can be passed on", zap.Error(err))
		return answer, status, sale.RefuseUnavailable
	}
	return answer, status, nil
}

// isVerdict tells a refusal about the order from one about the call, which says nothing of what a token has won.
func isVerdict(code reply.Code) bool {
	status := code.Status()
	return status == http.StatusConflict || status == http.StatusServiceUnavailable || code == reply.TokenExpired || code == reply.UnknownOrder || code == reply.NoEntry
}
