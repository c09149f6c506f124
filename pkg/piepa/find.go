package piepa

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// located is what this host and the cluster know of an isolation.
type located struct {
	*Journal // nil if there is none
	bench    *Bench
	path     string // of its file, if it came from one or has a damaged one
	worker   Worker // as the file names it

	lease  *ClusterCopy // what the cluster holds
	shared *Journal     // the journal in the lease

	unlocked bool // the journal came from a file, and the cluster has answered that it holds no lease
}

// superseded reports whether the cluster holds a later isolation.
func (f *located) superseded() bool { return f.lease != nil && f.lease.ID != f.ID }

// find looks for the journal in the named file, else in the state directory, else in the cluster.
func (s *Controller) find(ctx context.Context, file string) (*located, error) {
	f := &located{path: file}
	if file == "" {
		f.path = s.Path()
	}
	var fileErr, err error
	f.Journal, fileErr = ReadJournal(f.path)
	if file != "" && f.Journal == nil {
		return nil, errors.Join(fileErr, fault.Errorf("%s holds no journal", file).
			WithHint("Name a copy of %s from the state directory of the apply", FileName))
	}
	if f.Journal == nil {
		return s.findShared(ctx, f, fileErr)
	}
	// A file from another host names that host's endpoints, so a config that has some goes first.
	configured := slices.ContainsFunc(s.Options.Parts()[:2], func(p Part) bool { return p.Set })
	f.bench, err = s.openFor(f.Journal, file == "" || !configured)
	if err != nil {
		return nil, err
	}
	verbose.Log("journal found", "isolation", f.ID, "phase", f.Phase, "in", f.path)
	f.worker = f.Worker
	f.lease, f.shared, err = f.bench.shared(ctx) // a cluster that fails must not hold up the routes
	f.unlocked = f.bench.Lock != nil && f.lease == nil && err == nil
	// Another host's restore has dropped from the cluster's copy what is back or abandoned.
	if f.shared != nil && f.shared.ID == f.ID && f.shared.Phase == PhaseRestoring {
		left := map[string]bool{}
		for _, item := range items(slices.Concat(f.shared.Pods, f.shared.Routes)) {
			left[item] = true
		}
		done := func(c Change) bool { return !left[c.Item] }
		f.Phase, f.Pods, f.Routes = PhaseRestoring, slices.DeleteFunc(f.Pods, done), slices.DeleteFunc(f.Routes, done)
	}
	return f, nil
}

func (s *Controller) findShared(ctx context.Context, f *located, fileErr error) (_ *located, err error) {
	f.bench, err = s.Open(s.Options, s.Prefixes, false)
	if err != nil {
		return nil, errors.Join(fileErr, err)
	}
	f.lease, f.shared, err = f.bench.shared(ctx)
	if f.shared == nil {
		if fileErr != nil && err == nil {
			err = fault.Errorf("no cluster has a copy").
				WithHint("Put the bench back by hand, from the items in `pure audit list`, and remove the file")
		}
		return f, errors.Join(fileErr, err)
	}
	if fileErr == nil {
		f.path = ""
	}
	f.Journal = f.shared
	verbose.Log("journal found", "isolation", f.ID, "phase", f.Phase, "in", "cluster")
	// The prefixes are checked, so that somebody who can edit the Lease cannot have other networks announced.
	for _, p := range f.Prefixes {
		if len(f.Routes) > 0 && !(Query{Prefixes: f.bench.Prefixes}).Inside(p) {
			return nil, fault.Errorf("the cluster's copy of the journal covers %v, which is not in persona_prefixes here", p).
				WithHint("Use the config of the apply")
		}
	}
	f.bench, err = s.openFor(f.Journal, false)
	if err == nil {
		f.Local.Bench = f.bench.Options
	}
	return f, err
}

// liveWorker returns the live process that is working on the isolation, if there is one. A process on
// another host is judged by whether its heartbeat changes, since its clock may differ from ours.
func (f *located) liveWorker(ctx context.Context, busy bool, ours Worker) (w Worker, live bool) {
	if busy {
		return f.worker, true
	}
	if f.shared == nil || f.superseded() {
		return w, false
	}
	w = f.shared.Worker
	// A live worker on our own state directory would hold its lock, and busy would be set.
	if w == (Worker{}) || w.Host == ours.Host && w.State == ours.State {
		return w, false
	}
	silent, _ := Poll(ctx, min(f.lease.HeartbeatTimeout, maxHeartbeatTimeout), func() ([]Finding, error) {
		c, err := f.bench.Lock.Read(ctx)
		if err != nil || c != nil && c.Heartbeat == f.lease.Heartbeat {
			return []Finding{{}}, err
		}
		return nil, nil
	})
	return w, len(silent) == 0
}

// stopTime is how long a run may take to stop its load, once it has seen the request to stop.
const stopTime = 15 * time.Second

// acquire returns the isolation once no other process is working on it, or nil if there is none. Stopping
// a live apply or run needs the isolation's id in the request.
func (s *Controller) acquire(ctx context.Context, r Request) (*Isolation, *located, error) {
	var deadline time.Time
	for id := r.ID; ; time.Sleep(100 * time.Millisecond) {
		lock, lockErr := s.lock() // a state directory that cannot be used must not stop a restore
		i := &Isolation{controller: s, lock: lock}
		f, err := s.find(ctx, r.File)
		if err != nil || f.Journal == nil || id != "" && f.ID != id {
			i.Close()
			if err == nil && f.Journal != nil && deadline.IsZero() {
				err = &fault.Refusal{
					Gate:    "isolation",
					Figures: fmt.Sprintf("the bench is held by %v, not by %s", f.Journal, id),
					Hint:    "See `pure piepa status`",
				}
			} else if err == nil && errors.Is(lockErr, errBusy) && deadline.IsZero() {
				err = refuseHeld(errBusy.Error())
			}
			return nil, nil, err
		}
		id, i.Journal, i.bench, i.path = f.ID, f.Journal, f.bench, f.path
		var ours Worker
		// Without the journal's own file, another machine may have our host name and path by chance.
		if lock != nil && sameFile(f.path, s.Path()) {
			ours = s.worker(commandRestore)
		}
		w, live := f.liveWorker(ctx, errors.Is(lockErr, errBusy), ours)
		if !live {
			return i, f, nil
		}
		if deadline.IsZero() {
			if err := i.requestStop(ctx, w, r.ID != ""); err != nil {
				i.Close()
				return nil, nil, err
			}
			deadline = time.Now().Add(maxHeartbeatTimeout/2 + stopTime)
		}
		// A worker that has not begun to restore by now is suspended, and its guard has ended its load.
		if late := time.Since(deadline); late > 0 && (w.Command != commandRestore || late > 4*f.bench.Wait) {
			return i, f, nil
		}
		i.Close()
	}
}

// requestStop asks a live worker to stop and restore the bench.
func (i *Isolation) requestStop(ctx context.Context, w Worker, byID bool) error {
	if w.Command != commandRestore {
		if !byID {
			return &fault.Refusal{
				Gate: "isolation", Figures: fmt.Sprintf("%v is using the bench", w),
				Hint: "Wait for it to end. To stop its test and restore now: pure piepa restore " + i.ID,
			}
		}
		i.Phase = PhaseRestoring
		if i.path != "" && i.lock == nil {
			_ = i.write(i.path) // the worker reads both the file and the cluster's copy
		}
		_ = i.update(ctx, func(c *ClusterCopy) error {
			c.StopRequested = true
			return nil
		})
	}
	i.controller.Warnf("waiting for %v to give the bench back", w)
	return nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
