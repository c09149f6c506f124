package piepa

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"pure.example/pure/pkg/fault"
)

// stopTime is how long a run may take to stop its load, once it has seen the request to stop.
const stopTime = 15 * time.Second

// acquire returns the isolation once no other process is working on it, or nil if there is none. Stopping
// a live apply or run needs the isolation's id in the request.
func (c *Controller) acquire(ctx context.Context, r Request) (*Isolation, *located, error) {
	var deadline time.Time
	for id := r.ID; ; time.Sleep(100 * time.Millisecond) {
		lock, lockErr := c.lock() // a state directory that cannot be used must not stop a restore
		i := &Isolation{controller: c, lock: lock}
		f, err := c.find(ctx, r.File)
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
		if lock != nil && sameFile(f.path, c.Path()) {
			ours = c.worker(commandRestore)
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
	live, _ = pollUntil(ctx, min(f.lease.HeartbeatTimeout, maxHeartbeatTimeout), func() (bool, error) {
		now, err := f.bench.Lock.Read(ctx)
		return err == nil && (now == nil || now.Heartbeat != f.lease.Heartbeat), err
	})
	return w, live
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
