package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"flashgate/room"
	"flashgate/rules"
)

// RoomTerms has the keys of a sale's room in the file. A GET never shows the challenge's secret.
type RoomTerms struct {
	Capacity  int64          `json:"capacity,omitempty"`
	Rate      string         `json:"rate,omitempty"`
	Stay      string         `json:"stay,omitempty"`
	Grace     string         `json:"grace,omitempty"`
	RatePerIP string         `json:"rate_per_ip,omitempty"`
	DrawPerIP string         `json:"draw_per_ip,omitempty"` // a number, or off
	Challenge room.Challenge `json:"challenge,omitzero"`
}

func roomTermsOf(stored *room.Terms) *RoomTerms {
	terms := &RoomTerms{
		Capacity: stored.Capacity, Rate: stored.Rate.String(), Stay: rules.FormatPeriod(stored.Stay), Grace: rules.FormatPeriod(stored.Grace),
		RatePerIP: stored.RatePerIP.String(), DrawPerIP: "off", Challenge: stored.Challenge,
	}
	if stored.DrawPerIP > 0 {
		terms.DrawPerIP = strconv.FormatInt(stored.DrawPerIP, 10)
	}
	terms.Challenge.Secret = ""
	return terms
}

// Rooms is the list of rooms: those in front of the shop in the file's order, then those of sales by id.
type Rooms struct {
	Rooms []room.Status `json:"rooms"`
}

func roomPath(id string) string { return "/api/rooms/" + url.PathEscape(id) }

// Rooms lists the rooms.
func (c *Client) Rooms(ctx context.Context) (Rooms, error) { return get[Rooms](ctx, c, "/api/rooms") }

// Room shows one room.
func (c *Client) Room(ctx context.Context, id string) (room.Status, error) {
	return get[room.Status](ctx, c, roomPath(id))
}

// PauseRoom lets nobody else in. Passes go on working.
func (c *Client) PauseRoom(ctx context.Context, id string) (room.Status, error) {
	return send[room.Status](ctx, c, http.MethodPost, roomPath(id)+"/pause", noBody{})
}

// ResumeRoom undoes PauseRoom.
func (c *Client) ResumeRoom(ctx context.Context, id string) (room.Status, error) {
	return send[room.Status](ctx, c, http.MethodPost, roomPath(id)+"/resume", noBody{})
}

// SetRoomCapacity overrides the room's capacity until the file's changes.
func (c *Client) SetRoomCapacity(ctx context.Context, id string, capacity int64) (room.Status, error) {
	return send[room.Status](ctx, c, http.MethodPost, roomPath(id)+"/capacity", map[string]int64{"capacity": capacity})
}

// SetRoomMessage shows a text to those who wait. An empty one removes it.
func (c *Client) SetRoomMessage(ctx context.Context, id, text string) (room.Status, error) {
	return send[room.Status](ctx, c, http.MethodPost, roomPath(id)+"/message", map[string]string{"text": text})
}
