package lab

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"crypto/tls"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/quic-go/quic-go"
)

// ClientHello returns the first record of a real TLS client. With its post-quantum key it fills two segments.
func ClientHello(host string, protocols ...string) []byte {
	return firstRecord(&tls.Config{ServerName: host, NextProtos: protocols, InsecureSkipVerify: host == ""})
}

// CoveredHello returns a hello for hidden.test, which ECH hides under a cover name.
func CoveredHello(cover string, configID byte) []byte {
	return firstRecord(&tls.Config{ServerName: "hidden.test", EncryptedClientHelloConfigList: ECHConfigs(configID, cover)})
}

func firstRecord(config *tls.Config) []byte {
	var c tape
	_ = tls.Client(&c, config).Handshake() // it fails, as nobody answers
	return c.first
}

// tape is a connection that keeps its first write.
type tape struct {
	net.Conn
	first []byte
}

func (*tape) Read([]byte) (int, error) { return 0, io.EOF }

func (c *tape) Write(b []byte) (int, error) {
	if c.first == nil {
		c.first = bytes.Clone(b)
	}
	return len(b), nil
}

// ECHConfigs returns a list of one ECH config, as DNS publishes it.
func ECHConfigs(id byte, publicName string) []byte {
	key := must(ecdh.X25519().GenerateKey(rand.Reader)).PublicKey().Bytes()
	return Sized(append([]byte{0xfe, 0x0d}, Sized(slices.Concat(
		[]byte{id, 0, 0x20},
		Sized(key),
		Sized([]byte{0, 1, 0, 1}),
		[]byte{0, byte(len(publicName))},
		[]byte(publicName),
		Sized(nil),
	))...))
}

// Initials returns the two datagrams that hold a real QUIC client's hello. None leaves the process.
func Initials(host string, version quic.Version) [][]byte {
	c := &packetTape{sent: make(chan []byte, 2), wake: make(chan struct{}, 8)}
	transport := &quic.Transport{Conn: c}
	defer transport.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = transport.Dial(ctx, c.LocalAddr(), &tls.Config{ServerName: host, NextProtos: []string{"h3"}},
			&quic.Config{Versions: []quic.Version{version}})
	}()
	return [][]byte{<-c.sent, <-c.sent}
}

// packetTape is a socket that keeps its first datagrams and receives none.
type packetTape struct {
	net.PacketConn
	sent chan []byte
	wake chan struct{}
}

func (c *packetTape) WriteTo(b []byte, _ net.Addr) (int, error) {
	select {
	case c.sent <- bytes.Clone(b):
	default:
	}
	return len(b), nil
}

func (c *packetTape) ReadFrom([]byte) (int, net.Addr, error) {
	<-c.wake
	return 0, nil, os.ErrClosed
}

func (c *packetTape) SetReadDeadline(time.Time) error {
	c.wake <- struct{}{}
	return nil
}

func (*packetTape) LocalAddr() net.Addr      { return &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 443} }
func (*packetTape) SetReadBuffer(int) error  { return nil }
func (*packetTape) SetWriteBuffer(int) error { return nil }
