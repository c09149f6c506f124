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
	Abandon []string // items, or their beginnings up to a slash
}

// Restore puts the bench back, and returns the journal that it found, if any. Nothing cancels it.
func (s *Controller) Restore(ctx context.Context, r Request) (*Journal, error) {
	ctx = context.WithoutCancel(ctx)
	i, f, err := s.seize(ctx, r)
	if code := fault.ExitCode(err); code == fault.ExitFailed || code == fault.ExitUsage {
		return nil, fault.Unrestoredf("cannot tell what there is to restore: %w", err).
			WithHint("Mend that, and run `pure piepa restore` again")
	} else if i == nil {
		return nil, err
	}
	defer i.Close()
	if f.superseded() {
		return i.Journal, errors.Join(i.forget(), taken(fmt.Sprintf("isolation %s had ended, and now isolation %s holds the bench", i.ID, f.held.ID)))
	}
	for _, name := range r.Abandon {
		if !slices.ContainsFunc(items(slices.Concat(i.Pods, i.Routes)), within(name)) {
			return i.Journal, fault.Usagef("the journal has no item %q\n`pure piepa status` lists them", name)
		}
	}
	if stuck := i.disarm(); len(stuck) > 0 && r.ID == "" {
		return i.Journal, &fault.Refusal{
			Gate: "isolation", Figures: "the plan cannot be disarmed from here, so a test could start on a live bench:" + Lines(stuck),
			Hint: "Restore where it was armed. Or see that no test runs or will start, and: pure piepa restore " + i.ID,
		}
	}
	return i.Journal, i.restore(ctx, r.Abandon)
}

func within(name string) func(item string) bool {
	return func(item string) bool { return item == name || strings.HasPrefix(item, name+"/") }
}

// Restore undoes this process's own isolation, and no other. Nothing cancels it.
func (i *Isolation) Restore(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	// Somebody may have restored it while this process was suspended.
	if j, err := ReadJournal(i.path); err == nil && (j == nil || j.ID != i.ID) {
		if c, _, err := i.bench.shared(ctx); j != nil || i.bench.Vault != nil && err == nil && c == nil {
			i.path = ""
			return i.forget()
		}
	}
	i.disarm()
	return i.restore(ctx, nil)
}

// forget drops an isolation that somebody else has ended.
func (i *Isolation) forget() error {
	i.disarm()
	if i.path == "" {
		return nil
	}
	return removeJournal(i.path)
}

// note audits a transition of a restore, which no failure of the store may stop.
func (i *Isolation) note(e Event) {
	if err := i.audit(e); err != nil {
		i.site.Warnf("warning: the audit trail is incomplete: %v", err)
	}
}

// keep saves the journal of a restore, which is safe to repeat from an older one.
func (i *Isolation) keep(ctx context.Context) {
	if err := i.save(ctx); err != nil {
		i.site.Warnf("warning: %v", err)
	}
}

// disarm removes armed.json from every folder, and returns those where it may still be in force.
func (i *Isolation) disarm() (stuck []Finding) {
	var done []string
	i.Armed = slices.DeleteFunc(i.Armed, func(a Armed) bool {
		err := i.site.Disarm(a.Dir, i.ID, i.Host != hostname())
		if err == nil {
			done = append(done, a.Dir)
		} else if i.site.Now().Before(a.Expires) {
			stuck = append(stuck, Finding{a.Dir, err.Error()})
			return false
		}
		return true
	})
	if len(done) > 0 {
		i.note(Event{Name: EventDisarmed, Items: done})
	}
	return stuck
}

func (i *Isolation) restore(ctx context.Context, abandon []string) error {
	begin := Event{Name: EventRestoring}
	for _, a := range i.Armed {
		begin.Flags = []string{FlagStillArmed}
		i.site.Warnf("warning: the plan in %s on %s stays armed until %v; remove its armed.json", a.Dir, i.Host, a.Expires)
	}
	i.Phase, i.Worker, i.Armed = PhaseRestoring, i.site.worker(commandRestore), nil
	err := i.save(ctx)
	if errors.Is(err, ErrLost) && len(i.Pods)+len(i.Routes) > 0 {
		// The lock is taken again, so that no apply records a half-restored bench as the original.
		if err = i.claim(ctx); errors.Is(err, ErrTaken) {
			i.site.Warnf("isolation %s had ended, and another one holds the bench now", i.ID)
			return i.forget()
		}
	}
	if err != nil && !errors.Is(err, ErrLost) {
		i.site.Warnf("warning: %v", err)
	}
	i.beat()
	i.note(begin)

	i.abandon(abandon)
	var left []Finding
	for _, st := range i.bench.steps(i.Journal) {
		left = append(left, i.giveBack(ctx, st)...)
	}
	if len(left) == 0 {
		left = i.release(ctx)
	}
	if len(left) == 0 {
		i.note(Event{Name: EventRestored})
		return nil
	}
	i.Worker = Worker{}
	i.keep(ctx)
	err = fault.Unrestoredf("the bench is not fully restored; this is left:%s", Lines(left)).
		WithHint("Mend that and run `pure piepa restore` again. For what can never come back, add --abandon ITEM")
	i.note(Event{Name: EventRestored, Items: items(slices.Concat(i.Pods, i.Routes)), Err: err})
	return err
}

// abandon drops items from the journal, but only once the audit trail has them.
func (i *Isolation) abandon(names []string) {
	named := func(item string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return within(name)(item) })
	}
	chosen := slices.DeleteFunc(items(slices.Concat(i.Pods, i.Routes)), func(item string) bool { return !named(item) })
	if len(chosen) == 0 {
		return
	}
	if err := i.audit(Event{Name: EventAbandoned, Items: chosen, Flags: []string{"abandoned"}}); err != nil {
		i.site.Warnf("nothing is abandoned without an audit entry: %v", err)
		return
	}
	for _, st := range i.bench.steps(i.Journal) {
		*st.changes = slices.DeleteFunc(*st.changes, func(c Change) bool { return named(c.Item) })
	}
}

// giveBack restores one layer, and keeps in the journal only what is not back.
func (i *Isolation) giveBack(ctx context.Context, st step) []Finding {
	if len(*st.changes) == 0 {
		return nil
	}
	if st.layer == nil {
		return All(*st.changes, errUnconfigured(st.name))
	}
	left := st.layer.Undo(ctx, *st.changes)
	isLeft := map[string]bool{}
	for _, f := range left {
		isLeft[f.Item] = true
	}
	back := slices.DeleteFunc(items(*st.changes), func(item string) bool { return isLeft[item] })
	if len(back) > 0 {
		*st.changes = slices.DeleteFunc(*st.changes, func(c Change) bool { return !isLeft[c.Item] })
		i.keep(ctx)
		i.note(Event{Name: "piepa-" + st.name + "-restored", Items: back})
	}
	return left
}

// release frees the bench. The file goes last, since it leads to the cluster.
func (i *Isolation) release(ctx context.Context) []Finding {
	var err error
	if i.bench.Vault != nil {
		err = i.bench.Vault.Delete(ctx, i.ID)
	}
	if err == nil && i.path != "" {
		if err = removeJournal(i.path); err != nil && !sameFile(i.path, i.site.Path()) {
			i.site.Warnf("warning: %v", err) // another user's file, which locks nothing here
			return nil
		}
	}
	if err != nil {
		return []Finding{{"journal", err.Error()}}
	}
	return nil
}
