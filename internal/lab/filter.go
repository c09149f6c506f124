package lab

import (
	"testing"
)

// Filter applies nftables rules to the packets that leave, until the test ends. For example:
// "ip daddr 127.0.10.99 drop".
func Filter(t testing.TB, rules ...string) {
	t.Helper()
	RequireSealed(t)
	script := "add table ip labfilter; add chain ip labfilter out { type filter hook output priority 0; }"
	for _, rule := range rules {
		script += "; add rule ip labfilter out " + rule
	}
	Run(t, "nft", script)
	t.Cleanup(func() { Run(t, "nft", "add table ip labfilter; delete table ip labfilter") })
}
