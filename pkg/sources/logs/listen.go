package logs

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/verbose"
)

const (
	// drainTime lets a listener that is told to stop empty the kernel's buffers.
	drainTime = 250 * time.Millisecond
	// maxSenders bounds memory: a connection holds a block.
	maxSenders       = 512
	handshakeTimeout = 30 * time.Second
	// maxRounds bounds how often a listener that has stopped takes more of the connections that wait.
	maxRounds = 40
)

// The counts of what a listener lost.
const (
	countDropped = "datagrams lost in the kernel"
	countCut     = "messages lost to a cut connection"
	countRefused = "connections turned away"
	countNoTLS   = "connections lost in the TLS handshake"
	countUnread  = "connections closed with messages unread"
	countStarved = "listeners that ran out of file descriptors"
)

const flagLost = "syslog-lost"

// listener takes syslog on any number of sockets.
type listener struct {
	fresh *parser // has the options, and is copied for each sender
	run   *record.Run
	emit  sources.Emit
	began time.Time

	unfinished atomic.Int64 // bytes, up to maxUnfinished

	mu  sync.Mutex
	sum tally
}

// Listen takes syslog on each udp://, tcp:// or tls:// address until ctx ends, which is no error.
// It calls ready with each address once all are open.
func Listen(ctx context.Context, addresses []string, o Options, run *record.Run, emit sources.Emit,
	ready func(string),
) error {
	fresh, err := o.newParser(run.Now)
	if err != nil {
		return err
	}
	l := &listener{fresh: fresh, run: run, emit: emit, began: time.Now()}
	group, ctx := errgroup.WithContext(ctx)
	var open []string
	for _, address := range addresses {
		bound, err := l.open(ctx, group, address, o)
		if err != nil {
			group.Go(func() error { return err })
			return group.Wait()
		}
		open = append(open, bound)
	}
	for _, address := range open {
		ready(address)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	counts := run.Report().Counts
	lost := counts[countDropped] + counts[countCut] + counts[countRefused] + counts[countNoTLS] + counts[countUnread] +
		l.sum.lines[tooLong]
	if counts[countStarved] > 0 {
		run.Flag(flagLost)
		run.Notef("senders had to wait for a file descriptor, and may have dropped messages; raise `ulimit -n`")
	}
	if lost > 0 {
		run.Flag(flagLost)
		run.Notef("the listener lost messages, so the counts of hits and clients are too low")
	} else if counts[countStarved] == 0 {
		run.Notef("the listener lost nothing that reached this machine")
	}
	if l.sum.lines == [outcomes]int64{} {
		return fault.Errorf("no message came in %v (%d connections failed the TLS handshake)",
			time.Since(l.began).Round(time.Second), counts[countNoTLS]).
			WithHint("Point the firewall's syslog at this address, and check what lies between")
	}
	return l.sum.report(run)
}

func (l *listener) open(ctx context.Context, group *errgroup.Group, address string, o Options) (_ string, err error) {
	scheme, hostport, _ := strings.Cut(strings.ToLower(address), "://")
	if _, _, err := net.SplitHostPort(hostport); err != nil || scheme != "udp" && scheme != "tcp" && scheme != "tls" {
		return "", fault.Usagef("cannot listen on %q", address).
			WithHint("Write it as udp://:5514, tcp://:5514 or tls://:6514")
	}
	defer func() {
		if errors.Is(err, os.ErrPermission) {
			err = fault.Errorf("%w", err).WithHint("Use a port from 1024 on, or give pure CAP_NET_BIND_SERVICE")
		}
	}()
	if scheme == "udp" {
		conn, err := net.ListenPacket("udp", hostport)
		if err != nil {
			return "", err
		}
		group.Go(func() error { return l.datagrams(ctx, conn.(*net.UDPConn)) })
		return "udp://" + conn.LocalAddr().String(), nil
	}
	var config *tls.Config
	if scheme == "tls" {
		config, err = o.serverTLS()
		if err != nil {
			return "", fault.Usagef("%w", err)
		}
	}
	socket, err := net.Listen("tcp", hostport)
	if err != nil {
		return "", err
	}
	group.Go(func() error { return l.accept(ctx, socket.(*net.TCPListener), config) })
	return scheme + "://" + socket.Addr().String(), nil
}

func (o Options) serverTLS() (*tls.Config, error) {
	if o.TLSCertFile == "" || o.TLSKeyFile == "" {
		return nil, fault.Errorf("a tls:// listener needs a certificate").
			WithHint("Set logs.tls_cert_file and logs.tls_key_file")
	}
	cert, err := tls.LoadX509KeyPair(o.TLSCertFile, o.TLSKeyFile)
	if err != nil {
		return nil, fault.Errorf("%w", err).WithHint("Give the listener's certificate and its key as PEM")
	}
	// A sender that never reads would answer a session ticket with a reset, and lose its last messages.
	config := &tls.Config{Certificates: []tls.Certificate{cert}, SessionTicketsDisabled: true}
	cas, err := netpath.ReadCerts(o.TLSClientCA)
	if len(cas) > 0 {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, netpath.Pool(cas)
	}
	return config, err
}

// deadlineOnDone gives a socket a deadline when ctx ends. It returns a function that cancels this.
func deadlineOnDone(ctx context.Context, socket interface{ SetDeadline(time.Time) error }) func() bool {
	return context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now().Add(drainTime)) })
}

