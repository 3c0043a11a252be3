package cli

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"flashgate/cli/setup"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a config file for a shop, and print the code that connects it",
		Long: "Write a config file for a shop and a file of secrets beside it, and print the code that connects the shop's plugin.\n" +
			"It asks for what the flags leave out, and never overwrites a file.",
		Args: cobra.NoArgs,
	}
	var plan setup.Plan
	flags := command.Flags()
	flags.StringVarP(&plan.Path, "config", "c", defaultConfig, "the YAML `FILE` to write")
	flags.String("shop", "", "the `URL` at which flashgate reaches the shop's own server")
	flags.String("kind", "", "the shop's `KIND`: woocommerce, vendure or other")
	flags.String("listen", "", "the `HOST:PORT` for visitors (default 127.0.0.1:8080)")
	flags.String("admin-listen", "", "the `HOST:PORT` for the console and the shop's calls (default 127.0.0.1:9090)")
	flags.String("admin-url", "", "the `URL` at which a shop on another machine reaches that listener")
	flags.String("redis", "", "Redis's `URL` (default: sales run in this one process)")
	flags.String("storefront", "", "the `URL` of a storefront on another host than the shop's API")

	command.RunE = func(command *cobra.Command, _ []string) error {
		// The flags are read here, because cobra's errors would quote a password.
		for _, err := range []error{
			plan.CheckPaths(),
			readFlag(command, "shop", setup.ParseURL, &plan.Shop),
			readFlag(command, "kind", setup.ParseKind, &plan.Kind),
			readFlag(command, "listen", setup.ParseListen, &plan.Listen),
			readFlag(command, "admin-listen", setup.ParseListen, &plan.AdminListen),
			readFlag(command, "admin-url", setup.ParseURL, &plan.AdminURL),
			readFlag(command, "redis", setup.ParseRedis, &plan.Redis),
			readFlag(command, "storefront", setup.ParseURL, &plan.Storefront),
		} {
			if err != nil {
				return err
			}
		}
		if plan.Shop == nil || plan.Kind == "" {
			if err := interview(command, &plan); err != nil {
				return err
			}
		}
		settings, err := plan.Write()
		if err != nil {
			return fmt.Errorf("%w\nNothing was written", err)
		}
		connection, err := connectionOf(settings, "")
		if err != nil {
			return err
		}
		printNextSteps(command.OutOrStdout(), &plan, connection)
		return nil
	}
	return command
}

func readFlag[T any](command *cobra.Command, name string, parse func(string) (T, error), into *T) (err error) {
	if flag := command.Flags().Lookup(name); flag.Changed {
		if *into, err = parse(flag.Value.String()); err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
	}
	return nil
}

func isRemote(address *url.URL) bool { return !setup.IsLocal(address.Hostname()) }
