package piepa

import (
	"errors"
	"os"
	"path/filepath"

	"pure.example/pure/pkg/fault"
)

// wholeItem is the name under which a whole isolation is abandoned.
func wholeItem(id string) string { return "isolation/" + id }

// endMark names an empty file that says that an isolation has ended, until the audit trail says so.
// Unlike an audit entry, it can be made on a full disk.
func (c *Controller) endMark(id string) string {
	return filepath.Join(c.Dir, "piepa-"+filepath.Base(id)+".ended")
}

func (c *Controller) hasEnded(id string) bool {
	_, err := os.Lstat(c.endMark(id))
	return err == nil
}

// markEnded may fail unnoticed: without the mark, a later restore only asks more questions.
func (i *Isolation) markEnded() { _ = os.WriteFile(i.controller.endMark(i.ID), nil, 0o600) }

// auditEnd records the end of the isolation, which makes its mark needless.
func (i *Isolation) auditEnd(name string) {
	if err := i.audit(Event{Name: name}); err != nil {
		i.controller.Warnf("warning: the audit trail is incomplete: %v", err)
		return
	}
	_ = os.Remove(i.controller.endMark(i.ID))
}

// unended returns the isolation that the audit trail shows as still in force, or nil.
func (c *Controller) unended() *Journal {
	j, err := c.Unended()
	if err != nil {
		c.Warnf("warning: the audit trail cannot show whether the last isolation has ended: %v", err)
	}
	if j == nil || c.hasEnded(j.ID) {
		return nil
	}
	return j
}

func errNoJournal(j *Journal) error {
	return fault.Unrestoredf("the audit trail shows that isolation %s never ended, and its journal is gone", j.ID).
		WithHint("Give a copy of the journal with --journal. Or see that the items in `pure audit list --all-scopes` "+
			"are back, and: pure piepa restore --abandon %s", wholeItem(j.ID))
}

// refuseUnlocked stops a restore from a journal that may be stale: its prefixes may since have been retired.
func refuseUnlocked(id string) error {
	return &fault.Refusal{
		Gate:    "isolation",
		Figures: "the cluster has no Lease of isolation " + id + ", so another host may have restored it",
		Hint: "If so, drop the journal here: pure piepa restore --abandon " + wholeItem(id) +
			". If the Lease was deleted by hand: pure piepa restore " + id,
	}
}

// abandonWhole drops an isolation that no Lease holds, and changes nothing on the bench.
func (i *Isolation) abandonWhole() error {
	err := i.audit(Event{Name: EventAbandoned, Items: []string{wholeItem(i.ID)}, Flags: []string{"abandoned"}})
	if err != nil {
		return errors.Join(fault.Unrestoredf("nothing is abandoned without an audit entry"), err)
	}
	i.controller.Warnf("isolation %s is dropped, and the bench was left as it is", i.ID)
	return i.forget()
}

// forget drops an isolation that somebody else has ended.
func (i *Isolation) forget() error {
	i.disarm()
	i.markEnded()
	if i.path != "" {
		if err := removeJournal(i.path); err != nil {
			return err
		}
	}
	i.auditEnd(EventDropped)
	return nil
}
