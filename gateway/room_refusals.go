package gateway

import (
	"errors"
	"time"

	"flashgate/gateway/rooms"
	"flashgate/internal/batch"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
	"flashgate/room/line"
)

var (
	refuseUnknownRoom = reply.New(reply.UnknownRoom, "There is no room with this id.")
	refuseNoPlace     = reply.New(reply.NoPlace, "This visitor has no place in the room, or its pass has ended. Take one with a POST.")
	refuseForgotten   = reply.With(refuseNoPlace, "forgotten", true)
	refuseWaiting     = reply.New(reply.InLine, "There is a line. Keep the ticket, and ask at place_url until the place is let in.")
	refuseUnsolved    = reply.New(reply.ChallengeRequired, `There is a line. Solve the challenge, and send its token as {"challenge": "…"}.`)
	refuseWrong       = reply.New(reply.ChallengeFailed, "The challenge's token is wrong, used or too old. Solve the challenge again.")
	refuseManyPlaces  = reply.New(reply.RateLimited, "This address has taken too many places. Retry-After says when to try again.")
	refuseOtherSite   = reply.New(reply.Denied, "A page of another site can take a place only if cors.origins lists it.")
	refuseRoomAway    = reply.New(reply.Unavailable, "The line cannot be reached right now. Send the same request again shortly.")
)

// plainRefusals are the answers to the other errors of joining a line.
var plainRefusals = []struct {
	cause   error
	problem *reply.Problem
}{
	{line.ErrOverlong, reply.Newf(reply.Busy, "The line has its greatest length of %d places. Try again later.", room.MaxPlaces)},
	{line.ErrBuyerLimit, sale.RefuseBuyerLimit},
	{line.ErrNotEnough, reply.New(reply.NotEnoughStock, "Those units are not free. The pass keeps the ones that it has.")},
	{line.ErrTooOften, reply.Newf(reply.Conflict, "A place can change what it wants %d times, and this one has.", room.MaxWantChanges)},
	{line.ErrGone, reply.New(reply.Busy, "The place has just ended. Send the same request again to take a new one.")},
	{batch.ErrFull, reply.New(reply.Busy, "Too many visitors are arriving at once. Send the same request again shortly.")},
	{rooms.ErrNoVerdict, reply.New(reply.Unavailable, "The challenge could not be checked. Solve it again shortly.")},
}

func (r *call) refuseJoining(of *rooms.Room, err error) metrics.Outcome {
	if problem, worded := errors.AsType[*reply.Problem](err); worded {
		return r.refuse(problem)
	}
	switch challenge := of.Settings().Challenge.Public(); {
	case errors.Is(err, line.ErrMustWait):
		return r.refuse(reply.With(refuseUnsolved, "challenge", challenge))
	case errors.Is(err, rooms.ErrChallengeFailed):
		return r.refuse(reply.With(refuseWrong, "challenge", challenge))
	case errors.Is(err, line.ErrRateLimited):
		return r.refuseFor(refuseManyPlaces, max(of.LimitedFor(r.IP(), r.now()), 5*time.Second))
	}
	for _, known := range plainRefusals {
		if errors.Is(err, known.cause) {
			return r.refuse(known.problem)
		}
	}
	return r.refuse(refuseRoomAway)
}

// inLine is the refusal of those who wait in one room, which is rendered once.
func (s *setup) inLine(roomID string) *reply.Problem {
	problem, found := s.inLines.Peek(roomID)
	if !found {
		problem = reply.With(refuseWaiting, "place_url", string(s.appendPlaceURL(nil, roomID)))
		s.inLines.Add(roomID, problem)
	}
	return problem
}

func (s *setup) appendPlaceURL(out []byte, roomID string) []byte {
	return append(append(append(append(out, s.prefix...), "rooms/"...), roomID...), "/place"...)
}

// withLogin tells a visitor who must sign in to take a place where to do so.
func (s *setup) withLogin(problem *reply.Problem) *reply.Problem {
	if problem.Code != reply.Unauthenticated || s.cfg.Buyer.LoginURL == "" {
		return problem
	}
	return reply.With(problem, "login_url", s.cfg.Buyer.LoginURL)
}
