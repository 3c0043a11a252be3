package limit

import "flashgate/rules"

// TakeThen is Take under key and then, unless that refuses, next.Take under the key of the source all.
// Two shared token buckets without a wait need only one script call for that, except on a cluster.
func (l *Limit) TakeThen(key rules.Key, next *Limit) (first, second Verdict) {
	if !l.chainable() || !next.chainable() {
		if first = l.Take(nil, key); !first.Refused {
			second = next.Take(nil, rules.Key{})
		}
		return first, second
	}
	if first = l.Peek(key); first.Refused {
		return first, second
	}
	first, second, err := l.limiters.redis.take(counter{limit: l, then: next, key: key})
	if err != nil {
		if first = l.duringOutage(key, 0, err); !first.Refused {
			second = next.duringOutage(rules.Key{}, 0, err)
		}
	}
	return first, second
}

func (l *Limit) chainable() bool {
	return l.script != nil && l.meter.algorithm == rules.TokenBucket && l.maxWait == 0 && l.limiters.redis.only != nil
}
