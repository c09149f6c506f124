package fetch

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

const (
	perHost      = 2   // connections to a host, open or in use
	maxIdleHosts = 128 // hosts that keep their connections while nothing visits them
	maxIdle      = 15 * time.Second
	// A kept connection goes on showing the decrypt mode that it began in. So a host's mode is proven by new ones
	// first, and none is used for longer than maxProofAge. A firewall that passes some connections undecrypted does
	// so on any host, so the run as a whole makes more.
	proofsPerHost = 3
	proofsPerRun  = 24
	maxProofAge   = 30 * time.Second
	// maxTimeouts is how often in a row a host may time out, or ask for a pause, before its
	// other URLs fail without a try. Without it one host could cost a timeout for each URL.
	maxTimeouts = 3
	// A slow response may belong to one URL, so it takes more of them.
	maxStalls  = 12
	retryDelay = 200 * time.Millisecond // after a host's first failure
)

// hosts limits the connections to each host, and observes the pauses that it asks for.
type hosts struct {
	mu     sync.Mutex
	byName map[string]*host
	unused list.List        // of the hosts with no users, the longest unused first
	pauses map[string]pause // apart from byName, so that none is forgotten

	proving int  // the connections that were opened to prove a mode
	mixed   bool // a host has shown two modes, so none is proven
}

type host struct {
	name   string
	slots  chan struct{}
	users  int
	unused *list.Element
	idle   []*conn
	quic   map[uint16]func() (*record.HTTP3, error) // by port

	proving int         // the connections that were opened to prove the mode
	mode    record.Mode // of all its connections

	silent       int
	silentOrigin string
	silentPhase  string
	stalls       int
	failed       time.Time // when it first did
}

type pause struct {
	until time.Time
	times int
}

func newHosts() *hosts { return &hosts{byName: map[string]*host{}, pauses: map[string]pause{}} }

// enter waits for one of the host's slots.
func (s *hosts) enter(ctx context.Context, name string) (*host, error) {
	s.mu.Lock()
	h := s.byName[name]
	if h == nil {
		h = &host{name: name, slots: make(chan struct{}, perHost)}
		s.byName[name] = h
	} else if h.users == 0 {
		s.unused.Remove(h.unused)
	}
	h.users++
	s.mu.Unlock()
	select {
	case h.slots <- struct{}{}:
		return h, nil
	case <-ctx.Done():
		s.drop(h)
		return nil, context.Cause(ctx)
	}
}

func (s *hosts) leave(h *host) {
	<-h.slots
	s.drop(h)
}

func (s *hosts) drop(h *host) {
	var evicted []*conn
	s.mu.Lock()
	h.users--
	if h.users == 0 {
		h.unused = s.unused.PushBack(h)
	}
	if s.unused.Len() > maxIdleHosts {
		oldest, _ := s.unused.Remove(s.unused.Front()).(*host)
		delete(s.byName, oldest.name)
		evicted = oldest.idle
	}
	s.mu.Unlock()
	for _, c := range evicted {
		c.close()
	}
}

// take returns a kept connection to origin, or nil after making room for a new one.
// With prove, it gives none until the host's decrypt mode has been proven.
func (s *hosts) take(h *host, origin string, prove bool) *conn {
	s.mu.Lock()
	i := slices.IndexFunc(h.idle, func(c *conn) bool { return c.origin == origin })
	if prove && !s.proven(h) {
		i, h.proving, s.proving = -1, h.proving+1, s.proving+1
	}
	if i < 0 && len(h.idle)+len(h.slots) <= perHost || len(h.idle) == 0 {
		s.mu.Unlock()
		return nil
	}
	c := h.idle[max(i, 0)]
	h.idle = slices.DeleteFunc(h.idle, func(other *conn) bool { return other == c })
	s.mu.Unlock()
	if i < 0 || time.Since(c.idle) > maxIdle || prove && time.Since(c.opened) > maxProofAge {
		c.close()
		return nil
	}
	return c
}

// proven reports whether the host's decrypt mode is known well enough. The caller holds the lock.
func (s *hosts) proven(h *host) bool {
	return h.proving >= proofsPerHost && s.proving >= proofsPerRun && !s.mixed
}

// noteMode takes in the decrypt mode of a new connection.
func (s *hosts) noteMode(h *host, mode record.Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h.mode = probe.Combine(cmp.Or(h.mode, mode), mode)
	s.mixed = s.mixed || h.mode == record.ModeMixed
}

// untilRetry returns the wait before a failed URL is asked for again. A host gets it once,
// not for each of its URLs.
func (s *hosts) untilRetry(name string) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.byName[name]
	if h == nil {
		return retryDelay
	}
	if h.failed.IsZero() {
		h.failed = time.Now()
	}
	return retryDelay - time.Since(h.failed)
}

// warm reports whether the next visit to the host will find a kept connection.
func (s *hosts) warm(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.byName[name]
	return h != nil && len(h.idle) > 0 && (h.proving == 0 || s.proven(h))
}

func (s *hosts) keep(h *host, c *conn) {
	c.idle = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	h.idle = append(h.idle, c)
}

func (s *hosts) close() {
	var idle []*conn
	s.mu.Lock()
	for _, h := range s.byName {
		idle, h.idle = append(idle, h.idle...), nil
	}
	s.mu.Unlock()
	for _, c := range idle {
		c.close()
	}
}

var errPaused = fail(record.KindRateLimited, record.PhaseWait,
	"not tried, as the host asked for a pause with Retry-After")

// wait waits out a pause of at most limit. It fails where the host is not to be asked.
func (s *hosts) wait(ctx context.Context, h *host, origin string, limit time.Duration) error {
	for {
		s.mu.Lock()
		p, phase := s.pauses[h.name], h.silentPhase
		silent := (h.silent >= maxTimeouts || h.stalls >= maxStalls) && h.silentOrigin == origin
		s.mu.Unlock()
		left := time.Until(p.until)
		switch {
		case silent:
			return fail(record.KindTimeout, phase, "not tried, as the host has timed out again and again")
		case left <= 0:
			return nil
		case left > limit || p.times > maxTimeouts:
			return errPaused
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// pause notes that a host has asked to be left alone.
func (s *hosts) pause(name string, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pauses[name]
	if until := time.Now().Add(wait); until.After(p.until) {
		p.until = until
	}
	s.pauses[name] = pause{p.until, p.times + 1}
}

func (s *hosts) paused(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.pauses[name].until)
}

// note remembers how a request ended.
func (s *hosts) note(h *host, origin string, failure *netpath.Error, wait time.Duration, paused bool) {
	if paused {
		s.pause(h.name, wait)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p, known := s.pauses[h.name]; known && !paused && time.Now().After(p.until) {
		delete(s.pauses, h.name)
	}
	if h.silentOrigin != origin {
		h.silent, h.stalls, h.silentOrigin = 0, 0, origin
	}
	switch {
	case failure == nil || failure.Kind != record.KindTimeout || failure.Phase == record.PhaseDNS:
		h.silent, h.stalls = 0, 0
	case failure.Phase == record.PhaseResponse || failure.Phase == record.PhaseBody:
		h.silent, h.stalls, h.silentPhase = 0, h.stalls+1, failure.Phase
	default:
		h.silent, h.silentPhase = h.silent+1, failure.Phase
	}
}

// retryAfter returns the pause that a response asks for.
func retryAfter(status int, h http.Header, now time.Time) (time.Duration, bool) {
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(value)
	return at.Sub(now), err == nil
}
