package piepa

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/verbose"
)

// Isolation is a journal that this process works on. Close it after use.
type Isolation struct {
	*Journal
	controller *Controller
	bench      *Bench
	path       string   // of the journal's file; empty if only the cluster has it
	lock       *os.File // nil if the state directory could not be locked

	mu            sync.Mutex // guards writes to the cluster's copy
	stopHeartbeat func()
	stopRequested atomic.Bool // read from the cluster's copy at each heartbeat
}

// Close releases the isolation to other processes, and leaves the bench as it is.
func (i *Isolation) Close() {
	if i.stopHeartbeat != nil {
		i.stopHeartbeat()
	}
	if i.lock != nil {
		_ = i.lock.Close()
	}
}

// lockCluster creates the cluster's copy of the journal.
func (i *Isolation) lockCluster(ctx context.Context) error {
	if i.bench.Lock == nil {
		return nil
	}
	text, err := i.shared()
	if err != nil {
		return err
	}
	return i.bench.Lock.Create(context.WithoutCancel(ctx),
		ClusterCopy{ID: i.ID, Journal: text, HeartbeatTimeout: i.bench.heartbeatTimeout()})
}

// save writes the journal to its file and to the cluster. After a request to stop, only a restore may
// save.
func (i *Isolation) save(ctx context.Context) error {
	var err error
	if i.path != "" {
		if i.Phase != PhaseRestoring && i.stopRequestedHere() {
			return errStopRequested
		}
		err = i.write(i.path)
	}
	text, encodeErr := i.shared()
	if encodeErr != nil {
		return encodeErr
	}
	return errors.Join(err, i.update(context.WithoutCancel(ctx), func(c *ClusterCopy) error {
		if c.StopRequested && i.Phase != PhaseRestoring {
			return errStopRequested
		}
		c.Journal, c.HeartbeatTimeout = text, i.bench.heartbeatTimeout()
		return nil
	}))
}

func (i *Isolation) update(ctx context.Context, edit func(*ClusterCopy) error) error {
	if i.bench.Lock == nil {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.bench.Lock.Update(ctx, i.ID, edit)
}

// stopRequestedHere reports whether a restore on this host has marked the journal's file.
func (i *Isolation) stopRequestedHere() bool {
	j, _ := ReadJournal(i.path)
	return j != nil && j.ID == i.ID && j.Phase == PhaseRestoring
}

// startHeartbeat shows other hosts that this process is alive, until Close.
func (i *Isolation) startHeartbeat() {
	if i.bench.Lock == nil || i.stopHeartbeat != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	i.stopHeartbeat = cancel
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(i.bench.heartbeatTimeout() / 5):
				_ = i.update(ctx, func(c *ClusterCopy) error { // Check reports a cluster that fails
					i.stopRequested.Store(c.StopRequested)
					return nil
				})
			}
		}
	}()
}

func (i *Isolation) audit(e Event) error {
	verbose.Log("bench transition", "isolation", i.ID, "event", e.Name, "items", len(e.Items))
	return i.controller.Audit(i.Journal, e)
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

// Leave records that no process is working on the isolation, which stays in force.
func (i *Isolation) Leave(ctx context.Context) error {
	i.Worker = Worker{}
	return i.save(ctx)
}

// auditOrWarn audits a transition of a restore. A store that fails must not stop the restore.
func (i *Isolation) auditOrWarn(e Event) {
	if err := i.audit(e); err != nil {
		i.controller.Warnf("warning: the audit trail is incomplete: %v", err)
	}
}
