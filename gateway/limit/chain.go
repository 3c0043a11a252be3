package limit

import "flashgate/rules"

// TakeThen is Take under key and then, unless that refuses, next.Take under the key of the source all.
// Two shared token buckets without a wait need only one script call for that, except where Redis enforces slots.
func (l *Limit) TakeThen(key rules.Key, next *Limit) (first, second Verdict) {
	if !l.chainable() || !next.chainable() {
		return l.takeApart(key, next)
	}
	if first = l.Peek(key); first.Refused {
		return first, second
	}
	first, second, err := l.limiters.redis.ask(counter{limit: l, then: next, key: key})
	if crossedSlots(err) {
		return l.takeApart(key, next)
	}
	if err != nil {
		if first = l.duringOutage(key, 0, err); !first.Refused {
			second = next.duringOutage(rules.Key{}, 0, err)
		}
	}
	return first, second
}

func (l *Limit) takeApart(key rules.Key, next *Limit) (first, second Verdict) {
	if first = l.Take(nil, key); !first.Refused {
		second = next.Take(nil, rules.Key{})
	}
	return first, second
}

func (l *Limit) chainable() bool {
	return l.script != nil && l.meter.algorithm == rules.TokenBucket && l.maxWait == 0 && !l.limiters.redis.oneKeyPerCall.Load()
}
