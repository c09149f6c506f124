package piepa

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
)

const commandRestore = "piepa restore"

// FlagStillArmed marks a restore that went on although a plan could not be disarmed.
const FlagStillArmed = "plan-not-disarmed"

// Request is what the user asks of a restore. All of it is optional.
type Request struct {
	ID      string
	File    string   // a journal
	Abandon []string // items, or prefixes of items that end before a slash
}

// Restore puts the bench back, and returns the journal that it found, if any. Nothing cancels it.
func (c *Controller) Restore(ctx context.Context, r Request) (*Journal, error) {
	ctx = context.WithoutCancel(ctx)
	i, f, err := c.acquire(ctx, r)
	if code := fault.ExitCode(err); code == fault.ExitFailed || code == fault.ExitUsage {
		return nil, fault.Unrestoredf("cannot tell what there is to restore: %w", err).
			WithHint("Fix that, and run `pure piepa restore` again")
	}
	if err != nil {
		return nil, err
	}
	if i == nil {
		return nil, c.restoreWithoutJournal(r)
	}
	defer i.Close()
	if f.superseded() {
		figures := fmt.Sprintf("isolation %s had ended, and now isolation %s holds the bench", i.ID, f.lease.ID)
		return i.Journal, errors.Join(i.forget(), refuseHeld(figures))
	}
	if f.unlocked && len(i.Changes()) > 0 {
		switch {
		case slices.Contains(r.Abandon, wholeItem(i.ID)):
			return nil, i.abandonWhole()
		case c.hasEnded(i.ID): // a restore was killed before it removed a journal that it could not update
			return i.Journal, i.forget()
		case r.ID == "":
			i.disarm() // the bench may be live
			return i.Journal, refuseUnlocked(i.ID)
		}
	}
	for _, name := range r.Abandon {
		if !slices.ContainsFunc(items(i.Changes()), within(name)) {
			return i.Journal, fault.Usagef("the journal has no item %q", name).
				WithHint("`pure piepa status` lists them")
		}
	}
	stuck := i.disarm()
	if len(stuck) > 0 && r.ID == "" {
		return i.Journal, &fault.Refusal{
			Gate:    "isolation",
			Figures: "the plan cannot be disarmed from here, so a test could start on a live bench:" + Lines(stuck),
			Hint:    "Restore where it was armed. Or see that no test runs or will start, and: pure piepa restore " + i.ID,
		}
	}
	return i.Journal, i.restore(ctx, r.Abandon)
}

// restoreWithoutJournal fails if the audit trail knows of an isolation that is still in force.
func (c *Controller) restoreWithoutJournal(r Request) error {
	j := c.unended()
	switch {
	case j == nil:
		return nil
	case slices.Contains(r.Abandon, wholeItem(j.ID)):
		return (&Isolation{Journal: j, controller: c}).abandonWhole()
	}
	return errNoJournal(j)
}

func within(name string) func(item string) bool {
	return func(item string) bool { return item == name || strings.HasPrefix(item, name+"/") }
}

// Restore undoes this process's own isolation, and no other. Nothing cancels it.
func (i *Isolation) Restore(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	// Somebody may have restored it while this process was suspended.
	if j, err := ReadJournal(i.path); err == nil && (j == nil || j.ID != i.ID) {
		if c, _, err := i.bench.shared(ctx); j != nil || i.bench.Lock != nil && err == nil && c == nil {
			i.path = ""
			return i.forget()
		}
	}
	i.disarm()
	return i.restore(ctx, nil)
}

// saveOrWarn saves the journal during a restore. A failure is only a warning, since a restore can be
// repeated from an older journal.
func (i *Isolation) saveOrWarn(ctx context.Context) {
	if err := i.save(ctx); err != nil {
		i.controller.Warnf("warning: %v", err)
	}
}

// disarm removes armed.json from every folder, and returns those where it may still be in force.
func (i *Isolation) disarm() (stuck []Finding) {
	var done []string
	i.Armed = slices.DeleteFunc(i.Armed, func(a Armed) bool {
		err := i.controller.Disarm(a.Dir, i.ID, i.Host != hostname())
		if err == nil {
			done = append(done, a.Dir)
		} else if i.controller.Now().Before(a.Expires) {
			stuck = append(stuck, Finding{a.Dir, err.Error()})
			return false
		}
		return true
	})
	if len(done) > 0 {
		i.auditOrWarn(Event{Name: EventDisarmed, Items: done})
	}
	return stuck
}

