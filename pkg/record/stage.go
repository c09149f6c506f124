package record

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// Stage turns one stream into another, and tells what it did through run.
// It must not change a record after yielding it. An error in its output ends the command with nothing written.
type Stage func(ctx context.Context, in Stream, run *Run) Stream

// Run is one run of a stage: what the stage is told, and what it reports.
// Its methods are safe for concurrent use.
type Run struct {
	Scope string
	Now   time.Time // when the run began; gates and records take their dates from it

	mu      sync.Mutex
	counts  map[string]int64
	flags   []string
	notes   []string
	inputs  []Input
	verdict error
}

// Input names something that a stage read, for the audit trail.
type Input struct {
	Name   string `json:"name"`
	Size   int64  `json:"size,omitzero"`
	Digest string `json:"digest,omitzero"` // bulk logs and captures have none
}

// AddInput notes an input for the audit entry.
func (r *Run) AddInput(in Input) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inputs = append(r.inputs, in)
}

// CountSkipped and a reason name the count of records that a stage leaves out of its output.
const CountSkipped = "skipped "

// Count adds n to a figure of the closing summary and the audit entry.
func (r *Run) Count(name string, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int64{}
	}
	r.counts[name] += n
}

// Flag leaves an audit flag, which the trail carries on to the plan.
func (r *Run) Flag(flag string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, found := slices.BinarySearch(r.flags, flag); !found {
		r.flags = slices.Insert(r.flags, i, flag)
	}
}

// Notef adds a line to the closing summary. The same line is added once.
func (r *Run) Notef(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// Conclude makes the command end with err after its records are stored and written,
// as pvp does on exits 3 and 5. The first call wins.
func (r *Run) Conclude(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.verdict == nil {
		r.verdict = err
	}
}

// Report is what a stage has said through its Run.
type Report struct {
	Counts  map[string]int64
	Flags   []string // sorted
	Notes   []string
	Inputs  []Input
	Verdict error
}

// Report returns a copy of what has been said so far.
func (r *Run) Report() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int64{}
	maps.Copy(counts, r.counts)
	return Report{counts, append([]string{}, r.flags...), slices.Clone(r.notes), slices.Clone(r.inputs), r.verdict}
}
