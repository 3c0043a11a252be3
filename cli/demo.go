package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"flashgate/cli/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run a sample shop with an open sale",
		Long:  "Run a sample shop with an open sale behind the gateway, and the console. It needs nothing installed, and leaves nothing behind.",
		Args:  cobra.NoArgs,
	}
	listen := command.Flags().String("listen", "127.0.0.1:8080", "the `ADDR` of the gateway")
	command.RunE = func(command *cobra.Command, _ []string) error {
		// A closed terminal ends the demo as cleanly as Ctrl-C.
		ctx, restore := signal.NotifyContext(command.Context(), syscall.SIGHUP)
		defer restore()
		return demo.Run(ctx, *listen, command.OutOrStdout(), command.ErrOrStderr())
	}
	return command
}
