package fetch

import (
	"slices"
	"syscall"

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
// machine could not make one. Such a URL is untested. f may be nil.
func OwnPathFailed(f *record.Failure) bool {
	switch {
	case f == nil:
		return false
	case f.Phase == netpath.PhaseDNS:
		return f.Kind == netpath.KindResolver || f.Kind == netpath.KindTimeout
	case f.Kind == netpath.KindNetwork:
		return slices.Contains(localErrors, f.Detail)
	}
	return f.Phase == netpath.PhaseProxy && (f.Kind == netpath.KindRefused || f.Kind == netpath.KindNoRoute)
}
