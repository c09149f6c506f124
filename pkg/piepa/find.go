package piepa

import (
	"context"
	"errors"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// located is what this host and the cluster know of an isolation.
type located struct {
	*Journal // nil if there is none
	bench    *Bench
	path     string // of its file, if it came from one or has a damaged one
	worker   Worker // as the file names it

	lease  *ClusterCopy // what the cluster holds
	shared *Journal     // the journal in the lease

	unlocked bool // the journal came from a file, and the cluster has answered that it holds no lease
}

// superseded reports whether the cluster holds a later isolation.
func (f *located) superseded() bool { return f.lease != nil && f.lease.ID != f.ID }

// find looks for the journal in the named file, else in the state directory, else in the cluster.
func (c *Controller) find(ctx context.Context, file string) (*located, error) {
	f := &located{path: file}
	if file == "" {
		f.path = c.Path()
	}
	var fileErr, err error
	f.Journal, fileErr = ReadJournal(f.path)
	if file != "" && f.Journal == nil {
		return nil, errors.Join(fileErr, fault.Errorf("%s holds no journal", file).
			WithHint("Name a copy of %s from the state directory of the apply", FileName))
	}
	if f.Journal == nil {
		return c.findShared(ctx, f, fileErr)
	}
	// A file from another host names that host's endpoints, so a config that has some goes first.
	configured := slices.ContainsFunc(c.Options.Parts()[:2], func(p Part) bool { return p.Set })
	f.bench, err = c.openFor(f.Journal, file == "" || !configured)
	if err != nil {
		return nil, err
	}
	verbose.Log("journal found", "isolation", f.ID, "phase", f.Phase, "in", f.path)
	f.worker = f.Worker
	f.lease, f.shared, err = f.bench.shared(ctx) // a cluster that fails must not hold up the routes
	f.unlocked = f.bench.Lock != nil && f.lease == nil && err == nil
	// Another host's restore has dropped from the cluster's copy what is back or abandoned.
	if f.shared != nil && f.shared.ID == f.ID && f.shared.Phase == PhaseRestoring {
		left := map[string]bool{}
		for _, item := range items(f.shared.Changes()) {
			left[item] = true
		}
		done := func(change Change) bool { return !left[change.Item] }
		f.Phase, f.Pods, f.Routes = PhaseRestoring, slices.DeleteFunc(f.Pods, done), slices.DeleteFunc(f.Routes, done)
	}
	return f, nil
}

func (c *Controller) findShared(ctx context.Context, f *located, fileErr error) (_ *located, err error) {
	f.bench, err = c.Open(c.Options, c.Prefixes, false)
	if err != nil {
		return nil, errors.Join(fileErr, err)
	}
	f.lease, f.shared, err = f.bench.shared(ctx)
	if f.shared == nil {
		if fileErr != nil && err == nil {
			err = fault.Errorf("no cluster has a copy").
				WithHint("Put the bench back by hand, from the items in `pure audit list`, and remove the file")
		}
		return f, errors.Join(fileErr, err)
	}
	if fileErr == nil {
		f.path = ""
	}
	f.Journal = f.shared
	verbose.Log("journal found", "isolation", f.ID, "phase", f.Phase, "in", "cluster")
	// The prefixes are checked, so that somebody who can edit the Lease cannot have other networks announced.
	for _, p := range f.Prefixes {
		if len(f.Routes) > 0 && !(Query{Prefixes: f.bench.Prefixes}).Inside(p) {
			return nil, fault.Errorf("the cluster's copy of the journal covers %v, which is not in persona_prefixes here", p).
				WithHint("Use the config of the apply")
		}
	}
	f.bench, err = c.openFor(f.Journal, false)
	if err == nil {
		f.Local.Bench = f.bench.Options
	}
	return f, err
}
