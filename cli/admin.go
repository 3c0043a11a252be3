package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flashgate/admin/client"
	"flashgate/internal/config"
	"flashgate/internal/reply"
)

// adminGroup is a command whose subcommands call the admin API.
type adminGroup struct {
	*cobra.Command
	path, address, as *string
	json              *bool
}

// adminCall is one run of such a subcommand.
type adminCall struct {
	*client.Client
	args        []string
	out, errOut io.Writer
	json        bool
	zone        *time.Location
}

// commandGroup only has subcommands.
func commandGroup(name, short string) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Run: func(*cobra.Command, []string) {}}
	// Left to itself, cobra answers a misspelt subcommand with the help and exit code 0.
	command.Args = func(command *cobra.Command, _ []string) error {
		var names []string
		for _, sub := range command.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("flashgate %s needs one of: %s", name, strings.Join(names, ", "))
	}
	return command
}

func newAdminGroup(name, short string) *adminGroup {
	command := commandGroup(name, short)
	return &adminGroup{
		Command: command, path: configFlag(command), address: adminFlag(command),
		as:   command.PersistentFlags().String("as", "", "act as this `NAME` of admin.tokens, which the history of changes then shows"),
		json: command.PersistentFlags().Bool("json", false, "print JSON"),
	}
}

func adminFlag(command *cobra.Command) *string {
	return command.PersistentFlags().String("admin", "", "the admin listener's `URL` (default: the file's admin.listen)")
}

// add takes the number of arguments from the usage line: the words between the name and the first flag.
func (g *adminGroup) add(use, short string, run func(context.Context, *adminCall) error) *cobra.Command {
	positional, _, _ := strings.Cut(use, " --")
	command := &cobra.Command{Use: use, Short: short}
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != strings.Count(positional, " ") || slices.Contains(args, "") {
			return fmt.Errorf("usage: flashgate %s %s -c FILE\nPut quotes around a value that has a space in it", g.Name(), use)
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := config.Load(*g.path)
		if err != nil {
			return err
		}
		if err := actAs(settings.Admin, *g.as); err != nil {
			return err
		}
		api, err := dialAdmin(settings, *g.address)
		if err != nil {
			return err
		}
		defer api.Close()
		return forOperator(api, run(command.Context(), &adminCall{
			Client: api, args: args, out: command.OutOrStdout(), errOut: command.ErrOrStderr(), json: *g.json, zone: settings.Timezone,
		}))
	}
	g.AddCommand(command)
	return command
}

// actAs puts a named token in the place of admin.token.
func actAs(admin *config.Admin, name string) error {
	if admin == nil || name == "" {
		return nil
	}
	index := slices.IndexFunc(admin.Tokens, func(named config.NamedToken) bool { return named.Name == name })
	if index < 0 {
		return fmt.Errorf("--as is %q, but admin.tokens has no such name", name)
	}
	admin.Token = admin.Tokens[index].Token
	return nil
}

func dialAdmin(settings *config.Config, override string) (*client.Client, error) {
	if settings.Admin == nil {
		return nil, fmt.Errorf("%s has no admin section, so the admin listener is off. Add\n"+
			"  admin: {listen: 127.0.0.1:9090, token: \"${FLASHGATE_ADMIN_TOKEN}\"}\nand restart flashgate", settings.Path)
	}
	address := cmp.Or(override, dialable(settings.Admin.Listen))
	if settings.Admin.TLS != nil && !strings.Contains(address, "://") {
		address = "https://" + address
	}
	address, err := listenerURL("--admin", address)
	if err != nil {
		return nil, err
	}
	api := client.New(address, settings.Admin.Token)
	if files := settings.Admin.TLS; files != nil {
		own, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
		if err != nil {
			return nil, err
		}
		api.Trust(own.Leaf)
	}
	return api, nil
}

// dialable turns an address that listens on all interfaces into one on loopback.
func dialable(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

// listenerURL also takes a bare HOST:PORT, as the file has it.
func listenerURL(flag, text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(text, "?#") || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fmt.Errorf("%s must be an http or https URL with no password or query, such as http://10.0.0.5:9090", flag)
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}

// forOperator says what a failed call means at the command line.
func forOperator(api *client.Client, err error) error {
	unanswered, noAnswer := errors.AsType[*url.Error](err)
	problem, refused := errors.AsType[*reply.Problem](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; a change that flashgate has begun is carried through")
	case noAnswer && strings.HasPrefix(unanswered.URL, api.URL+"/api/"):
		return fmt.Errorf("the admin listener at %s does not answer: %w\n"+
			"Check that `flashgate serve` runs with this file, or name its listener with --admin URL", api.URL, unanswered.Err)
	case refused && problem.Code == reply.Unauthenticated:
		return fmt.Errorf("%s refused the file's admin.token; it runs with another one", api.URL)
	case refused:
		return errors.New(printable(err.Error()))
	default:
		return err
	}
}

// show prints a reply as JSON or for a person.
func show[T any](c *adminCall, value T, err error, describe func(T)) error {
	if err != nil {
		return err
	}
	if c.json {
		return writeJSON(c.out, value, "  ")
	}
	describe(value)
	return nil
}

// whole is a flag in decimal. The usual integer flag reads 0100 as 64.
type whole struct{ value, least, most int64 }

func wholeFlag(command *cobra.Command, name string, flag whole, usage string) *int64 {
	command.Flags().Var(&flag, name, usage)
	return &flag.value
}

func (w *whole) String() string { return digits(w.value) }

func (w *whole) Type() string { return "N" }

func (w *whole) Set(text string) (err error) {
	w.value, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || w.value < w.least || w.value > w.most {
		return fmt.Errorf("write a whole number from %d to %d, in digits only", w.least, w.most)
	}
	return nil
}
