package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"flashgate/admin/client"
	"flashgate/backend/control"
	"flashgate/backend/ledger"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// maxMistakes bounds the mistakes that one refusal lists.
const maxMistakes = 200

func declareSale(ctx context.Context, c *call) (_ result, err error) {
	if c.dryRun, err = strconv.ParseBool(cmp.Or(c.query.Get("dry_run"), "false")); err != nil {
		return result{}, refuseFields(reply.BadRequest, client.Mistake{Message: "dry_run must be true or false"})
	}
	condition := c.header.Get("If-None-Match")
	if condition != "" && condition != "*" {
		return result{}, refuseFields(reply.BadRequest, client.Mistake{Message: "If-None-Match takes only *, which creates a sale and never edits one"})
	}
	terms, mistakes := c.checkSale(c.saleID, c.body)
	if len(mistakes) > 0 {
		return result{}, refuseFields(reply.BadRequest, mistakes...)
	}
	if c.sender.shop() != "" && terms.Room != nil && terms.Room.Challenge.HasOwnURLs() {
		return result{}, reply.New(reply.Denied, "Only an operator can set room.challenge.script_url or verify_url, since visitors run the one and gateways call the other.")
	}
	if condition != "" {
		if err := c.refuseTakenID(ctx, &terms); err != nil {
			return result{}, err
		}
	}
	if err := c.refuseOtherKind(ctx, &terms); err != nil {
		return result{}, err
	}
	switch {
	case c.dryRun:
		return document(http.StatusOK, client.Checked{Terms: client.TermsOf(&terms)})
	case c.header.Get("If-Match") != "":
		return c.replaceSale(ctx, terms)
	case terms.Repeat != nil:
		return c.declareSeries(ctx, terms, condition != "")
	case condition != "":
		return c.createSale(ctx, terms)
	default:
		return c.createOrEditSale(ctx, terms)
	}
}

func (c *call) createSale(ctx context.Context, terms sale.Terms) (result, error) {
	err := c.Create(ctx, terms, ledger.Source{Shop: c.sender.shop()})
	if errors.Is(err, control.ErrTaken) {
		err = refuseTaken(c.saleID, "a sale")
	}
	c.logged = []zap.Field{zap.Bool("created", err == nil)}
	shown, err := c.saleAfter(ctx, err)
	shown.status = http.StatusCreated
	return shown, err
}

func (c *call) createOrEditSale(ctx context.Context, terms sale.Terms) (result, error) {
	done, err := c.Declare(ctx, terms, ledger.Source{Shop: c.sender.shop()})
	c.logged = []zap.Field{zap.Bool("created", done.Created), zap.Bool("edited", done.Edited)}
	if err == nil && done.Ignored != "" {
		if done.Edited {
			done.Ignored += " What can still change has changed."
		}
		err = reply.New(reply.Conflict, done.Ignored)
	}
	shown, err := c.saleAfter(ctx, err)
	if done.Created {
		shown.status = http.StatusCreated
	}
	return shown, err
}

// refuseTakenID only looks. Between two calls that race, the database decides.
func (c *call) refuseTakenID(ctx context.Context, terms *sale.Terms) error {
	if c.process.Config().Room(c.saleID) != nil {
		return refuseTaken(c.saleID, "a room in the config file")
	}
	if c.sourceOf(c.saleID, "") == client.FromFile {
		return refuseTaken(c.saleID, "a sale in the config file")
	}
	if series, err := c.Series(ctx, c.saleID); err != nil {
		return err
	} else if series != nil {
		return refuseStored(&series.Terms, terms, "a repeating sale")
	}
	stored, err := c.Ledger.Sale(ctx, c.saleID)
	if err == nil {
		return refuseStored(&stored.Terms, terms, "a sale")
	} else if errors.Is(err, ledger.ErrUnknownSale) {
		return nil
	}
	return err
}

// refuseStored does not advise another id to a caller who repeats a request, since that would sell the stock twice.
func refuseStored(stored, wanted *sale.Terms, holder string) error {
	if control.Tag(stored) != control.Tag(wanted) {
		return refuseTaken(stored.ID, holder)
	}
	return refuseFields(reply.Conflict, client.Mistake{Field: "id", Message: "id is " + strconv.Quote(stored.ID) + ", which " + holder +
		" already has, with these very terms; if you have tried before, that try went through, and nothing more is needed"})
}

func refuseTaken(id, holder string) error {
	return refuseFields(reply.Conflict, client.Mistake{Field: "id", Message: "id is " + strconv.Quote(id) + ", which " + holder + " already has; choose another id"})
}

// sourceOf goes by the present file, since its next reload would undo an edit of any sale that it lists, and of no other.
func (c *call) sourceOf(id, owner string) client.Source {
	switch {
	case c.process.Config().Declaring(id) != nil:
		return client.FromFile
	case owner != "":
		return client.FromShop
	default:
		return client.FromOperator
	}
}

// checkSale reads a sale as `check` reads one in the file.
func (c *call) checkSale(id string, body []byte) (sale.Terms, []client.Mistake) {
	terms, err := config.ParseSale(id, body, c.zone, c.process.Config().Buyer)
	if err == nil {
		err = c.process.Config().CheckPage(terms.Page)
	}
	var mistakes []client.Mistake
	if found, ok := errors.AsType[*config.Mistakes](err); ok {
		for _, mistake := range found.List {
			mistakes = append(mistakes, client.Mistake{Field: mistake.Field, Message: mistake.Message})
		}
	} else if err != nil {
		mistakes = append(mistakes, client.Mistake{Message: err.Error()})
	}
	return terms, mistakes
}

func refuseFields(code reply.Code, mistakes ...client.Mistake) error {
	mistakes = mistakes[:min(len(mistakes), maxMistakes)]
	messages := make([]string, len(mistakes))
	for i, mistake := range mistakes {
		messages[i] = mistake.Message
	}
	return reply.With(reply.Newf(code, "%.4000s.", strings.Join(messages, ". ")), "mistakes", mistakes)
}
