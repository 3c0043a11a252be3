package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"flashgate/backend/control"
)

func buyersCommand() *cobra.Command {
	group := newAdminGroup("buyers", "Erase a buyer, through the admin API")
	var dryRun *bool
	erase := group.add("erase ID", "Replace a buyer's id by a keyed hash wherever flashgate stores it, for good", func(ctx context.Context, c *adminCall) error {
		// JSON would carry such bytes as other characters, and so name another buyer.
		if !utf8.ValidString(c.args[0]) {
			return errors.New("the buyer's id is not UTF-8; check the terminal's encoding")
		}
		done, err := c.EraseBuyer(ctx, c.args[0], *dryRun)
		return show(c, done, err, func(done control.Erasure) { c.describeErasure(done, *dryRun) })
	})
	dryRun = erase.Flags().Bool("dry-run", false, "only say what would be erased")
	return group.Command
}

func (c *adminCall) describeErasure(done control.Erasure, dryRun bool) {
	switch {
	case done.Orders > 0 && dryRun:
		fmt.Fprintf(c.out, "Orders that would be erased: %d. Sales: %d. Their buyer would be %s.\n", done.Orders, done.Sales, done.ErasedAs)
	case done.Orders > 0:
		fmt.Fprintf(c.out, "Orders erased: %d. Sales: %d. Their buyer is now %s.\n", done.Orders, done.Sales, done.ErasedAs)
	case done.ErasedBefore > 0:
		fmt.Fprintf(c.out, "This buyer is erased already. Orders under %s: %d.\n", done.ErasedAs, done.ErasedBefore)
	case done.Entries == 0:
		fmt.Fprintf(c.out, "Nothing to erase. %s\n", printable(done.Note))
	}
	if done.Entries > 0 && dryRun {
		fmt.Fprintf(c.out, "Entries in raffles that would be erased: %d.\n", done.Entries)
	} else if done.Entries > 0 {
		fmt.Fprintf(c.out, "Entries in raffles erased: %d.\n", done.Entries)
	}
	if len(done.PendingNodes) > 0 {
		fmt.Fprintf(c.out, "These nodes have not answered, and will clear their data_dir when they do: %s.\n", printable(strings.Join(done.PendingNodes, ", ")))
	}
}
