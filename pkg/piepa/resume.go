package piepa

import (
	"context"
	"errors"
	"os"
)

// Resume returns the isolation that this state directory made, after checking that it still holds.
func (c *Controller) Resume(ctx context.Context) (*Isolation, error) {
	var lock *os.File
	// The apply before this command in a pipeline may still hold the lock for a moment.
	locked, err := pollUntil(ctx, c.Options.heartbeatTimeout(), func() (_ bool, err error) {
		lock, err = c.lock()
		if errors.Is(err, errBusy) {
			return false, nil
		}
		return err == nil, err
	})
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, refuseHeld(errBusy.Error())
	}
	i := &Isolation{controller: c, path: c.Path(), lock: lock}
	i.Journal, err = ReadJournal(i.path)
	if err == nil && (i.Journal == nil || i.Phase != PhaseIsolated) {
		err = refuseHeld("the isolation has ended")
	}
	if err == nil {
		i.bench, err = c.openFor(i.Journal, true)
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
