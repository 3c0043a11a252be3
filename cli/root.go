// Package cli holds flashgate's commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// errReported ends a command with exit code 1 after it has printed the reason itself.
var errReported = errors.New("already reported")

// Run executes one command line and returns the exit code.
func Run(arguments []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "flashgate",
		Short:         "An edge gateway for shops that run flash sales",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), initCommand(), codeCommand(), serveCommand(), checkCommand(), explainCommand(), saleCommand(),
		roomCommand(), raffleCommand(), ordersCommand(), buyersCommand(), cacheCommand(), rehearseCommand(), versionCommand())
	root.SetArgs(arguments)
	root.SetOut(stdout)
	root.SetErr(stderr)

	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	// The first signal asks for a clean stop; a second one ends the process at once.
	context.AfterFunc(ctx, restoreSignals)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, err)
	}
	return 1
}

// defaultConfig is the file that init writes and the other commands read, unless -c names another.
const defaultConfig = "flashgate.yaml"

// configFlag adds the -c flag to a command and its subcommands.
func configFlag(command *cobra.Command) *string {
	return command.PersistentFlags().StringP("config", "c", defaultConfig, "the YAML `FILE`")
}
