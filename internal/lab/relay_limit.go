package lab

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Excess is what a LimitedRelay does with a connection above its rate.
type Excess int

// The ways to treat an excess.
const (
	ExcessWaits Excess = iota
	ExcessIsSpliced
	ExcessIsRefused
)

// Limit is the known capacity of a LimitedRelay.
type Limit struct {
	Rate   float64 // connections a second
	Excess Excess
	Burst  time.Duration // how far ahead of the rate a connection is not yet an excess
	CA     *CA           // without one, nothing is decrypted
}

// LimitedRelay is an explicit proxy that admits a known number of connections a second.
type LimitedRelay struct {
	URL                  string
	Connections, Spliced atomic.Int64
	Names                sync.Map // those that were asked for

	limit  Limit
	target string
	mu     sync.Mutex
	next   time.Time // when the next connection is due
}

// StartLimitedRelay passes every tunnel on to target, and nowhere else, until the test ends.
func StartLimitedRelay(t testing.TB, target string, limit Limit) *LimitedRelay {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	r := &LimitedRelay{URL: "http://" + l.Addr().String(), limit: limit, target: target}
	server := newServer(r)
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(l) }()
	return r
}

// admit returns how long a connection must wait, or false for an excess that does not wait.
func (r *LimitedRelay) admit() (time.Duration, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wait := max(time.Until(r.next), 0)
	if r.limit.Excess != ExcessWaits && wait > r.limit.Burst {
		return 0, false
	}
	r.next = time.Now().Add(wait + time.Duration(float64(time.Second)/r.limit.Rate))
	return wait - r.limit.Burst, true
}

func (r *LimitedRelay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	host := hostOf(req.Host)
	r.Connections.Add(1)
	r.Names.Store(host, true)
	wait, admitted := r.admit()
	if !admitted && r.limit.Excess == ExcessIsRefused {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	select {
	case <-time.After(wait):
	case <-req.Context().Done():
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	if admitted && r.limit.CA != nil {
		client = tls.Server(client, &tls.Config{Certificates: []tls.Certificate{*r.limit.CA.Leaf(host)}})
		server = tls.Client(server, &tls.Config{ServerName: host, InsecureSkipVerify: true})
	} else {
		r.Spliced.Add(1)
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
