package piepa

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Controller is this machine's side of an isolation.
type Controller struct {
	Dir      string // the state directory
	Options  Options
	Prefixes []netip.Prefix
	Now      func() time.Time

	// Open returns a bench. Known is false where the options may lead to other routers than those
	// that a journal means.
	Open func(o Options, prefixes []netip.Prefix, known bool) (*Bench, error)
	// Audit records a transition.
	Audit func(j *Journal, e Event) error
	// Disarm removes an isolation's armed.json from a folder. Elsewhere is set if another host wrote it.
	Disarm func(dir, id string, elsewhere bool) error
	// Warnf tells the user something, even one who asked for quiet.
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
)

// Path returns the name of the journal's file.
func (s *Controller) Path() string { return filepath.Join(s.Dir, FileName) }

var errBusy = errors.New("another pure is at work on the bench")

// lock takes the state directory. Locking the folder itself needs no room on the disk, and the
// lock goes with the process.
func (s *Controller) lock() (*os.File, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(s.Dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return dir, nil
	}
	_ = dir.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errBusy
	}
	return nil, fmt.Errorf("cannot lock %s: %w", s.Dir, err)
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
	site  *Controller
	bench *Bench
	path  string   // of the journal's file; empty if only the cluster has it
	lock  *os.File // nil if it could not be had

	mu        sync.Mutex // over writes to the vault
	stopBeats func()
	recalled  atomic.Bool // as the last beat found the cluster's copy
}

// Close lets others at the isolation, and leaves the bench as it is.
func (i *Isolation) Close() {
	if i.stopBeats != nil {
		i.stopBeats()
	}
	if i.lock != nil {
		_ = i.lock.Close()
	}
}

// claim creates the cluster's copy.
func (i *Isolation) claim(ctx context.Context) error {
	if i.bench.Vault == nil {
		return nil
	}
	text, err := i.shared()
	if err != nil {
		return err
	}
	return i.bench.Vault.Create(context.WithoutCancel(ctx), Copy{ID: i.ID, Journal: text, Patience: i.bench.silence()})
}

// save makes the journal durable in both places. Only a restore may go on after a recall.
func (i *Isolation) save(ctx context.Context) error {
	var err error
	if i.path != "" {
		if i.Phase != PhaseRestoring && i.recalledHere() {
			return errRecalled
		}
		err = i.write(i.path)
	}
	text, encodeErr := i.shared()
	if encodeErr != nil {
		return encodeErr
	}
	return errors.Join(err, i.update(context.WithoutCancel(ctx), func(c *Copy) error {
		if c.Recalled && i.Phase != PhaseRestoring {
			return errRecalled
		}
		c.Journal, c.Patience = text, i.bench.silence()
		return nil
	}))
}

func (i *Isolation) update(ctx context.Context, edit func(*Copy) error) error {
	if i.bench.Vault == nil {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.bench.Vault.Update(ctx, i.ID, edit)
}

// recalledHere reports whether a restore on this host has marked the journal's file.
func (i *Isolation) recalledHere() bool {
	j, _ := ReadJournal(i.path)
	return j != nil && j.ID == i.ID && j.Phase == PhaseRestoring
}

// beat shows other hosts that this process lives, until Close.
func (i *Isolation) beat() {
	if i.bench.Vault == nil || i.stopBeats != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	i.stopBeats = cancel
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(i.bench.silence() / 5):
				_ = i.update(ctx, func(c *Copy) error { // Check reports a cluster that fails
					i.recalled.Store(c.Recalled)
					return nil
				})
			}
		}
	}()
}

func (i *Isolation) audit(e Event) error { return i.site.Audit(i.Journal, e) }

func items(changes []Change) []string {
	names := make([]string, len(changes))
	for n, c := range changes {
		names[n] = c.Item
	}
	return names
}
