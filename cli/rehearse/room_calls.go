package rehearse

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flashgate/admin/client"
	"flashgate/room"
)

var roomCallsLine = regexp.MustCompile(`^flashgate_redis_seconds_count\{operation="room_(?:take|collect|sync|leave)"\} (\S+)$`)

// redisCalls counts the calls that the admin listener's process has made to Redis for rooms.
type redisCalls struct {
	count int
	// otherRooms have no visitors, but a gateway follows them too.
	otherRooms int
	// unknown, unless empty, says why the count tells nothing about the rehearsal's room.
	unknown string
}

func (c redisCalls) since(before redisCalls) redisCalls {
	between := redisCalls{count: c.count - before.count, otherRooms: c.otherRooms, unknown: cmp.Or(before.unknown, c.unknown)}
	if between.unknown == "" && between.count <= 0 {
		between.unknown = "the admin listener's process made no Redis call for the room; give --admin that of a gateway"
	}
	return between
}

func (s Stage) readRedisCalls(ctx context.Context, id string) redisCalls {
	listed, err := s.Admin.Rooms(ctx)
	if err != nil {
		return redisCalls{unknown: "the rooms could not be listed: " + err.Error()}
	}
	if slices.ContainsFunc(listed.Rooms, func(other room.Status) bool { return other.ID != id && other.Waiting+other.Inside > 0 }) {
		return redisCalls{unknown: "another room has visitors, and the metric of Redis calls does not tell rooms apart"}
	}
	count, err := readRoomCalls(ctx, s.Admin)
	if err != nil {
		return redisCalls{unknown: "the metrics could not be read: " + err.Error()}
	}
	return redisCalls{count: count, otherRooms: max(len(listed.Rooms)-1, 0)}
}

func readRoomCalls(ctx context.Context, api *client.Client) (count int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	metrics, err := api.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	for line := range strings.SplitSeq(metrics, "\n") {
		if found := roomCallsLine.FindStringSubmatch(line); found != nil {
			calls, err := strconv.ParseFloat(found[1], 64)
			if err != nil {
				return 0, err
			}
			count += int(calls)
		}
	}
	return count, nil
}
