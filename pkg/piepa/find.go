package piepa

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"pure.example/pure/pkg/fault"
)

// found is what this host and the cluster know of an isolation.
type found struct {
	*Journal // nil if there is none
	bench    *Bench
	path     string // of its file, if it came from one or has a damaged one
	worker   Worker // the one that the file names

	held   *Copy    // what the cluster holds
	shared *Journal // the journal in that
}

// superseded reports whether the cluster has gone on to another isolation.
func (f *found) superseded() bool { return f.held != nil && f.held.ID != f.ID }

// find looks for the journal in the named file, else in the state directory, else in the cluster.
func (s *Controller) find(ctx context.Context, file string) (*found, error) {
	f := &found{path: file}
	if file == "" {
		f.path = s.Path()
	}
	var damage, err error
	if f.Journal, damage = ReadJournal(f.path); file != "" && f.Journal == nil {
		return nil, errors.Join(damage, fault.Errorf("%s holds no journal", file).
			WithHint("Name a copy of %s from the state directory of the apply", FileName))
	}
	if f.Journal == nil {
		return s.findShared(ctx, f, damage)
	}
	// A file from another host names that host's endpoints, so a config that has some goes first.
	configured := slices.ContainsFunc(s.Options.Parts()[:2], func(p Part) bool { return p.Set })
	if f.bench, err = s.openFor(f.Journal, file == "" || !configured); err != nil {
		return nil, err
	}
	f.worker = f.Worker
	f.held, f.shared, _ = f.bench.shared(ctx) // a cluster that fails must not hold up the routes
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

func (s *Controller) findShared(ctx context.Context, f *found, damage error) (_ *found, err error) {
	if f.bench, err = s.Open(s.Options, s.Prefixes, false); err != nil {
		return nil, errors.Join(damage, err)
	}
	if f.held, f.shared, err = f.bench.shared(ctx); f.shared == nil {
		if damage != nil && err == nil {
			err = errors.New("No cluster has a copy. Put the bench back by hand, from the items in `pure audit list`, and remove the file")
		}
		return f, errors.Join(damage, err)
	}
	if damage == nil {
		f.path = ""
	}
	f.Journal = f.shared
	// Whoever can write a lease must not get other networks announced.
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

// working returns the live process that is at work on the isolation, if there is one. Another
// host's is known by its beats, since its clock may differ from ours.
func (f *found) working(ctx context.Context, busy bool, ours Worker) (w Worker, live bool) {
	if busy {
		return f.worker, true
	}
	if f.shared == nil || f.superseded() {
		return w, false
	}
	if w = f.shared.Worker; w == (Worker{}) || w.Host == ours.Host && w.State == ours.State { // that one would hold the lock
		return w, false
	}
	silent, _ := Settle(ctx, min(f.held.Patience, mostSilence), func() ([]Finding, error) {
		c, err := f.bench.Vault.Read(ctx)
		if err != nil || c != nil && c.Beat == f.held.Beat {
			return []Finding{{}}, err
		}
		return nil, nil
	})
	return w, len(silent) == 0
}

// stopTime is what a recalled run may take to stop its load, beyond noticing the recall.
const stopTime = 15 * time.Second

// seize returns the isolation once no other process is at work on it, or nil if there is none.
// Only one who knows its id may take it from a live apply or run.
func (s *Controller) seize(ctx context.Context, r Request) (*Isolation, *found, error) {
	var deadline time.Time
	for id := r.ID; ; time.Sleep(100 * time.Millisecond) {
		lock, lockErr := s.lock() // a state directory that cannot be used must not stop a restore
		i := &Isolation{site: s, lock: lock}
		f, err := s.find(ctx, r.File)
		if err != nil || f.Journal == nil || id != "" && f.ID != id {
			i.Close()
			if err == nil && f.Journal != nil && deadline.IsZero() {
				err = &fault.Refusal{Gate: "isolation", Figures: fmt.Sprintf("the bench is held by %v, not by %s", f.Journal, id), Hint: "See `pure piepa status`"}
			} else if err == nil && errors.Is(lockErr, errBusy) && deadline.IsZero() {
				err = taken(errBusy.Error())
			}
			return nil, nil, err
		}
		id, i.Journal, i.bench, i.path = f.ID, f.Journal, f.bench, f.path
		var ours Worker
		if lock != nil && sameFile(f.path, s.Path()) { // else a name and a path may be alike by chance
			ours = s.worker(commandRestore)
		}
		w, live := f.working(ctx, errors.Is(lockErr, errBusy), ours)
		if !live {
			return i, f, nil
		}
		if deadline.IsZero() {
			if err := i.recall(ctx, w, r.ID != ""); err != nil {
				i.Close()
				return nil, nil, err
			}
			deadline = time.Now().Add(mostSilence/2 + stopTime)
		}
		// A worker that has not begun to restore by now is suspended, and its guard has ended its load.
		if late := time.Since(deadline); late > 0 && (w.Command != commandRestore || late > 4*f.bench.Wait) {
			return i, f, nil
		}
		i.Close()
	}
}

// recall asks a live worker to give the bench back.
func (i *Isolation) recall(ctx context.Context, w Worker, byID bool) error {
	if w.Command != commandRestore {
		if !byID {
			return &fault.Refusal{
				Gate: "isolation", Figures: fmt.Sprintf("%v is using the bench", w),
				Hint: "Wait for it to end. To stop its test and restore now: pure piepa restore " + i.ID,
			}
		}
		if i.Phase = PhaseRestoring; i.path != "" && i.lock == nil {
			_ = i.write(i.path) // either way of telling it will do
		}
		_ = i.update(ctx, func(c *Copy) error {
			c.Recalled = true
			return nil
		})
	}
	i.site.Warnf("waiting for %v to give the bench back", w)
	return nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
