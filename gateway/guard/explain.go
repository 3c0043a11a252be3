package guard

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/sale"
	"flashgate/rules"
)

// explanation walks the rules as an Evaluation does, and tells instead of counting.
type explanation struct {
	Evaluation
	out    io.Writer
	cfg    *config.Config
	steps  int
	limits int
}

// Explain writes which rules a request meets, in the order in which they apply, and what decides.
func Explain(out io.Writer, cfg *config.Config, req *request.Request, buyer string) {
	e := &explanation{out: out, cfg: cfg}
	e.request = ruleInput{Request: req, maxInspect: cfg.MaxInspect, buyer: buyer}
	e.candidates = e.probe.Begin(rules.Compile(cfg.Rules), &e.request)
	fmt.Fprintf(out, "request  %s %s%s\n", req.Method(), req.Host(), req.Target())
	fmt.Fprintf(out, "path     %s\n", rules.CleanPath(string(req.Path())))
	fmt.Fprintf(out, "client   %s", req.IP())
	if req.IP() != req.Peer() {
		fmt.Fprintf(out, ", forwarded by %s", req.Peer())
	} else if !req.PeerTrusted() && len(req.Header("X-Forwarded-For")) > 0 {
		fmt.Fprint(out, " (X-Forwarded-For is ignored: this address is not in trusted_proxies)")
	}
	fmt.Fprint(out, "\n\n")
	result := e.decide()
	if e.steps == 0 {
		fmt.Fprintln(out, "It meets no rule.")
	}
	fmt.Fprintf(out, "\nresult   %s\n", result)
}

func (e *explanation) decide() string {
	for _, screening := range []bool{true, false} {
		for _, candidate := range e.candidates {
			if rule := &e.cfg.Rules[candidate.Rule]; screening == (rule.Action != rules.Limit) {
				if result := e.apply(rule, candidate); result != "" && !rule.Shadow {
					return result
				}
			}
		}
	}
	e.saleRates()
	if e.limits == 0 {
		return "goes on to " + e.destination() + "; nothing limits it"
	}
	return "goes on to " + e.destination() + ", unless a limit above is used up"
}

// apply returns the result if the rule settles it.
func (e *explanation) apply(rule *rules.Rule, candidate rules.Candidate) string {
	meets, err := e.probe.Meets(candidate)
	if meets && rule.Action == rules.Limit {
		e.keys, err = e.probe.AppendKeys(e.keys[:0], candidate)
	}
	title := fmt.Sprintf("%s (line %d)", rule.Name, rule.Line)
	if rule.Shadow {
		title = fmt.Sprintf("%s (line %d, shadow: refuses nothing)", rule.Name, rule.Line)
	}
	switch {
	case err != nil:
		problem := e.unreadable(err).problem
		e.step(title, problem.Detail)
		return fmt.Sprintf("refused by %s with %d %s", rule.Name, problem.Code.Status(), problem.Code)
	case !meets:
	case rule.Action == rules.Allow:
		e.step(title, "allow")
		return fmt.Sprintf("goes on to %s; %s exempts it from all limits", e.destination(), rule.Name)
	case rule.Action == rules.Deny:
		e.step(title, "deny")
		return fmt.Sprintf("refused by %s with %d denied", rule.Name, newForm(denied, rule.Refusal, nil).status)
	default:
		e.step(title, e.terms(rule))
		e.key(rule, candidate)
		if !rule.Shadow {
			e.limits++
		}
	}
	return ""
}

func (e *explanation) step(title, what string) {
	e.steps++
	fmt.Fprintf(e.out, "%d. %s: %s\n", e.steps, title, what)
}

func (e *explanation) terms(rule *rules.Rule) string {
	var terms []string
	if !rule.Rate.Off() {
		terms = append(terms, rule.Rate.String(), string(rule.Algorithm))
		if rule.Burst != rule.Rate.Count {
			terms = append(terms, fmt.Sprint("burst ", rule.Burst))
		}
		terms = append(terms, e.scope(rule.Scope, rule.OnOutage))
	}
	if rule.Concurrency > 0 {
		terms = append(terms, fmt.Sprintf("%d at once per gateway", rule.Concurrency))
	}
	if rule.MaxWait > 0 {
		terms = append(terms, "waits up to "+rules.FormatPeriod(rule.MaxWait))
	}
	return strings.Join(terms, ", ")
}

func (e *explanation) scope(scope rules.Scope, onOutage rules.Outage) string {
	switch {
	case scope == rules.Local:
		return "local"
	case e.cfg.Redis == nil:
		return "local (the file has no redis)"
	}
	return "shared, on_outage " + string(onOutage)
}

func (e *explanation) key(rule *rules.Rule, candidate rules.Candidate) {
	for _, source := range rule.Key {
		values, _ := e.probe.Values(candidate, source)
		if slices.Sort(values); len(values) == 0 {
			values = []string{""}
		}
		values = slices.Compact(values)
		for i, value := range values {
			if values[i] = strconv.Quote(value); value == "" {
				values[i] = "missing, so " + e.client()
			}
		}
		switch source.Kind {
		case rules.FromAll:
			fmt.Fprintln(e.out, "   key all")
		case rules.FromIP:
			fmt.Fprintf(e.out, "   key ip = %s\n", e.client())
		default:
			fmt.Fprintf(e.out, "   key %s = %s\n", source, strings.Join(values, " and "))
		}
	}
	if len(e.keys) > 1 {
		fmt.Fprintf(e.out, "   counted under each of %d keys\n", len(e.keys))
	}
}

func (e *explanation) client() string {
	return strings.TrimSuffix(rules.Network(e.request.IP()).String(), "/32")
}

// ownRoute is the path below path_prefix, if the gateway answers it itself.
func (e *explanation) ownRoute() ([]string, bool) {
	route, own := strings.CutPrefix(string(e.request.Path()), e.cfg.PathPrefix+"/")
	return strings.Split(route, "/"), own && len(e.cfg.Secrets) > 0
}

func (e *explanation) destination() string {
	if _, own := e.ownRoute(); own {
		return "the sale routes"
	}
	return "the shop"
}

func (e *explanation) saleRates() {
	route, own := e.ownRoute()
	if !own || len(route) < 3 || route[0] != "sales" || route[2] != "tokens" && route[2] != "orders" {
		return
	}
	title, rates := "sale "+route[1], sale.DefaultRates
	if place := slices.IndexFunc(e.cfg.Sales, func(terms sale.Terms) bool { return terms.ID == route[1] }); place >= 0 {
		rates = e.cfg.Sales[place].Rates
	} else {
		title += " (not in the file, so defaults are shown)"
	}
	show := func(name string, rate rules.Rate, key string) {
		if !rate.Off() {
			e.step(name+" of "+title, rate.String()+", token_bucket, "+e.scope(rules.Shared, rules.OutageLocal))
			fmt.Fprintf(e.out, "   key %s\n", key)
			e.limits++
		}
	}
	show("rate_per_ip", rates.PerIP, "ip = "+e.client())
	if len(route) == 3 && route[2] == "orders" && string(e.request.Method()) == http.MethodPost {
		show("rate_per_product", rates.PerProduct, "all")
	}
}