func (i *Isolation) restore(ctx context.Context, abandon []string) error {
	begin := Event{Name: EventRestoring}
	for _, a := range i.Armed {
		begin.Flags = []string{FlagStillArmed}
		i.controller.Warnf("warning: the plan in %s on %s stays armed until %v; remove its armed.json",
			a.Dir, i.Host, a.Expires)
	}
	i.Phase, i.Worker, i.Armed = PhaseRestoring, i.controller.worker(commandRestore), nil
	err := i.save(ctx)
	if errors.Is(err, ErrLost) && len(i.Changes()) > 0 {
		// The lock is taken again, so that no apply records a half-restored bench as the original.
		err = i.lockCluster(ctx)
		if errors.Is(err, ErrTaken) {
			i.controller.Warnf("isolation %s had ended, and another one holds the bench now", i.ID)
			return i.forget()
		}
	}
	if err != nil && !errors.Is(err, ErrLost) {
		i.controller.Warnf("warning: %v", err)
	}
	i.startHeartbeat()
	i.auditOrWarn(begin)

	i.abandon(abandon)
	var left []Finding
	for _, l := range i.bench.layers(i.Journal) {
		left = append(left, i.restoreLayer(ctx, l)...)
	}
	if len(left) == 0 {
		i.markEnded()
		left = i.release(ctx)
	}
	if len(left) == 0 {
		i.auditEnd(EventRestored)
		return nil
	}
	i.Worker = Worker{}
	i.saveOrWarn(ctx)
	err = fault.Unrestoredf("the bench is not fully restored; this is left:%s", Lines(left)).
		WithHint("Fix that and run `pure piepa restore` again. For what can never come back, add --abandon ITEM")
	i.auditOrWarn(Event{Name: EventRestored, Items: items(i.Changes()), Err: err})
	return err
}

// abandon drops items from the journal, but only once the audit trail has them.
func (i *Isolation) abandon(names []string) {
	named := func(item string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return within(name)(item) })
	}
	chosen := slices.DeleteFunc(items(i.Changes()), func(item string) bool { return !named(item) })
	if len(chosen) == 0 {
		return
	}
	if err := i.audit(Event{Name: EventAbandoned, Items: chosen, Flags: []string{"abandoned"}}); err != nil {
		i.controller.Warnf("nothing is abandoned without an audit entry: %v", err)
		return
	}
	for _, l := range i.bench.layers(i.Journal) {
		*l.changes = slices.DeleteFunc(*l.changes, func(c Change) bool { return named(c.Item) })
	}
}

// restoreLayer restores one layer, and keeps in the journal only what is not back.
func (i *Isolation) restoreLayer(ctx context.Context, l journaledLayer) []Finding {
	if len(*l.changes) == 0 {
		return nil
	}
	if l.layer == nil {
		return FailAll(*l.changes, errUnconfigured(l.name))
	}
	left := l.layer.Undo(ctx, *l.changes)
	isLeft := itemSet(left)
	back := slices.DeleteFunc(items(*l.changes), func(item string) bool { return isLeft[item] })
	if len(back) > 0 {
		*l.changes = slices.DeleteFunc(*l.changes, func(c Change) bool { return !isLeft[c.Item] })
		i.saveOrWarn(ctx)
		i.auditOrWarn(Event{Name: "piepa-" + l.name + "-restored", Items: back})
	}
	return left
}

// release removes both copies of the journal. The file goes last, since it says how to reach the cluster.
func (i *Isolation) release(ctx context.Context) []Finding {
	var err error
	if i.bench.Lock != nil {
		err = i.bench.Lock.Delete(ctx, i.ID)
	}
	if err == nil && i.path != "" {
		err = removeJournal(i.path)
		if err != nil && !sameFile(i.path, i.controller.Path()) {
			i.controller.Warnf("warning: %v", err) // another user's file, which locks nothing here
			return nil
		}
	}
	if err != nil {
		return []Finding{{"journal", err.Error()}}
	}
	return nil
}
