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
	"pure.example/pure/pkg/verbose"
)

// Broken is the error of an isolation that no longer holds.
type Broken struct{ Findings []Finding }

func (b *Broken) Error() string { return "the isolation is broken:" + Lines(b.Findings) }

// verify compares both layers with a journal. One layer's findings count even if the other cannot be read.
func (b *Bench) verify(ctx context.Context, j *Journal) ([]Finding, error) {
	layers := b.layers(j)
	found, errs := make([][]Finding, len(layers)), make([]error, len(layers))
	var group sync.WaitGroup
	for n, l := range layers {
		if l.layer != nil {
			group.Go(func() { found[n], errs[n] = l.layer.Verify(ctx, *l.changes) })
		} else if len(*l.changes) > 0 {
			errs[n] = errUnconfigured(l.name)
		}
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

func errUnconfigured(layer string) error {
	return fmt.Errorf("the config here does not say how to reach the %s", layer)
}

// inspect returns what is wrong with an isolation, and an error for the parts that it could not read.
func (b *Bench) inspect(ctx context.Context, j *Journal, withDNS bool) ([]Finding, error) {
	findings, err := b.verify(ctx, j)
	if b.Lock != nil {
		switch c, readErr := b.Lock.Read(ctx); {
		case readErr != nil:
			err = cmp.Or(err, readErr)
		case c == nil || c.ID != j.ID:
			findings = append(findings, Finding{"journal", ErrLost.Error()})
		case c.StopRequested:
			findings = append(findings, Finding{"journal", errStopRequested.Error()})
		}
	}
	if withDNS {
		verdicts, namesErr := b.DNSCheck.Check(ctx, j.Local.Hosts)
		findings = append(findings, verdicts.Collisions...)
		if len(verdicts.Collisions) == 0 && namesErr != nil {
			err = errors.Join(err, errors.New(namesErr.Error())) // unwrapped, to drop the refusal's exit code
		}
	}
	return findings, err
}

// Check verifies that the isolation holds, and with withDNS asks the resolvers too. Its error has exit 5,
// and wraps a Broken unless the bench could not be read.
func (i *Isolation) Check(ctx context.Context, withDNS bool) error {
	findings, err := i.bench.inspect(ctx, i.Journal, withDNS)
	if i.stopRequestedHere() {
		findings = append(findings, Finding{"journal", errStopRequested.Error()})
	}
	verbose.Log("isolation check", "isolation", i.ID, "findings", len(findings), "readable", err == nil)
	return checkError(slices.Compact(findings), err)
}

func checkError(findings []Finding, err error) error {
	switch {
	case len(findings) > 0:
		return fault.Unexpectedf("%w", &Broken{findings}).
			WithHint("Find what changed on the bench, then restore it and isolate it again")
	case err != nil:
		return fault.Unexpectedf("the isolation cannot be proven: %w", err).
			WithHint("Check the way to the cluster, the routers and the resolvers with `pure doctor`")
	}
	return nil
}

// dnsEvery is how many rechecks pass between two DNS checks. Those are rare because the resolvers are
// other people's.
const dnsEvery = 60

// Watch checks the isolation until ctx ends, and returns early if it breaks or goes unproven for too long.
func (i *Isolation) Watch(ctx context.Context) error {
	watch, stop := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	every := func(interval time.Duration, check func()) {
		group.Go(func() {
			for {
				select {
				case <-watch.Done():
					return
				case <-time.After(interval):
					check()
				}
			}
		})
	}
	var failure struct {
		sync.Mutex
		error
	}
	// A timer sets the limit, so that a check which hangs counts like one that fails.
	allowed := i.bench.Recheck + i.bench.maxUnverified()
	unproven := time.AfterFunc(allowed, func() {
		failure.Lock()
		defer failure.Unlock()
		stop(cmp.Or(failure.error, checkError(nil, fmt.Errorf("no check has ended for %v", allowed))))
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
	// A request to stop has its own interval, since a restore waits for less than a long recheck.
	every(i.bench.heartbeatTimeout()/5, func() {
		if i.stopRequested.Load() || i.stopRequestedHere() {
			stop(checkError([]Finding{{"journal", errStopRequested.Error()}}, nil))
		}
	})
	every(dnsEvery*i.bench.Recheck, func() {
		if verdicts, _ := i.bench.DNSCheck.Check(watch, i.Local.Hosts); len(verdicts.Collisions) > 0 {
			stop(checkError(verdicts.Collisions, nil))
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
	i.auditOrWarn(e)
}

// Status is the result of comparing a journal with the live bench.
type Status struct {
	*Journal // nil if the bench is not isolated
	Findings []Finding
	Unread   error // why a part of the bench could not be compared
}

// Status compares the journal with the live bench. It changes nothing.
func (s *Controller) Status(ctx context.Context, file string) (*Status, error) {
	f, err := s.find(ctx, file)
	if err != nil {
		return nil, err
	}
	if f.Journal == nil {
		if j := s.unended(); j != nil {
			return nil, errNoJournal(j)
		}
		return &Status{}, nil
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
	return checkError(s.Findings, s.Unread)
}
