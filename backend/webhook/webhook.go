// Package webhook tells the shop about orders, signed as Standard Webhooks 1.0 says.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"flashgate/backend/ledger"
	"flashgate/internal/config"
	"flashgate/internal/sale"
)

// maxReply bounds what the shop sends back, in bytes.
const maxReply = 64 << 10

// Sender posts events to one receiver.
type Sender struct {
	settings config.Webhook
	client   *http.Client
}

// New makes no connection.
func New(settings config.Webhook) *Sender {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = settings.Parallel
	return &Sender{settings: settings, client: &http.Client{
		Transport: transport,
		Timeout:   settings.Timeout,
		// A redirect usually leads to a login page, whose 200 would confirm an order that the shop never saw.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends idle connections.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// Data is an order's columns, as the shop is given them.
type Data struct {
	ID        string          `json:"id"`
	SaleID    string          `json:"sale_id"`
	Variant   string          `json:"variant"`
	SKU       string          `json:"sku"`
	Title     string          `json:"title"`
	BuyerID   string          `json:"buyer_id"`
	Quantity  int64           `json:"quantity"`
	UnitPrice string          `json:"unit_price"`
	Total     string          `json:"total"`
	Currency  string          `json:"currency"`
	State     sale.OrderState `json:"state"`
	CreatedAt time.Time       `json:"created_at"`
	UpdatedAt time.Time       `json:"updated_at"`
}

// DataOf picks an order's public columns.
func DataOf(o *ledger.Order) Data {
	return Data{
		ID: o.ID, SaleID: o.SaleID, Variant: o.Variant, SKU: o.SKU, Title: o.Title, BuyerID: o.Buyer, Quantity: o.Quantity,
		UnitPrice: o.UnitPrice, Total: o.Total, Currency: o.Currency, State: o.State, CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt,
	}
}

// Payload is the body of a webhook request.
type Payload = envelope[Data]

type envelope[D Data | RaffleEvent] struct {
	Type      ledger.Event `json:"type"`
	Timestamp time.Time    `json:"timestamp"`
	Data      D            `json:"data"`
}

func bodyOf(message *ledger.Message) ([]byte, error) {
	if message.Outcome != nil {
		return json.Marshal(envelope[RaffleEvent]{Type: message.Event, Timestamp: message.At, Data: RaffleEventOf(message.Outcome)})
	}
	return json.Marshal(Payload{Type: message.Event, Timestamp: message.At, Data: DataOf(&message.Order)})
}

// Send makes one attempt. Its verdict is Delivered, Refused or TryAgain.
func (s *Sender) Send(ctx context.Context, message ledger.Message) ledger.Attempt {
	attempt := ledger.Attempt{Message: message, Verdict: ledger.TryAgain}
	status, body, err := s.post(ctx, message)
	switch {
	case err != nil:
		attempt.Error = printable(err.Error())
	case status >= 200 && status <= 299:
		attempt.Verdict = ledger.Delivered
		attempt.PaymentURL, attempt.Error = paymentURL(body)
	default:
		attempt.Error = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, printable(string(body))))
		if status == http.StatusUnprocessableEntity {
			attempt.Verdict = ledger.Refused
		}
	}
	return attempt
}

func (s *Sender) post(ctx context.Context, message ledger.Message) (status int, reply []byte, err error) {
	body, err := bodyOf(&message)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.settings.URL, bytes.NewReader(body))
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	id := messageID(message.Order.ID, message.Event)
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, s.settings.Key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "flashgate")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))

	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	defer response.Body.Close()
	// A reply that is cut off may have held the payment URL, so it counts as no reply.
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, reply, err
}

// withoutURL keeps the receiver's URL, which may hold a secret, out of logs and the database.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// paymentURL reads the optional link in the shop's reply. Buyers will click it, so only web addresses pass.
func paymentURL(reply []byte) (link, complaint string) {
	// A PHP file that was saved with a byte order mark prints it before the reply.
	reply = bytes.TrimPrefix(reply, []byte("\uFEFF"))
	if !gjson.ValidBytes(reply) && bytes.Contains(reply, []byte("payment_url")) {
		return "", fmt.Sprintf("payment_url was left out: the reply must be valid JSON of at most %d bytes", maxReply)
	}
	field := gjson.GetBytes(reply, "payment_url")
	if field.String() == "" {
		return "", ""
	}
	link = strings.ReplaceAll(strings.ToValidUTF8(strings.TrimSpace(field.String()), ""), " ", "%20")
	parsed, err := url.Parse(link)
	if err == nil && len(link) <= sale.MaxPaymentURL && !strings.ContainsFunc(link, unicode.IsControl) {
		if (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" || strings.HasPrefix(link, "/") {
			return link, ""
		}
	}
	return "", fmt.Sprintf("payment_url was left out: it must be an http or https URL, or a path, of at most %d bytes", sale.MaxPaymentURL)
}

// printable makes the start of the shop's text fit for a column, a table and a log line.
func printable(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) })
	return fmt.Sprintf("%.200s", strings.Join(words, " "))
}
