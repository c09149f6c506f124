package fetch

import (
	"net"

	"golang.org/x/crypto/cryptobyte"
)

// maxServerHello is more than a TLS 1.2 ServerHello needs, unless it carries certificate timestamps.
const maxServerHello = 4 << 10

// helloConn keeps the first bytes that the server sends, as crypto/tls does not show its extensions.
type helloConn struct {
	net.Conn
	first []byte
}

func (c *helloConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.first = append(c.first, p[:min(n, maxServerHello-len(c.first))]...)
	return n, err
}

// NetConn returns the connection below, as that of a tls.Conn does.
func (c *helloConn) NetConn() net.Conn { return c.Conn }

// lacksSecureRenegotiation reports whether the ServerHello was read whole and has no
// renegotiation_info extension (RFC 5746).
func (c *helloConn) lacksSecureRenegotiation() bool {
	const (
		recordHead, messageType = 3, 1
		versionAndRandom        = 34
		suiteAndCompression     = 3
		renegotiationInfo       = 0xff01
	)
	in := cryptobyte.String(c.first)
	var hello, extensions, ignored cryptobyte.String
	if !in.Skip(recordHead+2+messageType) || !in.ReadUint24LengthPrefixed(&hello) || !hello.Skip(versionAndRandom) ||
		!hello.ReadUint8LengthPrefixed(&ignored) || !hello.Skip(suiteAndCompression) ||
		!hello.Empty() && !hello.ReadUint16LengthPrefixed(&extensions) {
		return false
	}
	for !extensions.Empty() {
		var id uint16
		if !extensions.ReadUint16(&id) || !extensions.ReadUint16LengthPrefixed(&ignored) || id == renegotiationInfo {
			return false
		}
	}
	return true
}
