package cli

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"flashgate/room"
)

func roomCommand() *cobra.Command {
	group := newAdminGroup("room", "Look at a waiting room or change it, through the admin API")
	group.add("list", "List all rooms, those of sales too", func(ctx context.Context, c *adminCall) error {
		all, err := c.Rooms(ctx)
		return show(c, all, err, c.describeRooms)
	})
	group.add("show ID", "Show a room's line, passes, draw and message", func(ctx context.Context, c *adminCall) error {
		found, err := c.Room(ctx, c.args[0])
		return show(c, found, err, c.describeRoom)
	})
	group.add("pause ID", "Let nobody else in until resumed; passes go on working", func(ctx context.Context, c *adminCall) error {
		return c.changedRoom(c.PauseRoom(ctx, c.args[0]))
	})
	group.add("resume ID", "Let visitors in again after a pause", func(ctx context.Context, c *adminCall) error {
		return c.changedRoom(c.ResumeRoom(ctx, c.args[0]))
	})
	group.add("capacity ID N", "Set how many passes there may be at once", setRoomCapacity)
	addRoomMessage(group)
	return group.Command
}

func setRoomCapacity(ctx context.Context, c *adminCall) error {
	capacity := whole{least: 1, most: room.MaxCapacity}
	if err := capacity.Set(c.args[1]); err != nil {
		return fmt.Errorf("the capacity is %.20q; %w. To let nobody in, use `flashgate room pause`", c.args[1], err)
	}
	return c.changedRoom(c.SetRoomCapacity(ctx, c.args[0], capacity.value))
}

func addRoomMessage(group *adminGroup) {
	command := group.add("message ID TEXT", `Show a text to those who wait; "" removes it`, func(ctx context.Context, c *adminCall) error {
		if !utf8.ValidString(c.args[1]) { // JSON would replace such bytes without a word
			return errors.New("the message is not UTF-8 text; set the terminal's encoding to UTF-8")
		}
		changed, err := c.SetRoomMessage(ctx, c.args[0], c.args[1])
		return show(c, changed, err, c.describeMessage)
	})
	// The group refuses an empty argument, which here has a meaning.
	checkUsage := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 2 && args[0] != "" {
			return nil
		}
		return checkUsage(command, args)
	}
}
