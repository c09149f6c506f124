package fetch

import (
	"slices"
	"syscall"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

// localErrors are the details of a "network" failure that this machine caused.
var localErrors = []string{
	syscall.EADDRNOTAVAIL.Error(), syscall.EADDRINUSE.Error(), syscall.ENOBUFS.Error(), syscall.ENOMEM.Error(),
	syscall.ENETDOWN.Error(), syscall.ENODEV.Error(), syscall.ENXIO.Error(),
}

// OwnPathFailed reports whether a visit ended on our side, so that it says nothing of the site or
// the firewall: the resolver gave no answer for the name, the proxy took no connection, or this
// machine had no route or could not make one. Such a URL is untested. f may be nil.
func OwnPathFailed(f *record.Failure) bool {
	switch {
	case f == nil:
		return false
	case f.Phase == record.PhaseDNS:
		return f.Kind == record.KindResolver || f.Kind == record.KindTimeout
	case f.Detail == netpath.DetailNoLocalRoute:
		return true
	case f.Kind == record.KindNetwork:
		return slices.Contains(localErrors, f.Detail)
	}
	return f.Phase == record.PhaseProxy && (f.Kind == record.KindRefused || f.Kind == record.KindNoRoute)
}

// manyHosts is how many hosts must be lost before they can outweigh those that were not.
const manyHosts = 10

// PathTally finds a path that fails for most of a run while its parts still pass their checks, as
// a resolver does that has lost its own way out. The zero value is ready.
type PathTally struct {
	lost   map[string]bool // by host
	cause  *record.Failure
	others int
}

// Add takes in a visit.
func (t *PathTally) Add(v *record.Visit) {
	switch f := v.Failure; {
	case OwnPathFailed(f) && len(v.Hops) == 1:
		if t.lost == nil {
			t.lost = map[string]bool{}
		}
		t.lost[v.Hops[0].Host], t.cause = true, f
	case f == nil || f.Phase != record.PhaseGuard:
		t.others++
	}
}

// Err returns the error that ends the run, if the path failed for several hosts and all of them,
// or for many and most.
func (t *PathTally) Err() error {
	lost := len(t.lost)
	if lost < 2 || t.others > 0 && (lost < manyHosts || lost <= t.others) {
		return nil
	}
	part, remedy := "this machine's own path", "Check its link, its routes and the proxy"
	if t.cause.Phase == record.PhaseDNS {
		part, remedy = "the resolver", "Check it, or name another with --resolver HOST:PORT"
	}
	return fault.Errorf("%s failed for %d hosts (%s), which says nothing of the sites", part, lost, t.cause).
		WithHint("%s", remedy)
}
