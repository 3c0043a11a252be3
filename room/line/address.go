package line

import (
	"encoding/base64"
	"encoding/binary"
	"net/netip"
)

// Address is what a room counts by: an IPv4 address, or the /56 of an IPv6 one, which is what a provider gives one
// customer. The top byte tells them apart, and the zero Address is none.
type Address uint64

const (
	ipv4 Address = 4 << 56
	ipv6 Address = 6 << 56
)

// AddressOf gives none for an invalid address.
func AddressOf(ip netip.Addr) Address {
	bytes := ip.As16()
	switch {
	case ip.Unmap().Is4():
		return ipv4 | Address(binary.BigEndian.Uint32(bytes[12:]))
	case ip.IsValid():
		return ipv6 | Address(binary.BigEndian.Uint64(bytes[:8])>>8)
	default:
		return 0
	}
}

// appendTo spells the address as shortly as text can.
func (a Address) appendTo(out []byte) []byte {
	var bytes [8]byte
	switch binary.BigEndian.PutUint64(bytes[:], uint64(a)); {
	case a >= ipv6:
		return base64.RawURLEncoding.AppendEncode(out, bytes[1:])
	case a >= ipv4:
		return base64.RawURLEncoding.AppendEncode(out, bytes[4:])
	default:
		return append(out, nobody...)
	}
}

func parseAddress(text string) Address {
	var bytes [8]byte
	switch decoded, _ := base64.RawURLEncoding.AppendDecode(make([]byte, 0, 16), []byte(text)); len(decoded) {
	case 4:
		copy(bytes[4:], decoded)
		return ipv4 | Address(binary.BigEndian.Uint64(bytes[:]))
	case 7:
		copy(bytes[1:], decoded)
		return ipv6 | Address(binary.BigEndian.Uint64(bytes[:]))
	default:
		return 0
	}
}

// private returns the address as people write it, if only a proxy or a neighbour can have it.
func (a Address) private() (text string, is bool) {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(a)<<8)
	if a >= ipv6 {
		ip := netip.AddrFrom16(bytes)
		// The /56 of ::1 begins at the unspecified address.
		return netip.PrefixFrom(ip, 56).String(), ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
	}
	ip := netip.AddrFrom4([4]byte(bytes[3:7]))
	return ip.String(), ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsLoopback()
}
