package rehearse

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"flashgate/room"
)

const maxMetrics = 64 << 20 // bytes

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
	count, err := readRoomCalls(ctx, s.Admin.URL+"/metrics")
	if err != nil {
		return redisCalls{unknown: "the metrics could not be read: " + err.Error()}
	}
	return redisCalls{count: count, otherRooms: max(len(listed.Rooms)-1, 0)}
}

func readRoomCalls(ctx context.Context, url string) (count int, err error) {
	ask, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	web := newClient(Crowd{RetryFor: adminTimeout})
	defer web.CloseIdleConnections()
	response, err := web.Do(ask)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s answered with HTTP %d", url, response.StatusCode)
	}
	lines := bufio.NewScanner(io.LimitReader(response.Body, maxMetrics))
	for lines.Scan() {
		if found := roomCallsLine.FindStringSubmatch(lines.Text()); found != nil {
			calls, err := strconv.ParseFloat(found[1], 64)
			if err != nil {
				return 0, err
			}
			count += int(calls)
		}
	}
	return count, lines.Err()
}
