package piepa

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Router is a back end for one router.
type Router interface {
	// Read returns the router's state, as far as it bears on the persona prefixes.
	Read(ctx context.Context, q Query) (*View, error)
	// Withdraw removes sources, in their order.
	Withdraw(ctx context.Context, sources []Source) error
	// Announce puts sources back, in their order, and goes on past one that fails.
	Announce(ctx context.Context, sources []Source) error
}

// Query says what Read must find out.
type Query struct {
	Prefixes    []netip.Prefix
	Witness     bool // only Held is wanted
	IgnorePeers []string
}

// Inside reports whether p is a persona prefix or a part of one.
func (q Query) Inside(p netip.Prefix) bool {
	return slices.ContainsFunc(q.Prefixes,
		func(persona netip.Prefix) bool { return persona.Overlaps(p) && p.Bits() >= persona.Bits() })
}

// View is a router's state.
type View struct {
	ID      string         // its BGP identifier
	Sources []Source       // inside the persona prefixes, in the order of withdrawal
	Peers   []Peer         // except those that are shut down or ignored
	Held    []netip.Prefix // the routes in its own table
	// Async is set for a router that may apply a change after its caller has died. A restore must then
	// announce even the sources that still look present.
	Async bool
}

// Source is something on a router that makes it announce a prefix.
type Source struct {
	Key       string         `json:"key"` // unique on the router
	Prefix    netip.Prefix   `json:"prefix"`
	Aggregate bool           `json:"aggregate,omitzero"`
	Data      jsontext.Value `json:"data"` // all that Announce needs; equal bytes mean an equal route
}

// Peer is one peering.
type Peer struct {
	Name string
	Up   bool
	Sent []netip.Prefix // at least those that overlap a persona prefix
}

// AggregatesLast orders sources for withdrawal: an aggregate that went first would release the
// routes that it hides.
func AggregatesLast(sources []Source) {
	slices.SortStableFunc(sources, func(a, b Source) int {
		rank := func(s Source) int {
			if s.Aggregate {
				return 200 - s.Prefix.Bits()
			}
			return 0
		}
		return rank(a) - rank(b)
	})
}

// SendBisecting sends sources to a router that fails a whole batch for one bad source. It splits a failed
// batch in two, so that all good sources get through, and gives up on a router that refuses everything.
func SendBisecting(sources []Source, send func([]Source) error) (first error) {
	const maxInARow = 24 // enough to isolate two bad sources among thousands
	failures := 0
	for queue := [][]Source{sources}; len(queue) > 0 && failures < maxInARow; {
		some := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		err := send(some)
		failures++
		switch {
		case err == nil:
			failures = 0
		case errors.Is(err, context.DeadlineExceeded):
			return err
		case len(some) > 1 && failures < maxInARow:
			queue = append(queue, some[len(some)/2:], some[:len(some)/2])
		case first == nil:
			first = err
		}
	}
	return first
}
