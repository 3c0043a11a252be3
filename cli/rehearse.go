package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"flashgate/cli/rehearse"
	"flashgate/gateway/certificates"
	"flashgate/internal/cafile"
	"flashgate/internal/config"
	"flashgate/internal/logging"
	"flashgate/internal/redisconn"
	"flashgate/rules"
	"flashgate/tier"
)

type rehearseFlags struct {
	buyers, stock, concurrency, scripts *int64
	leavers, scalper                    *int64
	newChances                          *string
	grace                               *time.Duration
	path, redis, admin                  *string
	gateways                            *[]string
	json, room                          *bool
}

// A crowd of people and scripts, unless flags say otherwise.
const (
	defaultPeople  = 1_000
	defaultScripts = 20
)

func rehearseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rehearse [-c FILE]",
		Short: "Send a crowd at a throwaway sale, and check that the promises hold",
		Long: "Send a crowd, with double clicks and bots, at a throwaway sale, and check that the promises hold.\n" +
			"It needs nothing installed; with -c it goes through that deployment's gateways, Redis and database.\n" +
			"With --room the sale has a waiting room and a draw, and the crowd is people, scripts, leavers and cookie droppers.\n" +
			"With --scripts alone, people and scripts race for a sale that has no room.\n" +
			"With --scalper, a scalper's new accounts and the shop's customers join a draw with tiers.\n" +
			"It calls no webhook, changes no real sale and cleans up. Exit code 1 means a broken promise or no verdict.",
		Args: cobra.NoArgs,
	}
	flags := rehearseFlags{
		buyers:      wholeFlag(command, "buyers", whole{10_000, 1, rehearse.MaxBuyers}, "visitors in the crowd, bots included; with --room or --scripts, the people, 1000 unless given"),
		stock:       wholeFlag(command, "stock", whole{100, 1, rehearse.MaxBuyers}, "units on sale"),
		concurrency: wholeFlag(command, "concurrency", whole{rehearse.DefaultConcurrency, 1, rehearse.MaxConcurrency}, "visitors active at once; with --room or --scripts, requests"),
		room:        command.Flags().Bool("room", false, "give the sale a waiting room with a draw, and check the room's promises too"),
		scripts:     wholeFlag(command, "scripts", whole{0, 0, rehearse.MaxScripts}, "scripts with ten accounts each, which compete with people; with --room, 20 unless given"),
		leavers:     wholeFlag(command, "leavers", whole{0, 0, rehearse.MaxPeople}, "with --room: visitors who close their tab, for whom the draw waits a grace; a tenth of the people unless given"),
		grace:       command.Flags().Duration("grace", 0, "with --room: the room's grace, a `TIME` such as 10s (default: that of any room)"),
		scalper:     wholeFlag(command, "scalper", whole{0, 1, rehearse.MaxPeople}, "new accounts that one scalper sends into a draw with tiers; the people are then 1000 unless given"),
		newChances:  command.Flags().String("new-chances", "last", "with --scalper: the `CHANCES` of new accounts, a weight or last"),
		path:        command.Flags().StringP("config", "c", "", "the YAML `FILE` of a running deployment"),
		redis:       command.Flags().String("redis", "", "without -c: use the Redis at this `URL` in place of the embedded store"),
		admin:       adminFlag(command),
		gateways:    command.Flags().StringSlice("gateway", nil, "with -c: a gateway's `URL`; repeat it for several (default: the file's listen)"),
		json:        command.Flags().Bool("json", false, "print JSON"),
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return runRehearsal(command, flags) }
	return command
}

func runRehearsal(command *cobra.Command, flags rehearseFlags) error {
	ctx, out := command.Context(), command.OutOrStdout()
	plan, err := flags.plan(command)
	if err != nil {
		return err
	}
	bar := newProgressBar(command.ErrOrStderr(), plan.Buyers)
	plan.Progress, plan.Announce = bar.show, bar.say
	report, where, err := flags.rehearse(command, plan)
	bar.clear()
	switch {
	case report == nil && ctx.Err() != nil:
		left, _ := errors.AsType[rehearse.LeftBehindError](err)
		return errors.New("interrupted; " + cmp.Or(left.Error(), "nothing of the rehearsal is left"))
	case report == nil:
		return err
	case *flags.json:
		err = errors.Join(err, writeJSON(out, report, "  "))
	default:
		describeRehearsal(out, report, where)
	}
	if err == nil && !report.OK {
		return errReported
	}
	return err
}

func (f rehearseFlags) plan(command *cobra.Command) (rehearse.Plan, error) {
	given := command.Flags().Changed
	plan := rehearse.Plan{Buyers: int(*f.buyers), Stock: *f.stock, Concurrency: int(*f.concurrency), Room: *f.room, Scripts: int(*f.scripts)}
	if err := f.planScalper(&plan, given); err != nil {
		return plan, err
	}
	if plan.Room && !given("scripts") {
		plan.Scripts = defaultScripts
	}
	switch {
	case plan.HasGroups() && !given("buyers"):
		plan.Buyers = defaultPeople
	case plan.HasGroups() && plan.Buyers > rehearse.MaxPeople:
		return plan, fmt.Errorf("with --room, --scripts or --scalper everybody is there at once, so --buyers is at most %d", rehearse.MaxPeople)
	}
	plan.Leavers, plan.Grace = int(*f.leavers), *f.grace
	switch {
	case !plan.Room && (given("leavers") || given("grace")):
		return plan, errors.New("--leavers and --grace need --room")
	case given("grace") && (plan.Grace < time.Second || plan.Grace > rehearse.MaxGrace):
		return plan, fmt.Errorf("--grace is from 1s to %s", rules.FormatPeriod(rehearse.MaxGrace))
	case plan.Room && !given("leavers"):
		plan.Leavers = plan.Buyers/10 + 1
	}
	return plan, nil
}

