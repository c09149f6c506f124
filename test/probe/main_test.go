//go:build lab

// Package probe runs probe-decrypt and run against real Squid, k6, Prometheus and an API server.
package probe

import (
	"os"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// user is a shell whose pure goes through Squid.
type user struct {
	*lab.Shell
	pure string // the start of a command line
}

// bothWays runs a test through Squid as a proxy and inline.
func bothWays(t *testing.T, n *lab.Internet, test func(*testing.T, user)) {
	t.Run("proxy", func(t *testing.T) { test(t, user{lab.NewShell(t, n.Config("", lab.SquidURL)), "pure "}) })
	t.Run("inline", func(t *testing.T) { test(t, user{lab.NewShell(t, n.Config("", "")), lab.Inline + "pure "}) })
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
