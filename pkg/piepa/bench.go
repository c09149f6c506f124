package piepa

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"
)

// Bench holds the clients for the parts of a bench. A part that is absent is nil.
type Bench struct {
	Options  // with the cluster's context filled in
	Prefixes []netip.Prefix
	Pods     Layer
	Routes   Layer
	Lock     ClusterLock
	DNSCheck *DNSCheck
}

// ClusterLock keeps a copy of the journal in the cluster, where every host can see it. The bench is locked
// for as long as the copy exists. The copy never expires, since apply exits while the isolation goes on.
type ClusterLock interface {
	// CheckPermissions finds out whether all the calls below would be allowed.
	CheckPermissions(context.Context) error
	// Create fails with ErrTaken if there is a copy.
	Create(context.Context, ClusterCopy) error
	// Read returns nil if there is no copy.
	Read(context.Context) (*ClusterCopy, error)
	// Update edits the copy of one isolation, and fails with ErrLost if that is gone.
	Update(ctx context.Context, id string, edit func(*ClusterCopy) error) error
	// Delete removes the copy of one isolation, if it is there.
	Delete(ctx context.Context, id string) error
}

// ClusterCopy is the journal as a ClusterLock holds it.
type ClusterCopy struct {
	ID               string
	Journal          []byte
	Heartbeat        string        // changes on each write, and so shows that the journal's worker is alive
	HeartbeatTimeout time.Duration // the longest time between two heartbeats
	StopRequested    bool          // a restore has asked the worker to stop and restore the bench
}

// The errors of a ClusterLock.
var (
	ErrTaken = errors.New("another isolation holds the bench")
	ErrLost  = errors.New("the cluster's copy of the journal is gone")
)

// errStopRequested stops an apply or a run when somebody wants to restore its bench.
var errStopRequested = errors.New("somebody has asked to restore the bench")

// journaledLayer is a layer with its changes in a journal.
type journaledLayer struct {
	name    string
	layer   Layer
	changes *[]Change
}

// layers returns the layers in the order of both apply and restore: personas must be serving
// before their routes draw traffic again.
func (b *Bench) layers(j *Journal) []journaledLayer {
	return []journaledLayer{{"pods", b.Pods, &j.Pods}, {"routes", b.Routes, &j.Routes}}
}

// shared returns the cluster's copy and the journal in it, or nil for both.
func (b *Bench) shared(ctx context.Context) (*ClusterCopy, *Journal, error) {
	if b.Lock == nil {
		return nil, nil, nil
	}
	c, err := b.Lock.Read(ctx)
	if c == nil || err != nil {
		return nil, nil, err
	}
	j, err := decode(c.Journal)
	if err != nil {
		return c, nil, fmt.Errorf("the cluster's copy of the journal: %w", err)
	}
	j.Local = Local{}
	return c, j, nil
}
