package cli

import (
	"fmt"
	"strings"
	"time"

	"flashgate/admin/client"
	"flashgate/room"
)

func (c *adminCall) describeRooms(list client.Rooms) {
	if len(list.Rooms) == 0 {
		fmt.Fprintln(c.out, "There are no rooms.")
		return
	}
	var rows table
	rows.add("ID", "OF", "STATE", "WAITING", "INSIDE", "CAPACITY", "ADMITTED", "ABANDONED", "WAIT", "TITLE")
	for _, r := range list.Rooms {
		rows.add(r.ID, ownerOf(&r), string(r.State), digits(r.Waiting), digits(r.Inside), capacityOf(&r),
			digits(r.Admitted), digits(r.Abandoned), waitOf(&r), r.Title)
	}
	rows.write(c.out)
	for _, r := range list.Rooms {
		c.printNotice(&r)
	}
}

func (c *adminCall) describeRoom(r room.Status) {
	var facts table
	facts.add("room", strings.TrimSuffix(r.ID+": "+r.Title, ": "))
	facts.add("of", "the "+ownerOf(&r))
	facts.add("state", string(r.State))
	if draw, err := time.Parse(time.RFC3339, r.DrawAt); err == nil {
		facts.add("draw", inBothZones(draw, c.zone))
	}
	facts.add("waiting", digits(r.Waiting))
	facts.add("wait", waitOf(&r))
	facts.add("inside", digits(r.Inside))
	facts.add("capacity", capacityOf(&r))
	facts.add("admitted", digits(r.Admitted))
	facts.add("abandoned", digits(r.Abandoned))
	facts.add("refused", digits(r.Refused))
	facts.add("put back", digits(r.PutBack))
	if r.Message != "" {
		facts.add("message", r.Message)
	}
	facts.write(c.out)
	c.printNotice(&r)
}

func (c *adminCall) changedRoom(changed room.Status, err error) error {
	return show(c, changed, err, func(r room.Status) {
		fmt.Fprintf(c.out, "Room %s: %s, %d waiting, %d inside, capacity %s.\n", r.ID, r.State, r.Waiting, r.Inside, capacityOf(&r))
		if r.Capacity != nil && r.Inside > *r.Capacity {
			fmt.Fprintln(c.out, "Those inside keep their passes. Nobody is let in until enough of them have left.")
		}
		c.printNotice(&r)
	})
}

func (c *adminCall) describeMessage(r room.Status) {
	if r.Message == "" {
		fmt.Fprintf(c.out, "Room %s shows no message.\n", r.ID)
	} else {
		fmt.Fprintf(c.out, "Room %s tells those who wait: %s\n", r.ID, printable(r.Message))
	}
	c.printNotice(&r)
}

func (c *adminCall) printNotice(r *room.Status) {
	if r.Notice != "" {
		fmt.Fprintf(c.out, "\nRoom %s: %s\n", r.ID, printable(r.Notice))
	}
}

func ownerOf(r *room.Status) string {
	if r.OfSale {
		return "sale"
	}
	return "shop"
}

func capacityOf(r *room.Status) string {
	if r.Capacity == nil {
		return "none"
	}
	return digits(*r.Capacity)
}

func waitOf(r *room.Status) string {
	if r.WaitSeconds == nil {
		return "unknown"
	}
	return (time.Duration(*r.WaitSeconds) * time.Second).String()
}
