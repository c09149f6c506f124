package pvp

import (
	"context"
	"sync/atomic"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/stats"
)

const (
	// pairsToAgree is how many pairs must fall on one side of record.SlowMS.
	pairsToAgree = 2
	// After so many confirmed URLs the delay is the firewall's and not our own queueing, and pairs stop taking turns.
	confirmedInTurn = 20
	// After so many failures in a row, this machine is taken to lack the baseline's path.
	maxDirectFailures = 3
)

// confirmer holds what the paired visits of a run share.
type confirmer struct {
	turns                     *fetch.Turns
	confirmed, directFailures atomic.Int64
}

// confirmDelay replaces the delay of p with that of paired visits, and reports whether they could be made.
func (s *stage) confirmDelay(ctx context.Context, r *record.Record, p *record.PVP) (bool, error) {
	c := &s.confirmer
	if s.Direct == nil || r.PVI == nil || r.PVI.Path != s.Direct.Path.String() ||
		c.directFailures.Load() >= maxDirectFailures {
		return false, nil
	}
	direct := s.Direct.WithShortTimeout()
	direct.Harm, direct.Path = s.Client.Harm, direct.Path.WithAddressesOf(s.Client.Path)
	round := fetch.Round{Arms: []fetch.Arm{{Client: direct}, {Client: s.Client, Firewall: true}}}
	if c.confirmed.Load() < confirmedInTurn {
		round.Turns = c.turns
	}
	var delays []float64
	for slow := 0; slow < pairsToAgree && len(delays)-slow < pairsToAgree; {
		visits, err := round.Visit(ctx, r, s.run)
		// A direct path that does not work must not end the run. The firewall's shows again at its next visit.
		if err != nil || visits[0] != nil && visits[0].Failure != nil {
			c.directFailures.Add(1)
			return false, context.Cause(ctx)
		}
		c.directFailures.Store(0)
		if !fetch.Comparable(visits[0], visits[1]) {
			return false, nil
		}
		// A cache or a bypass would make the pair quicker than the visit that it is to confirm.
		if again, _ := Judge(r, visits[1].Visit); again.Cached != p.Cached || again.Decrypt != p.Decrypt && p.Browser == nil {
			return false, nil
		}
		delay := fetch.TimesOf(visits[1]).FirstByte - fetch.TimesOf(visits[0]).FirstByte
		delays = append(delays, delay)
		if delay >= record.SlowMS {
			slow++
		}
	}
	p.DeltaMS, p.Paired = new(stats.Round(stats.Median(delays), 1)), true
	if *p.DeltaMS >= record.SlowMS {
		c.confirmed.Add(1)
	}
	return true, nil
}
