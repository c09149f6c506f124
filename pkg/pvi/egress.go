package pvi

import (
	"net/http"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// maxSilentHosts is how many hosts, with not one that answers, are more likely our fault than theirs.
const maxSilentHosts = 5

// egressTally finds a run whose path led nowhere, so that its verdicts say nothing of the sites.
type egressTally struct {
	own      fetch.PathTally
	answered bool
	silent   map[string]bool // by host
	cause    string
}

func (t *egressTally) add(v *record.Visit) {
	t.own.Add(v)
	f, cause := v.Failure, v.ProxyError
	switch {
	case t.answered, len(v.Hops) == 0:
		return
	case len(v.Hops) == 1 && cause != "" && v.Status >= http.StatusInternalServerError:
	case len(v.Hops) > 1, f == nil, v.Hops[0].TLS != nil:
		t.answered = true
		return
	case f.Phase == record.PhaseGuard, f.Phase == record.PhaseDNS, f.Phase == record.PhaseWait:
		return
	default:
		cause = f.String()
	}
	if t.silent == nil {
		t.silent = map[string]bool{}
	}
	t.silent[v.Hops[0].Host], t.cause = true, cause
}

func (t *egressTally) check() error {
	if err := t.own.Err(); err != nil || t.answered || len(t.silent) < maxSilentHosts {
		return err
	}
	return fault.Errorf("none of %d hosts answered (%s), so this path has no way out", len(t.silent), t.cause).
		WithHint("Check it, or give pvi another with --interface, --proxy or the config's egress section")
}
