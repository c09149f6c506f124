package piepa

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
)

// Survey is what an apply would do.
type Survey struct {
	Pods, Routes []Change
	Verdicts
}

// DryRun makes every check of an apply, and changes nothing.
func (s *Controller) DryRun(ctx context.Context, b *Bench, hosts []Target) (*Survey, error) {
	if err := s.vacant(ctx, b); err != nil {
		return nil, err
	}
	survey := &Survey{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		survey.Verdicts, err = b.Names.Check(groupCtx, hosts)
		return err
	})
	if b.Vault != nil {
		group.Go(func() error { return b.Vault.Permit(groupCtx) })
	}
	var j Journal
	for _, st := range b.steps(&j) {
		if st.layer == nil {
			continue
		}
		group.Go(func() (err error) {
			if *st.changes, err = st.layer.Survey(groupCtx); err != nil {
				return err
			}
			return st.layer.Permit(groupCtx, *st.changes)
		})
	}
	if err := group.Wait(); err != nil {
		// A bench that somebody has just isolated looks wrong in other ways.
		if taken := s.vacant(ctx, b); fault.ExitCode(taken) == fault.ExitRefused {
			return nil, taken
		}
		return nil, err
	}
	survey.Pods, survey.Routes = j.Pods, j.Routes
	return survey, nil
}

// vacant refuses a bench that has a journal, here or in the cluster.
func (s *Controller) vacant(ctx context.Context, b *Bench) error {
	j, err := ReadJournal(s.Path())
	if err != nil {
		return taken(err.Error())
	}
	if j == nil {
		var c *Copy
		if c, j, err = b.shared(ctx); c != nil && err != nil {
			return taken(err.Error())
		}
	}
	if j != nil {
		return taken("the bench is held by " + j.String())
	}
	return err
}

func taken(figures string) error {
	return &fault.Refusal{
		Gate: "isolation", Figures: figures,
		Hint: "See `pure piepa status`. Wait for that test to end, or run `pure piepa restore`",
	}
}

// Apply isolates the bench. The journal says who asks for it, and command what for. Apply returns
// an isolation whenever it has written a journal; with an error, the caller must restore it.
func (s *Controller) Apply(ctx context.Context, b *Bench, j Journal, command string, hosts []Target) (*Isolation, Verdicts, error) {
	lock, err := s.lock()
	if errors.Is(err, errBusy) {
		return nil, Verdicts{}, taken(err.Error())
	} else if err != nil {
		return nil, Verdicts{}, err
	}
	j.Format, j.ID, j.Phase, j.Began, j.Host = Format, newID(), PhaseApplying, s.Now(), hostname()
	j.Worker, j.Prefixes, j.Local = s.worker(command), b.Prefixes, Local{Bench: b.Options}
	i := &Isolation{Journal: &j, site: s, bench: b, path: s.Path(), lock: lock}

	if _, err = s.DryRun(ctx, b, hosts); err == nil {
		err = i.write(i.path)
	}
	if err != nil {
		i.Close()
		return nil, Verdicts{}, err
	}
	if err = i.claim(ctx); errors.Is(err, ErrTaken) {
		defer i.Close()
		_ = os.Remove(i.path)
		if refusal := s.vacant(ctx, b); fault.ExitCode(refusal) == fault.ExitRefused {
			return nil, Verdicts{}, refusal
		}
		return nil, Verdicts{}, taken(err.Error())
	} else if err != nil {
		return i, Verdicts{}, err
	}
	i.beat()
	verdicts, err := i.isolate(ctx, hosts)
	return i, verdicts, err
}

