package listen

import (
	"bufio"
	"errors"
	"net"

	proxyproto "github.com/pires/go-proxyproto"

	"flashgate/internal/reply"
)

// proxyHeaderBuffer holds the usual headers whole. The library reads a longer one in pieces.
const proxyHeaderBuffer = 512

var badProxyHeader = reply.New(reply.BadRequest, "The connection starts with a PROXY protocol header that cannot be read.")

// readProxyHeader takes the visitor's address from a trusted proxy's PROXY header, which comes before TLS. It reports
// whether the connection goes on. From then on the visitor is the peer, so its X-Forwarded-For is not believed.
func (c *connection) readProxyHeader() bool {
	settings := c.server.settings.Load()
	if !settings.proxyProtocol || !settings.policy.Trusts(c.link.Peer.Unmap().WithZone("")) {
		return true
	}
	reader := bufio.NewReaderSize(c.link.Socket, proxyHeaderBuffer)
	c.state.Store(idle)
	_, err := reader.Peek(1)
	if c.state.Swap(active) == closed || err != nil {
		return false
	}
	header, err := proxyproto.Read(reader)
	switch {
	case errors.Is(err, proxyproto.ErrNoProxyProtocol): // such as a health check, or a rehearsal from this machine
	case err != nil:
		c.refuseOn(c.link.Socket, badProxyHeader, nil)
		return false
	case header.Command.IsProxy():
		if source, isTCP := header.SourceAddr.(*net.TCPAddr); isTCP {
			c.link.Peer = source.AddrPort().Addr()
		}
	}
	rest, _ := reader.Peek(reader.Buffered())
	c.link.Socket.Unread(rest)
	return true
}
