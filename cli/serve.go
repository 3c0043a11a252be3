package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"flashgate/cli/node"
	"flashgate/internal/config"
	"flashgate/internal/logging"
	"flashgate/internal/redisconn"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve -c FILE",
		Short: "Run the gateway, the backend and the worker",
		Long:  "Run the named roles, or all three. SIGHUP or a changed file reloads; SIGTERM stops cleanly.",
		Args:  cobra.NoArgs,
	}
	path := configFlag(command)
	roleNames := command.Flags().StringSlice("roles", []string{"gateway", "backend", "worker"}, "the `ROLES` that this process runs")
	command.RunE = func(command *cobra.Command, _ []string) error {
		roles, err := node.ParseRoles(*roleNames)
		if err != nil {
			return err
		}
		return serve(command, *path, roles)
	}
	return command
}

func serve(command *cobra.Command, path string, roles node.Roles) (err error) {
	ctx := command.Context()
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	// Watching starts before the file is read, so that no edit falls between the two.
	edited, watchErr := node.WatchFile(ctx, path)

	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	level := zap.NewAtomicLevelAt(cfg.Log.Level)
	log := logging.New(command.ErrOrStderr(), level)
	redisconn.RouteClientLog(log)
	if watchErr != nil {
		log.Warn("cannot watch the file; only SIGHUP reloads it", zap.Error(watchErr))
	}
	running, err := node.Start(ctx, cfg, node.Options{Roles: roles, Log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Stop()) }()

	for {
		select {
		case <-hangUp:
		case <-edited:
		case err := <-running.Failed():
			return err
		case <-ctx.Done():
			return nil
		}
		level.SetLevel(running.Reload().Log.Level)
	}
}
