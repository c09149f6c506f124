package lab

import (
	"net"
	"testing"
	"time"
)

// Link is the latency that a relay adds. This kernel may have no netem.
type Link struct {
	Once time.Duration // to each connection, before its first byte
	RTT  time.Duration // half to each direction of all bytes
}

// StartRelay passes the connections to addr on to target until the test ends, and returns its address.
func StartRelay(t testing.TB, addr, target string, link Link) string {
	l := must(net.Listen("tcp", addr))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go func() {
				time.Sleep(link.Once)
				server, err := net.Dial("tcp", target)
				if err != nil {
					_ = client.Close()
					return
				}
				go delay(server, client, link.RTT/2)
				delay(client, server, link.RTT/2)
			}()
		}
	}()
	return l.Addr().String()
}

// piece is data that a relay holds back until it is due.
type piece struct {
	data []byte
	due  time.Time
}

// delay copies from src to dst, each piece so much later, and then closes dst.
func delay(dst, src net.Conn, by time.Duration) {
	pieces := make(chan piece, 64)
	go func() {
		defer close(pieces)
		buf := make([]byte, 8<<10)
		for n, err := src.Read(buf); err == nil; n, err = src.Read(buf) {
			pieces <- piece{append([]byte(nil), buf[:n]...), time.Now().Add(by)}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = dst.Write(p.data)
	}
	_ = dst.Close()
}
