package fetch

import (
	"net"
	"sync"
)

// requestFirst is an HTTP/1 connection that gives nothing to read before its first write. Some firewalls send their
// error page unasked, and net/http drops a connection on which an answer comes before the request has left.
type requestFirst struct {
	net.Conn
	written chan struct{}
	release func()
}

func newRequestFirst(c net.Conn) *requestFirst {
	written := make(chan struct{})
	return &requestFirst{c, written, sync.OnceFunc(func() { close(written) })}
}

func (c *requestFirst) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p) // Wine reports a reset only to a read that is waiting already
	<-c.written
	return n, err
}

func (c *requestFirst) Write(p []byte) (int, error) {
	c.release()
	return c.Conn.Write(p)
}

func (c *requestFirst) Close() error {
	c.release()
	return c.Conn.Close()
}

// NetConn returns the connection below, as that of a tls.Conn does.
func (c *requestFirst) NetConn() net.Conn { return c.Conn }
