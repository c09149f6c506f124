package lab

import (
	"io"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Delay is what a relay adds to each tunnel with TLS 1.3 inside.
type Delay struct{ Handshake, Response time.Duration }

// StartDelayRelay stands before the proxy at url until the test ends, and returns its own URL.
func StartDelayRelay(t testing.TB, url string, d Delay) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go d.relay(client, strings.TrimPrefix(url, "http://"))
		}
	}()
	return "http://" + l.Addr().String()
}

// relay tells the phases apart by the client's turns to speak: CONNECT, its hello, and then its request.
func (d Delay) relay(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	var turn atomic.Int64
	var answered atomic.Bool
	go func() {
		defer server.Close()
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			wasAnswered := answered.Swap(false)
			if wasAnswered {
				turn.Add(1)
			}
			return server.Write(data)
		}), client)
	}()
	pieces := make(chan piece, 256)
	go func() {
		defer close(pieces)
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			by := []time.Duration{0, d.Handshake, d.Response}[min(turn.Load(), 2)]
			pieces <- piece{append([]byte(nil), data...), time.Now().Add(by)}
			return len(data), nil
		}), server)
	}()
	for p := range pieces {
		sleepUntil(p.due)
		answered.Store(true)
		_, _ = client.Write(p.data)
	}
}

// sleepUntil spins at the end, since a timer may be a millisecond late.
func sleepUntil(due time.Time) {
	time.Sleep(time.Until(due) - 1500*time.Microsecond)
	for time.Now().Before(due) {
		runtime.Gosched()
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
