package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// maxQUIC bounds a QUIC handshake. Silence is the usual way to block one, and browsers wait far less.
const maxQUIC = 2 * time.Second

// HTTP3Port returns the port on which the last hop's host offers HTTP/3 by Alt-Svc, or 0.
func (res *Result) HTTP3Port() uint16 {
	last := res.LastHop()
	for _, value := range res.Header["Alt-Svc"] {
		for service := range strings.SplitSeq(value, ",") {
			authority, ok := strings.CutPrefix(strings.TrimSpace(service), `h3="`)
			authority, _, _ = strings.Cut(authority, `"`)
			port, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(authority, last.Host), ":"), 10, 16)
			if ok && err == nil && last.TLS != nil {
				return uint16(port)
			}
		}
	}
	return 0
}

// HTTP3 calls QUIC up to tries times, until it works, and shares the result among the URLs of a host.
// Behind a proxy it sends nothing.
func (c *Client) HTTP3(
	ctx context.Context, host string, port uint16, baseline *record.Visit, tries int,
) (*record.HTTP3, error) {
	if c.Path.Proxied() {
		return &record.HTTP3{State: record.HTTP3Advertised, Port: port}, nil
	}
	h, err := c.hosts.enter(ctx, host)
	if err != nil {
		return nil, err
	}
	defer c.hosts.leave(h)
	c.hosts.mu.Lock()
	if h.quic == nil {
		h.quic = map[uint16]func() (*record.HTTP3, error){}
	}
	if h.quic[port] == nil {
		h.quic[port] = sync.OnceValues(func() (res *record.HTTP3, err error) {
			for range tries {
				res, err = c.QUIC(ctx, host, port, leafKey(baseline, host))
				if err != nil || res.State == record.HTTP3Works {
					break
				}
			}
			return res, err
		})
	}
	result := h.quic[port]
	c.hosts.mu.Unlock()
	return result()
}

// listenUDP waits for a socket where this machine has run out of them.
func (c *Client) listenUDP(ctx context.Context, host string, port uint16) (net.PacketConn, net.Addr, error) {
	for {
		socket, addr, err := c.Path.ListenUDP(ctx, host, port)
		if !errors.Is(err, netpath.ErrExhausted) {
			return socket, addr, err
		}
		c.hosts.close()
		if again, err := c.Path.Recover(ctx, host, "", err); !again {
			return nil, nil, err
		}
	}
}

// QUIC makes one new HTTP/3 handshake and classifies its chain. It sends no request.
func (c *Client) QUIC(ctx context.Context, host string, port uint16, baselineKey string) (*record.HTTP3, error) {
	res := &record.HTTP3{State: record.HTTP3Failed, Port: port}
	socket, addr, err := c.listenUDP(ctx, host, port)
	if failure, ok := errors.AsType[*netpath.Error](err); ok {
		res.Failure = failure.Kind
		return res, nil
	} else if err != nil {
		return nil, err
	}
	defer socket.Close()
	phase, cancel := context.WithTimeout(ctx, min(c.Path.Timeout(), maxQUIC))
	defer cancel()
	// The classifier verifies, below.
	conn, err := quic.Dial(phase, socket, addr,
		&tls.Config{ServerName: host, NextProtos: []string{"h3"}, InsecureSkipVerify: true}, nil)
	if err != nil {
		res.Failure = netpath.Explain(err, record.PhaseTLS).Kind
		return res, context.Cause(ctx)
	}
	chain := conn.ConnectionState().TLS.PeerCertificates
	const noError = 0x100 // H3_NO_ERROR
	_ = conn.CloseWithError(noError, "")
	verdict, _ := c.classify(ctx, chain, host, baselineKey)
	verbose.Log("quic handshake", "host", host, "decrypt", verdict.Mode, "basis", verdict.Basis)
	res.Issuer, res.Decrypt, res.Basis = verdict.Issuer, verdict.Mode, verdict.Basis
	if failure, ok := errors.AsType[*netpath.Error](certificateFailure(verdict.Err)); ok && verdict.Err != nil {
		res.Failure = failure.Kind
	} else {
		res.State = record.HTTP3Works
	}
	return res, nil
}
