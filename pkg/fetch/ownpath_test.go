package fetch_test

import (
	"syscall"
	"testing"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

func TestOwnPathFailed(t *testing.T) {
	for _, c := range []struct {
		kind, phase, detail string
		want                bool
	}{
		{"resolver-error", "dns", "SERVFAIL", true},
		{"timeout", "dns", "", true},
		{"refused", "proxy", "", true},
		{"no-route", "proxy", "", true},
		{"network", "connect", syscall.EADDRNOTAVAIL.Error(), true},
		{"network", "connect", syscall.EACCES.Error(), false}, // IPv6's "administratively prohibited"
		{"nxdomain", "dns", "", false},
		{"no-address", "dns", "", false},
		{"refused", "connect", "", false},
		{"timeout", "proxy", "", false},
		{"reset", "proxy", "", false},
		{"proxy-refused", "proxy", "", false},
	} {
		f := &record.Failure{Kind: c.kind, Phase: c.phase, Detail: c.detail}
		if got := fetch.OwnPathFailed(f); got != c.want {
			t.Errorf("%s: got %t", f, got)
		}
	}
	if fetch.OwnPathFailed(nil) {
		t.Error("no failure is a failure of our path")
	}
}
