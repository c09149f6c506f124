package cost

import (
	"slices"
	"sync"

	"pure.example/pure/pkg/record"
)

// site is the URLs of one site that are timed.
type site struct {
	picked []pick // the busiest first
	hits   int64  // of all its URLs that could be timed

	visiting sync.Mutex // one URL at a time, so that a host's first visit is known
	paused   bool       // it has asked to be left alone
}

type pick struct {
	key   string
	hits  int64
	begun bool
}

// mayTime reports whether a record is one to time. A sign-in page or a 404 costs what any other answer does.
func mayTime(r *record.Record) bool {
	s := r.Skip
	return s == nil || s.By == record.StagePVI && (s.Reason == record.ReasonLogin || s.Reason == record.ReasonStatus)
}

// add keeps r if it is among the limit busiest URLs of the site.
func (s *site) add(r *record.Record, limit int) {
	if slices.ContainsFunc(s.picked, func(p pick) bool { return p.key == r.Key }) {
		return
	}
	hits := max(r.Hits, 1)
	s.hits += hits
	place := slices.IndexFunc(s.picked, func(p pick) bool { return p.hits < hits })
	if place < 0 {
		place = len(s.picked)
	}
	s.picked = slices.Insert(s.picked, place, pick{key: r.Key, hits: hits})
	s.picked = s.picked[:min(len(s.picked), limit)]
}

// begin returns the weight of a URL, or 0 if it is not to be timed, or not again. The URLs that are timed
// share the hits of the whole site.
func (s *site) begin(r *record.Record) float64 {
	i := slices.IndexFunc(s.picked, func(p pick) bool { return p.key == r.Key })
	if i < 0 || s.picked[i].begun {
		return 0
	}
	s.picked[i].begun = true
	var picked int64
	for _, p := range s.picked {
		picked += p.hits
	}
	return float64(s.picked[i].hits) * float64(s.hits) / float64(picked)
}