func (f rehearseFlags) planScalper(plan *rehearse.Plan, given func(flag string) bool) (err error) {
	plan.Scalper = int(*f.scalper)
	plan.NewChances, err = tier.ParseChances(*f.newChances)
	switch {
	case plan.Scalper == 0 && given("new-chances"):
		return errors.New("--new-chances needs --scalper")
	case plan.Scalper > 0 && (given("scripts") || given("leavers") || given("grace")):
		return errors.New("--scalper has a crowd of its own; leave out --scripts, --leavers and --grace")
	case err != nil || plan.NewChances == tier.None:
		return fmt.Errorf("--new-chances is %q; write a whole number from 1 to %d, or last", *f.newChances, tier.MaxWeight)
	}
	plan.Room = plan.Room && plan.Scalper == 0 // its sale has a room in any case
	return nil
}

// rehearse also says what the rehearsal ran on, without which its figures mean little.
func (f rehearseFlags) rehearse(command *cobra.Command, plan rehearse.Plan) (report *rehearse.Report, where string, err error) {
	given := command.Flags().Changed
	switch {
	case given("config") && given("redis"):
		return nil, "", errors.New("with -c the rehearsal uses the deployment's own Redis; leave out --redis or -c")
	case given("config"):
		return f.onDeployment(command.Context(), plan)
	case given("gateway") || given("admin"):
		return nil, "", errors.New("--gateway and --admin need -c FILE, for the deployment's secret and admin token")
	case given("redis") && *f.redis == "":
		return nil, "", errors.New("--redis is empty; write it like redis://127.0.0.1:6379")
	case given("redis"):
		where = "in this process, with Redis and SQLite"
	default:
		where = "in this process, with the embedded store (slower than Redis) and SQLite"
	}
	log := logging.New(command.ErrOrStderr(), zap.ErrorLevel)
	redisconn.RouteClientLog(log)
	report, err = rehearse.RunAlone(command.Context(), *f.redis, plan, log)
	return report, where, err
}

func (f rehearseFlags) onDeployment(ctx context.Context, plan rehearse.Plan) (*rehearse.Report, string, error) {
	settings, err := config.Load(*f.path)
	if err != nil {
		return nil, "", err
	}
	if !settings.Selling() {
		return nil, "", fmt.Errorf("%s has no secret, so its gateways run no sales; add secret and buyer, or leave out -c", settings.Path)
	}
	stage := rehearse.Stage{Secrets: settings.Secrets}
	addresses := *f.gateways
	if len(addresses) == 0 {
		addresses = []string{"http://" + ownGateway(settings)}
		stage.Socket = settings.ListenSocket()
		if settings.Certificates != nil {
			addresses[0] = "https://" + ownGateway(settings)
			if stage.TLS, err = trustOwnCertificate(settings.Certificates, settings.DataDir); err != nil {
				return nil, "", err
			}
		}
	}
	for _, address := range addresses {
		if config.SocketPath(address) != "" {
			return nil, "", errors.New("--gateway takes a URL; to reach the Unix socket in the file's listen, leave it out")
		}
		gateway, err := listenerURL("--gateway", address)
		if err != nil {
			return nil, "", err
		}
		stage.Gateways = append(stage.Gateways, strings.TrimSuffix(gateway, settings.PathPrefix)+settings.PathPrefix)
	}
	stage.Host, stage.TrustsCrowd = sellingHost(settings, stage.Gateways), trustsThisMachine(settings, stage.Gateways)
	if stage.Admin, err = dialAdmin(settings, *f.admin); err != nil {
		return nil, "", err
	}
	defer stage.Admin.Close()
	report, err := rehearse.Run(ctx, stage, plan)
	if _, left := errors.AsType[rehearse.LeftBehindError](err); !left {
		err = forOperator(stage.Admin, err)
	}
	if stage.Socket != "" {
		addresses = []string{settings.Listen}
	}
	return report, "through " + strings.Join(addresses, ", "), err
}

// trustsThisMachine reports whether the gateways are sure to believe the crowd's X-Forwarded-For. Only over loopback
// is it known from which address they see the crowd come.
func trustsThisMachine(settings *config.Config, gateways []string) bool {
	for _, gateway := range gateways {
		parsed, err := url.Parse(gateway)
		if err != nil {
			return false
		}
		address, _ := netip.ParseAddr(parsed.Hostname())
		loopback := address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || address == netip.IPv6Loopback()
		if !loopback || !slices.ContainsFunc(settings.Trusted(), func(trusted netip.Prefix) bool { return trusted.Contains(address) }) {
			return false
		}
	}
	return !settings.ProxyProtocol
}

// trustOwnCertificate is for a gateway that is dialled by its listen address, which its certificate seldom names.
func trustOwnCertificate(own *config.Certificates, dataDir string) (*tls.Config, error) {
	if acme := own.ACME; acme != nil {
		// This user may be unable to read data_dir. Then the system's roots apply, which know any public authority.
		stored, _ := cafile.Read(certificates.StoredFile(dataDir, acme.Authority, acme.Hosts[0]))
		return &tls.Config{RootCAs: stored, ServerName: acme.Hosts[0]}, nil
	}
	files := own.Pairs[0]
	pair, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{RootCAs: x509.NewCertPool()}
	settings.RootCAs.AddCert(pair.Leaf)
	if names := pair.Leaf.DNSNames; len(names) > 0 {
		settings.ServerName = strings.Replace(names[0], "*", "rehearsal", 1)
	}
	return settings, nil
}
