package piepa

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
)

// Survey is what an apply would do.
type Survey struct {
	Pods, Routes []Change
	Verdicts
}

// DryRun makes every check of an apply, and changes nothing.
func (c *Controller) DryRun(ctx context.Context, b *Bench, hosts []Target) (*Survey, error) {
	if err := c.checkFree(ctx, b); err != nil {
		return nil, err
	}
	survey := &Survey{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		survey.Verdicts, err = b.DNSCheck.Check(groupCtx, hosts)
		return err
	})
	if b.Lock != nil {
		group.Go(func() error { return b.Lock.CheckPermissions(groupCtx) })
	}
	var j Journal
	for _, l := range b.layers(&j) {
		if l.layer == nil {
			continue
		}
		group.Go(func() (err error) {
			*l.changes, err = l.layer.Survey(groupCtx)
			if err != nil {
				return err
			}
			return l.layer.CheckPermissions(groupCtx, *l.changes)
		})
	}
	if err := group.Wait(); err != nil {
		// A bench that somebody has just isolated fails the other checks too, so that cause is reported first.
		if refusal := c.checkFree(ctx, b); fault.ExitCode(refusal) == fault.ExitRefused {
			return nil, refusal
		}
		return nil, err
	}
	survey.Pods, survey.Routes = j.Pods, j.Routes
	return survey, nil
}

// checkFree refuses a bench that has a journal, here or in the cluster.
func (c *Controller) checkFree(ctx context.Context, b *Bench) error {
	j, err := ReadJournal(c.Path())
	if err != nil {
		return refuseHeld(err.Error())
	}
	if j == nil {
		var lease *ClusterCopy
		lease, j, err = b.shared(ctx)
		if lease != nil && err != nil {
			return refuseHeld(err.Error())
		}
	}
	if j != nil {
		return refuseHeld("the bench is held by " + j.String())
	}
	return err
}

func refuseHeld(figures string) error {
	return &fault.Refusal{
		Gate: "isolation", Figures: figures,
		Hint: "See `pure piepa status`. Wait for that test to end, or run `pure piepa restore`",
	}
}

// Apply isolates the bench. The caller fills in who asks for it in j, and names its own command. Once a
// journal is written, Apply returns an isolation even with an error, and the caller must restore it.
func (c *Controller) Apply(
	ctx context.Context, b *Bench, j Journal, command string, hosts []Target,
) (*Isolation, Verdicts, error) {
	lock, err := c.lock()
	if errors.Is(err, errBusy) {
		return nil, Verdicts{}, refuseHeld(err.Error())
	}
	if err != nil {
		return nil, Verdicts{}, err
	}
	j.Format, j.ID, j.Phase, j.Began, j.Host = Format, newID(), PhaseApplying, c.Now(), hostname()
	j.Worker, j.Prefixes, j.Local = c.worker(command), b.Prefixes, Local{Bench: b.Options}
	i := &Isolation{Journal: &j, controller: c, bench: b, path: c.Path(), lock: lock}

	_, err = c.DryRun(ctx, b, hosts)
	if err == nil {
		err = i.write(i.path)
	}
	if err != nil {
		i.Close()
		return nil, Verdicts{}, err
	}
	err = i.lockCluster(ctx)
	if errors.Is(err, ErrTaken) {
		defer i.Close()
		_ = os.Remove(i.path)
		if refusal := c.checkFree(ctx, b); fault.ExitCode(refusal) == fault.ExitRefused {
			return nil, Verdicts{}, refusal
		}
		return nil, Verdicts{}, refuseHeld(err.Error())
	}
	if err != nil {
		return i, Verdicts{}, err
	}
	i.startHeartbeat()
	verdicts, err := i.isolate(ctx, hosts)
	return i, verdicts, err
}

func (i *Isolation) isolate(ctx context.Context, hosts []Target) (Verdicts, error) {
	if err := i.audit(Event{Name: EventLocked}); err != nil {
		return Verdicts{}, err
	}
	// The layers are surveyed again under the lock, since another isolation may have come and gone. Both are
	// read before either is changed, since a pod that ends may withdraw routes of its own.
	var planned Journal
	for _, l := range i.bench.layers(&planned) {
		if l.layer == nil {
			continue
		}
		var err error
		*l.changes, err = l.layer.Survey(ctx)
		if err != nil {
			return Verdicts{}, err
		}
	}
	for n, l := range i.bench.layers(i.Journal) {
		if err := i.isolateLayer(ctx, l, *i.bench.layers(&planned)[n].changes); err != nil {
			return Verdicts{}, err
		}
	}
	// Answers may differ now that the personas' own name servers are gone.
	verdicts, err := i.bench.DNSCheck.Check(ctx, hosts)
	if err != nil {
		return verdicts, err
	}
	findings, err := i.bench.verify(ctx, i.Journal)
	if err == nil && len(findings) > 0 {
		err = fault.Errorf("the personas came back at once:%s", Lines(findings)).
			WithHint("Find what starts them again, and suspend it")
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

// isolateLayer writes one layer's changes to the journal, makes them, and waits until they show.
func (i *Isolation) isolateLayer(ctx context.Context, l journaledLayer, changes []Change) error {
	if l.layer == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	*l.changes = changes
	if err := i.save(ctx); err != nil {
		*l.changes = nil
		return err
	}
	if err := l.layer.Apply(ctx, changes); err != nil {
		return err
	}
	findings, err := Poll(ctx, i.bench.Wait, func() ([]Finding, error) { return l.layer.Verify(ctx, changes) })
	if err == nil && len(findings) > 0 {
		err = fault.Errorf("the %s are not gone after %v:%s", l.name, i.bench.Wait, Lines(findings)).
			WithHint("Find what holds them, or raise piepa.wait")
	}
	if err != nil {
		return err
	}
	return i.audit(Event{Name: "piepa-" + l.name + "-isolated", Items: items(changes)})
}
