package origin

import (
	"net"
	"time"

	"golang.org/x/net/netutil"
)

type listener struct{ net.Listener }

func (s *Server) limited(l net.Listener) net.Listener {
	return listener{netutil.LimitListener(l, s.Connections)}
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: c, end: time.AfterFunc(connectionLife, func() { _ = c.Close() })}, nil
}

type connKey struct{}

// conn is a connection of limited life that remembers its handshake.
type conn struct {
	net.Conn
	end   *time.Timer
	start []byte // what arrived up to the end of the hello
	hello *Hello
	leaf  []byte
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.hello == nil {
		c.start = append(c.start, p[:min(n, maxHello-len(c.start))]...)
	}
	return n, err
}

func (c *conn) Close() error {
	c.end.Stop()
	return c.Conn.Close()
}
