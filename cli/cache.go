package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"flashgate/admin/client"
)

func cacheCommand() *cobra.Command {
	group := newAdminGroup("cache", "Empty the page cache, through the admin API")
	purge := group.add("purge [PATH]", "Drop all cached pages, or those that fit a path such as '/product/**'", func(ctx context.Context, c *adminCall) error {
		path := "/**"
		if len(c.args) > 0 {
			path = c.args[0]
		}
		done, err := c.Purge(ctx, path)
		return show(c, done, err, func(done client.Purged) {
			fmt.Fprintf(c.out, "Pages dropped in this process: %d.\n", done.Pages)
			if done.Shared {
				fmt.Fprintln(c.out, "The other gateways on its Redis follow within a second.")
			}
		})
	})
	purge.Args = cobra.MaximumNArgs(1)
	return group.Command
}