func (i *Isolation) isolate(ctx context.Context, hosts []Target) (Verdicts, error) {
	if err := i.audit(Event{Name: EventLocked}); err != nil {
		return Verdicts{}, err
	}
	// Surveyed again under the lock, since another isolation may have come and gone. The routes
	// are read before the pods go, which may take some with them.
	var planned Journal
	for _, st := range i.bench.steps(&planned) {
		if st.layer == nil {
			continue
		}
		var err error
		if *st.changes, err = st.layer.Survey(ctx); err != nil {
			return Verdicts{}, err
		}
	}
	for n, st := range i.bench.steps(i.Journal) {
		if err := i.take(ctx, st, *i.bench.steps(&planned)[n].changes); err != nil {
			return Verdicts{}, err
		}
	}
	// Answers may differ now that the personas' own name servers are gone.
	verdicts, err := i.bench.Names.Check(ctx, hosts)
	if err != nil {
		return verdicts, err
	}
	findings, err := i.bench.verify(ctx, i.Journal)
	if err == nil && len(findings) > 0 {
		err = fault.Errorf("the personas came back at once:%s", Lines(findings)).
			WithHint("Find what revives them, and suspend it")
	}
	if err != nil {
		return verdicts, err
	}
	i.Phase, i.Local.Hosts = PhaseIsolated, verdicts.Clear
	if err := i.save(ctx); err != nil {
		return verdicts, err
	}
	return verdicts, i.audit(Event{Name: EventIsolated})
}

// take isolates one layer.
func (i *Isolation) take(ctx context.Context, st step, changes []Change) error {
	if st.layer == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	*st.changes = changes
	if err := i.save(ctx); err != nil {
		*st.changes = nil
		return err
	}
	if err := st.layer.Apply(ctx, changes); err != nil {
		return err
	}
	findings, err := Settle(ctx, i.bench.Wait, func() ([]Finding, error) { return st.layer.Verify(ctx, changes) })
	if err == nil && len(findings) > 0 {
		err = fault.Errorf("the %s are not gone after %v:%s", st.name, i.bench.Wait, Lines(findings)).
			WithHint("Find what holds them, or raise piepa.wait")
	}
	if err != nil {
		return err
	}
	return i.audit(Event{Name: "piepa-" + st.name + "-isolated", Items: items(changes)})
}

// Arm notes a plan's folder in the journal, and then lets write put armed.json there.
func (i *Isolation) Arm(ctx context.Context, a Armed, write func() error) error {
	i.Armed = append(slices.DeleteFunc(i.Armed, func(old Armed) bool { return old.Dir == a.Dir }), a)
	if err := i.save(ctx); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return i.audit(Event{Name: EventArmed, Items: []string{a.Dir}})
}

// Leave notes that nobody is at work on the isolation, which stays.
func (i *Isolation) Leave(ctx context.Context) error {
	i.Worker = Worker{}
	return i.save(ctx)
}

// Resume takes up the isolation that this state directory made, after checking that it still holds.
func (s *Controller) Resume(ctx context.Context) (*Isolation, error) {
	var lock *os.File
	// The apply before us in a pipeline may not quite have ended.
	busy, err := Settle(ctx, s.Options.silence(), func() (_ []Finding, err error) {
		if lock, err = s.lock(); errors.Is(err, errBusy) {
			return []Finding{{}}, nil
		}
		return nil, err
	})
	if err != nil {
		return nil, err
	} else if len(busy) > 0 {
		return nil, taken(errBusy.Error())
	}
	i := &Isolation{site: s, path: s.Path(), lock: lock}
	if i.Journal, err = ReadJournal(i.path); err == nil && (i.Journal == nil || i.Phase != PhaseIsolated) {
		err = taken("the isolation has ended")
	}
	if err == nil {
		i.bench, err = s.openFor(i.Journal, true)
	}
	if err == nil {
		err = i.Check(ctx, true)
	}
	if err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

// openFor returns the bench that a journal means: by the endpoints in it, or else by the config's.
func (s *Controller) openFor(j *Journal, own bool) (*Bench, error) {
	o := s.Options
	if own {
		o = j.Local.Bench
		o.Timeout, o.Wait, o.Recheck = s.Options.Timeout, s.Options.Wait, s.Options.Recheck
	}
	return s.Open(o, j.Prefixes, own)
}
