package proxy

import (
	"flashgate/internal/config"
	"flashgate/rules"
)

// user is who asks for a connection. The zero user is the gateway itself, which only the pool's size bounds.
type user struct {
	visitor bool
	network rules.Key // the visitor's address, or its IPv6 /64
	upload  bool
}

// shares count who holds a pool's connections, so that nobody can take them all. The pool's lock guards them.
type shares struct {
	inUse, uploads int
	perIP          map[rules.Key]int // has only those who hold a connection, so the pool's size bounds it
}

// take counts one more connection for u, if the limits allow it.
func (s *shares) take(u user, limits *config.Proxy) bool {
	free := limits.MaxConnections - s.inUse
	switch {
	case free <= 0:
		return false
	case u.upload && s.uploads >= limits.MaxUploads:
		return false
	case u.visitor && free <= limits.Reserve && s.perIP[u.network] >= limits.MaxPerIP:
		return false
	}
	s.add(u, 1)
	return true
}

func (s *shares) giveBack(u user) { s.add(u, -1) }

func (s *shares) add(u user, change int) {
	s.inUse += change
	if u.upload {
		s.uploads += change
	}
	if !u.visitor {
		return
	}
	if held := s.perIP[u.network] + change; held > 0 {
		s.perIP[u.network] = held
	} else {
		delete(s.perIP, u.network)
	}
}
