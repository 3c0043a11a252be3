package limit

import (
	"math"
	"time"

	"flashgate/rules"
)

// micros is a moment or a length of time, in the unit of Redis's clock.
type micros = int64

func duration(m micros) time.Duration { return time.Duration(m) * time.Microsecond }

// state is what one key has used. The zero state is a key never seen.
type state struct {
	start  micros // when the bucket was last full, or the window began
	taken  int64  // turns since start, those of waiting requests included
	before int64  // turns of the window before; sliding windows only
}

// meter is the arithmetic of one limit. settle and allowance mirror the Lua scripts operation for operation,
// in doubles where those round.
type meter struct {
	algorithm    rules.Algorithm
	count, burst int64
	period       micros
}

// scale is a * b / c as Lua computes it.
func scale(a, b, c int64) float64 { return float64(a) * float64(b) / float64(c) }

// take gives one turn, if there is one within maxWait.
func (m *meter) take(s *state, now, maxWait micros) Verdict {
	settled := m.settle(*s, now)
	age := max(0, now-settled.start)
	present := m.allowance(settled, age)
	verdict := Verdict{Remaining: max(0, present-settled.taken-1)}
	if settled.taken >= present {
		verdict.Wait = duration(max(1, m.turn(settled)-age))
		if maxWait == 0 || settled.taken >= m.allowance(settled, age+maxWait) {
			return refusal(verdict.Wait - duration(maxWait))
		}
	}
	settled.taken++
	*s = settled
	verdict.Reset = duration(m.lifetime(settled) - age - micros(verdict.Wait/time.Microsecond))
	return verdict
}

// next is how long after now the next turn comes; 0 if there is one now.
func (m *meter) next(s state, now micros) micros {
	s = m.settle(s, now)
	age := max(0, now-s.start)
	if s.taken < m.allowance(s, age) {
		return 0
	}
	return max(1, m.turn(s)-age)
}

// settle forgets the turns that no longer count.
func (m *meter) settle(s state, now micros) state {
	age := max(0, now-s.start)
	if m.algorithm == rules.TokenBucket {
		if scale(age, m.count, m.period) >= float64(s.taken) {
			return state{start: now}
		}
		return s
	}
	// The cap keeps passed * count from overflowing, and is still enough to clear the state.
	if passed := min(age/m.period, s.taken/m.count+2); passed > 0 {
		if m.algorithm == rules.SlidingWindow {
			s.before = max(0, min(m.count, s.taken-(passed-1)*m.count))
		}
		s.start, s.taken = s.start+passed*m.period, max(0, s.taken-passed*m.count)
	}
	if s.taken == 0 && s.before == 0 {
		return state{start: now}
	}
	return s
}

// allowance is how many turns there have been by age after the start.
func (m *meter) allowance(s state, age micros) int64 {
	if m.algorithm == rules.TokenBucket {
		return m.burst + int64(scale(age, m.count, m.period))
	}
	ahead := age / m.period
	return (ahead+1)*m.count - int64(scale(m.weight(s, ahead), (ahead+1)*m.period-age, m.period))
}

// weight is the count of the window before the one that lies ahead windows from the start.
func (m *meter) weight(s state, ahead int64) int64 {
	if m.algorithm == rules.SlidingWindow && ahead > 0 {
		return m.count
	}
	return s.before
}

// turn is the age at which the allowance first exceeds the turns taken.
func (m *meter) turn(s state) micros {
	if m.algorithm == rules.TokenBucket {
		return micros(math.Ceil(scale(s.taken+1-m.burst, m.period, m.count)))
	}
	ahead := s.taken / m.count
	weight, free := m.weight(s, ahead), (ahead+1)*m.count-s.taken
	if weight < free {
		return ahead * m.period
	}
	return (ahead+1)*m.period - micros(math.Ceil(scale(free, m.period, weight))) + 1
}

// lifetime is the age from which the state is as good as none.
func (m *meter) lifetime(s state) micros {
	if m.algorithm == rules.TokenBucket {
		return micros(math.Ceil(scale(s.taken, m.period, m.count)))
	}
	windows := (s.taken + m.count - 1) / m.count
	if m.algorithm == rules.SlidingWindow {
		windows++
	}
	return windows * m.period
}
