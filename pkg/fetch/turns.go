package fetch

import (
	"context"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

const (
	leastTurn  = 25 * time.Millisecond
	maxAddedMS = 500 // a longer delay is a wait, and no work
)

// Turns starts timed visits one at a time, so that none waits for a processor that another keeps busy.
// A visit's turn ends with it, or once it can only be waiting for the network. A nil Turns holds nothing back.
type Turns struct {
	turn chan struct{}

	mu      sync.Mutex
	addedMS map[bool]float64 // what the firewall has added lately, to cold and to warm visits
}

// NewTurns returns turns that are long until the firewall has proved to be quick.
func NewTurns() *Turns {
	return &Turns{turn: make(chan struct{}, 1), addedMS: map[bool]float64{true: maxAddedMS, false: maxAddedMS}}
}

// Alone waits for a turn that lasts until release is called.
func (t *Turns) Alone(ctx context.Context) (release func(), err error) {
	select {
	case t.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-t.turn }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// take waits for a turn. The firewall's work on a visit is at most what it adds, and gets twice that.
func (t *Turns) take(ctx context.Context, firewall, cold bool) (release func(), err error) {
	if t == nil {
		return func() {}, nil
	}
	end, err := t.Alone(ctx)
	if err != nil {
		return nil, err
	}
	length := leastTurn
	if firewall {
		t.mu.Lock()
		length += time.Duration(2 * t.addedMS[cold] * float64(time.Millisecond))
		t.mu.Unlock()
	}
	timer := time.AfterFunc(length, end)
	return func() {
		timer.Stop()
		end()
	}, nil
}

func (t *Turns) noteAdded(cold bool, added float64) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addedMS[cold] += (min(max(added, 0), maxAddedMS) - t.addedMS[cold]) / 4
}

// SiteRate spaces the requests to each site, those that redirects lead to included. A nil SiteRate does not.
type SiteRate struct {
	gap time.Duration

	mu        sync.Mutex
	next      map[string]time.Time // by site
	redirects map[string][]string  // by a record's key: the site of each hop after the first
}

// NewSiteRate allows each site so many requests a second.
func NewSiteRate(perSecond float64) *SiteRate {
	return &SiteRate{
		gap:  time.Duration(float64(time.Second) / perSecond),
		next: map[string]time.Time{}, redirects: map[string][]string{},
	}
}

// Wait returns when a visit to r may start.
func (s *SiteRate) Wait(ctx context.Context, r *record.Record) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	start, sites := time.Now(), slices.Concat([]string{r.Site}, s.redirects[r.Key])
	for _, site := range sites {
		if s.next[site].After(start) {
			start = s.next[site]
		}
	}
	for _, site := range sites {
		s.next[site] = start
	}
	for _, site := range sites {
		s.next[site] = s.next[site].Add(s.gap)
	}
	s.mu.Unlock()
	select {
	case <-time.After(time.Until(start)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// noteVisit takes in where a visit led, and when it began, which a wait for its turn may have put off.
func (s *SiteRate) noteVisit(r *record.Record, hops []record.Hop, began time.Time) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if next := began.Add(s.gap); next.After(s.next[r.Site]) {
		s.next[r.Site] = next
	}
	delete(s.redirects, r.Key)
	for _, hop := range hops[min(1, len(hops)):] {
		s.redirects[r.Key] = append(s.redirects[r.Key], normalize.Site(hop.Host))
	}
}