func (l *listener) accept(ctx context.Context, socket *net.TCPListener, config *tls.Config) error {
	defer socket.Close()
	defer deadlineOnDone(ctx, socket)()
	starved := l.acceptUntilDeadline(ctx, socket, config)
	if starved {
		l.run.Count(countStarved, 1)
	}
	// The senders that found no descriptor wait in the kernel with their messages, and now there is room.
	for round := 0; starved && round < maxRounds; round++ {
		_ = socket.SetDeadline(time.Now().Add(drainTime))
		starved = l.acceptUntilDeadline(ctx, socket, config)
	}
	return nil
}

// acceptUntilDeadline returns when its connections have ended, and reports whether one could not be taken.
func (l *listener) acceptUntilDeadline(ctx context.Context, socket net.Listener, config *tls.Config) (starved bool) {
	var senders errgroup.Group
	senders.SetLimit(maxSenders)
	for {
		conn, err := socket.Accept()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_ = senders.Wait()
			return starved
		} else if err != nil { // most likely out of descriptors, which must not lose what was received
			starved = true
			time.Sleep(drainTime / 10)
			continue
		}
		started := senders.TryGo(func() error { l.stream(ctx, conn, config); return nil })
		if !started {
			l.run.Count(countRefused, 1)
			_ = conn.Close()
		}
	}
}

func (l *listener) stream(ctx context.Context, conn net.Conn, config *tls.Config) {
	defer conn.Close()
	defer deadlineOnDone(ctx, conn)()
	defer l.countUnread(conn.(*net.TCPConn))
	verbose.Log("syslog connection", "listener", conn.LocalAddr(), "tls", config != nil)
	if config != nil {
		secure := tls.Server(conn, config)
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), handshakeTimeout)
		defer cancel()
		conn = secure
		if secure.HandshakeContext(limited) != nil {
			verbose.Log("syslog handshake failed", "listener", conn.LocalAddr())
			l.run.Count(countNoTLS, 1)
			return
		}
	}
	p := *l.fresh
	defer l.add(&p.tally)
	source := &blockReader{r: conn, live: true, allowance: &allowance{total: &l.unfinished}}
	defer source.allowance.release(nil)
	for block, err := source.next(&p, nil); len(block) > 0 && err == nil; block, err = source.next(&p, block) {
		l.take(&p, block)
	}
	p.lines[tooLong] += source.dropped
	l.run.Count(countCut, source.cut)
}

// countUnread counts a connection whose data is still in the kernel when it is closed.
func (l *listener) countUnread(conn *net.TCPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		if platform.HasUnread(fd) {
			l.run.Count(countUnread, 1)
		}
	})
}

// take parses records that have just arrived. A record without a time gets the time of arrival.
func (l *listener) take(p *parser, block []byte) {
	p.now = l.run.Now.Add(time.Since(l.began))
	p.undated = p.now.Unix()
	p.readBlock(block, l.emit)
}

func (l *listener) add(t *tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sum.add(t)
}
