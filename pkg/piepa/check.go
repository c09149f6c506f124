package piepa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
)

// Broken is an isolation that no longer holds.
type Broken struct{ Findings []Finding }

func (b *Broken) Error() string { return "the isolation is broken:" + Lines(b.Findings) }

// verify compares both layers with a journal. What one shows counts even if the other fails.
func (b *Bench) verify(ctx context.Context, j *Journal) ([]Finding, error) {
	steps := b.steps(j)
	found, errs := make([][]Finding, len(steps)), make([]error, len(steps))
	var group sync.WaitGroup
	for n, st := range steps {
		if st.layer != nil {
			group.Go(func() { found[n], errs[n] = st.layer.Verify(ctx, *st.changes) })
		} else if len(*st.changes) > 0 {
			errs[n] = errUnconfigured(st.name)
		}
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

func errUnconfigured(layer string) error {
	return fmt.Errorf("the config here does not say how to reach the %s", layer)
}

// inspect returns all that is wrong with an isolation, and why it could not see more.
func (b *Bench) inspect(ctx context.Context, j *Journal, names bool) ([]Finding, error) {
	findings, err := b.verify(ctx, j)
	if b.Vault != nil {
		switch c, readErr := b.Vault.Read(ctx); {
		case readErr != nil:
			err = cmp.Or(err, readErr)
		case c == nil || c.ID != j.ID:
			findings = append(findings, Finding{"journal", ErrLost.Error()})
		case c.Recalled:
			findings = append(findings, Finding{"journal", errRecalled.Error()})
		}
	}
	if names {
		verdicts, namesErr := b.Names.Check(ctx, j.Local.Hosts)
		if findings = append(findings, verdicts.Collisions...); len(verdicts.Collisions) == 0 && namesErr != nil {
			err = errors.Join(err, errors.New(namesErr.Error())) // no longer a refusal
		}
	}
	return findings, err
}

// Check proves that the isolation holds; with names, at the resolvers too. Its error has exit 5,
// and wraps a Broken unless the bench could not be read.
func (i *Isolation) Check(ctx context.Context, names bool) error {
	findings, err := i.bench.inspect(ctx, i.Journal, names)
	if i.recalledHere() {
		findings = append(findings, Finding{"journal", errRecalled.Error()})
	}
	return verdict(slices.Compact(findings), err)
}

func verdict(findings []Finding, err error) error {
	switch {
	case len(findings) > 0:
		return fault.Unexpectedf("%w", &Broken{findings})
	case err != nil:
		return fault.Unexpectedf("the isolation cannot be proven: %w", err)
	}
	return nil
}

// namesEvery is how many rechecks pass between two at the resolvers, which are other people's.
const namesEvery = 60

// Watch checks the isolation until ctx ends, and returns early if it breaks or goes unproven for too long.
func (i *Isolation) Watch(ctx context.Context) error {
	watch, stop := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	every := func(interval time.Duration, look func()) {
		group.Go(func() {
			for {
				select {
				case <-watch.Done():
					return
				case <-time.After(interval):
					look()
				}
			}
		})
	}
	var failure struct {
		sync.Mutex
		error
	}
	// A timer, since a check that hangs proves no more than one that fails.
	allowed := i.bench.Recheck + i.bench.patience()
	unproven := time.AfterFunc(allowed, func() {
		failure.Lock()
		defer failure.Unlock()
		stop(cmp.Or(failure.error, verdict(nil, fmt.Errorf("no check has ended for %v", allowed))))
	})
	defer unproven.Stop()
	every(i.bench.Recheck, func() {
		err := i.Check(watch, false)
		if _, broken := errors.AsType[*Broken](err); broken {
			stop(err)
		} else if err == nil {
			unproven.Reset(allowed)
		}
		failure.Lock()
		defer failure.Unlock()
		failure.error = err
	})
	every(i.bench.silence()/5, func() { // a restore waits only so long, whatever the recheck
		if i.recalled.Load() || i.recalledHere() {
			stop(verdict([]Finding{{"journal", errRecalled.Error()}}, nil))
		}
	})
	every(namesEvery*i.bench.Recheck, func() {
		if verdicts, _ := i.bench.Names.Check(watch, i.Local.Hosts); len(verdicts.Collisions) > 0 {
			stop(verdict(verdicts.Collisions, nil))
		}
	})
	group.Wait()
	if err := context.Cause(watch); fault.ExitCode(err) == fault.ExitUnexpected && !errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return nil
}

// NoteBroken records in the audit trail that the isolation did not hold.
func (i *Isolation) NoteBroken(err error) {
	e := Event{Name: EventBroken, Err: err}
	if broken, ok := errors.AsType[*Broken](err); ok {
		for _, f := range broken.Findings {
			e.Items = append(e.Items, f.Item)
		}
	}
	i.note(e)
}

// Status is a journal beside the live bench.
type Status struct {
	*Journal // nil if the bench is not isolated
	Findings []Finding
	Unread   error // why a part of the bench could not be compared
}

// Status compares the journal with the live bench. It changes nothing.
func (s *Controller) Status(ctx context.Context, file string) (*Status, error) {
	f, err := s.find(ctx, file)
	if err != nil || f.Journal == nil {
		return &Status{}, err
	}
	status := &Status{Journal: f.Journal}
	status.Findings, status.Unread = f.bench.inspect(ctx, f.Journal, true)
	return status, nil
}

// Verdict returns nil for a bench that is in service, or wholly isolated.
func (s *Status) Verdict() error {
	switch {
	case s.Journal == nil:
		return nil
	case s.Phase == PhaseRestoring:
		return fault.Unrestoredf("a restore has begun and not finished").WithHint("Run `pure piepa restore`")
	case s.Phase != PhaseIsolated:
		return fault.Unexpectedf("an apply has begun and not finished").
			WithHint("If it has ended, run `pure piepa restore`")
	}
	return verdict(s.Findings, s.Unread)
}
