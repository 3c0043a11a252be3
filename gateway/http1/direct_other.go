//go:build !linux || race

package http1

// direct leaves reads and writes to the runtime. The race detector needs that, to see that a read follows a write.
type direct struct{}

func (s *Socket) read(p []byte) (int, error) { return s.Conn.Read(p) }

func (s *Socket) readArrived(p []byte) (int, error) { return s.readIfReadable(p) }
