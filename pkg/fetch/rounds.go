package fetch

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"pure.example/pure/pkg/record"
)

// Arm is one of the paths that a round compares.
type Arm struct {
	*Client
	Firewall bool // the path leads through the firewall, which must not be made to queue
}

// Round is one visit to a URL on each arm, in random order and on new connections, so that a drift of the
// site or the machine favours no arm.
type Round struct {
	Arms  []Arm // the first is the direct one
	Turns *Turns
	Sites *SiteRate // may be nil
	Cold  bool      // the firewall may not have met the host yet
}

// Visit returns the visits in the order of the arms. It stops once a site asks to be left alone, and
// the visits that were not made are then nil.
func (rd Round) Visit(ctx context.Context, r *record.Record, run *record.Run) ([]*Result, error) {
	visits := make([]*Result, len(rd.Arms))
	for _, i := range rand.Perm(len(rd.Arms)) {
		arm := rd.Arms[i]
		if err := rd.Sites.Wait(ctx, r); err != nil {
			return nil, err
		}
		release, err := rd.Turns.take(ctx, arm.Firewall, rd.Cold)
		if err != nil {
			return nil, err
		}
		began := time.Now()
		visits[i], err = arm.VisitRecord(ctx, r, Request{Depth: DepthFetch, Fresh: true, orderly: true}, run)
		release()
		if err != nil {
			return nil, err
		}
		rd.Sites.noteVisit(r, visits[i].Hops, began)
		if visits[i].AsksForPause() {
			return visits, nil
		}
	}
	for i, arm := range rd.Arms {
		if arm.Firewall && Comparable(visits[0], visits[i]) {
			rd.Turns.noteAdded(rd.Cold, TimesOf(visits[i]).FirstByte-TimesOf(visits[0]).FirstByte)
		}
	}
	return visits, nil
}

// AsksForPause reports whether the site has said that it gets too many requests.
func (res *Result) AsksForPause() bool {
	return res.Status == http.StatusTooManyRequests || res.Failure != nil && res.Failure.Kind == record.KindRateLimited ||
		res.Status == http.StatusServiceUnavailable && res.Header.Get("Retry-After") != ""
}

// Comparable reports whether two visits, which may be nil, got the site's same answer by way of the same hosts.
func Comparable(a, b *Result) bool {
	answered := func(v *Result) bool { return v != nil && v.Failure == nil && !v.ProxyAnswered() && !v.AsksForPause() }
	same := func(x, y record.Hop) bool { return x.Host == y.Host && x.Status == y.Status }
	return answered(a) && answered(b) && slices.EqualFunc(a.Hops, b.Hops, same)
}

// TimesOf returns the times of a visit that did not fail. They leave out our own lookups and logins.
func TimesOf(res *Result) (t record.Times) {
	for i, hop := range res.Hops {
		handshake := hop.Timing.Connect + hop.Timing.TLS
		if i == 0 {
			t.Handshake = round(handshake)
		}
		t.FirstByte = round(t.LastByte + handshake + hop.Timing.FirstByte)
		t.LastByte = round(t.FirstByte + hop.Timing.Body)
	}
	return t
}
