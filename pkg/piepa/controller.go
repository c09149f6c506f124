package piepa

import (
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/verbose"
)

// Controller applies, inspects and restores isolations, and keeps their journal in a state directory.
type Controller struct {
	Dir      string // the state directory
	Options  Options
	Prefixes []netip.Prefix
	Now      func() time.Time

	// Open returns a bench. SameRouters is false where the options may lead to other routers than the
	// journal's.
	Open func(o Options, prefixes []netip.Prefix, sameRouters bool) (*Bench, error)
	// Audit records a transition.
	Audit func(j *Journal, e Event) error
	// Unended returns the newest isolation of the audit trail, with its ID, Scope and TestID, if that has no end.
	Unended func() (*Journal, error)
	// Disarm removes an isolation's armed.json from a folder. Elsewhere is set if another host wrote it.
	Disarm func(dir, id string, elsewhere bool) error
	// Warnf prints a warning, even with --quiet.
	Warnf func(format string, args ...any)
}

// Event is a transition of the bench.
type Event struct {
	Name  string
	Items []string
	Flags []string
	Err   error
}

// The transitions. Each layer also has "piepa-LAYER-isolated" and "piepa-LAYER-restored".
const (
	EventLocked    = "piepa-locked"
	EventIsolated  = "piepa-isolated"
	EventArmed     = "piepa-armed"
	EventBroken    = "piepa-broken"
	EventRestoring = "piepa-restoring"
	EventDisarmed  = "piepa-disarmed"
	EventAbandoned = "piepa-abandoned"
	EventRestored  = "piepa-restored" // with exit 4 where something is left
	EventDropped   = "piepa-dropped"  // it had ended elsewhere, or was abandoned whole
)

// Path returns the name of the journal's file.
func (s *Controller) Path() string { return filepath.Join(s.Dir, FileName) }

var errBusy = errors.New("another pure is at work on the bench")

// CheckPlatform reports why no bench can be isolated from this system.
func CheckPlatform() error {
	if platform.CanIsolate {
		return nil
	}
	return fault.Usagef("isolation does not work on Windows").
		WithHint("Run this command on Linux, or use --mode lab where there is nothing to isolate")
}

// lock locks the state directory, or fails with errBusy.
func (s *Controller) lock() (*os.File, error) {
	if err := CheckPlatform(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := platform.TryLockDir(s.Dir)
	if errors.Is(err, platform.ErrLocked) {
		return nil, errBusy
	}
	return dir, err
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

func hostname() string {
	name, _ := os.Hostname()
	return name
}

func (s *Controller) worker(command string) Worker {
	dir, _ := filepath.Abs(s.Dir)
	return Worker{command, hostname(), os.Getpid(), dir}
}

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

func items(changes []Change) []string {
	names := make([]string, len(changes))
	for n, c := range changes {
		names[n] = c.Item
	}
	return names
}
