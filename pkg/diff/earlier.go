package diff

import (
	"hash/maphash"
	"math"
	"strings"
	"unique"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// earlierRun holds what is compared of each URL. Names are kept as hashes, and what URLs share is kept once.
type earlierRun struct {
	seed   maphash.Seed
	urls   map[uint64]*earlier // by the hash of the key
	shapes map[string]*shape
	name   []byte // of the shape in hand
}

// earlier is a URL's result in the earlier run.
type earlier struct {
	*shape
	deltaMS float64 // NaN if it was not measured
	weight  int64
	hosts   *[]uint64 // the hashes of the hosts that shape.modes stand for; nil if all are the URL's own
	place   int32     // in that run, from 1
	worse   bool      // it has a regression
	met     bool      // the new run has tested it

	skipped unique.Handle[string] // or else why not, if the new run says so
}

// onlyNew stands for every URL that only the new run has.
var onlyNew = &earlier{met: true}

// shape is the part of a result that many URLs have alike.
type shape struct {
	outcome           record.Outcome
	expected          bool
	modes             []record.Mode
	failures, checked []string
	findings          []record.Finding // their ids and causes
}

func newEarlierRun() *earlierRun {
	return &earlierRun{seed: maphash.MakeSeed(), urls: map[uint64]*earlier{}, shapes: map[string]*shape{}}
}

func (run *earlierRun) hash(name string) uint64 { return maphash.String(run.seed, name) }

func (run *earlierRun) get(key string) *earlier { return run.urls[run.hash(key)] }

func (run *earlierRun) add(r *record.Record) *earlier {
	p := r.PVP
	e := &earlier{place: int32(len(run.urls) + 1), deltaMS: math.NaN(), weight: max(r.Hits, 1)}
	if p.DeltaMS != nil {
		e.deltaMS = *p.DeltaMS
	}
	s := &shape{outcome: p.Outcome, expected: p.Expected, checked: p.Checked}
	var hosts []uint64
	for _, seen := range expect.Of(p).Seen {
		hosts, s.modes = append(hosts, run.hash(seen.Host)), append(s.modes, seen.Mode)
		if seen.Host != r.Host {
			e.hosts = &hosts
		}
	}
	for _, f := range check.Findings(r) {
		s.findings = append(s.findings, record.Finding{ID: f.ID, Cause: f.Cause})
		if f.Severity == result.SeverityFail {
			s.failures = append(s.failures, f.ID)
		}
	}
	run.name = s.appendName(run.name[:0])
	e.shape = run.shapes[string(run.name)]
	if e.shape == nil {
		e.shape, run.shapes[string(run.name)] = s, s
	}
	run.urls[run.hash(r.Key)] = e
	return e
}

// appendName appends a text that only equal shapes share.
func (s *shape) appendName(name []byte) []byte {
	add := func(kind byte, word string) { name = append(append(append(name, kind), word...), 0) }
	add('o', string(s.outcome))
	if s.expected {
		add('e', "")
	}
	for _, mode := range s.modes {
		add('m', string(mode))
	}
	for _, f := range s.findings {
		add('i', f.ID)
		add('c', f.Cause)
	}
	add('f', strings.Join(s.failures, "\x00"))
	add('k', strings.Join(s.checked, "\x00"))
	return name
}

// modeOf returns the mode that a host had in the visit of e, whose URL has the host own.
func (run *earlierRun) modeOf(e *earlier, own, host string) (mode record.Mode) {
	hash := run.hash(host)
	for i, one := range e.modes {
		if e.hosts == nil && host == own || e.hosts != nil && (*e.hosts)[i] == hash {
			mode = withMode(mode, one)
		}
	}
	return mode
}

// withMode adds one handshake's mode to that of a host's others, which may be empty.
func withMode(all, one record.Mode) record.Mode {
	switch {
	case one == "" || one == record.ModeOffline:
		return all
	case all == "":
		return one
	}
	return probe.Combine(all, one)
}
