package piepa

import (
	"crypto/rand"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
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
func (c *Controller) Path() string { return filepath.Join(c.Dir, FileName) }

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
func (c *Controller) lock() (*os.File, error) {
	if err := CheckPlatform(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := platform.TryLockDir(c.Dir)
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

func (c *Controller) worker(command string) Worker {
	dir, _ := filepath.Abs(c.Dir)
	return Worker{command, hostname(), os.Getpid(), dir}
}

// openFor opens the bench of a journal: with the journal's own endpoints if own is set, else with the
// config's.
func (c *Controller) openFor(j *Journal, own bool) (*Bench, error) {
	o := c.Options
	if own {
		o = j.Local.Bench
		o.Timeout, o.Wait, o.Recheck = c.Options.Timeout, c.Options.Wait, c.Options.Recheck
	}
	return c.Open(o, j.Prefixes, own)
}
