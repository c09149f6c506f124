package cause

import (
	"testing"

	"pure.example/pure/pkg/record"
)

// The stored pairs in testdata/pairs, which package pvp replays, test each cause's match.

func TestIDsAreUnique(t *testing.T) {
	for _, c := range All {
		if ByID(c.ID).Remedy != c.Remedy {
			t.Errorf("%s is in the table twice", c.ID)
		}
	}
}

func TestABypassedHostNeedsNoExclusion(t *testing.T) {
	for mode, want := range map[record.Mode]string{record.ModeActive: "a.test", record.ModeBypass: ""} {
		p := &record.PVP{Visit: record.Visit{Hops: []record.Hop{{Host: "a.test", TLS: &record.TLS{Decrypt: mode}}}}}
		Untrusted.Set(p)
		if p.Exclude != want {
			t.Errorf("%s: %q", mode, p.Exclude)
		}
	}
}
