//go:build lab

package piepa

import (
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestTheRunbooksOnARealBench(t *testing.T) {
	b := newBench(t).withPods().withRouters("frr", "gobgp").ready(3)
	pages := lab.Blocks("../../docs/bench.md")
	window, recovery := pages["A production window, with a bench"]["sh"], pages["Recovery after exit 4"]["sh"]
	follow := func(code int, block string) lab.Result {
		t.Helper()
		return b.Run(code, "set -e\n"+strings.Replace(block, "--duration 10m", "--duration 2s", 1))
	}
	b.Run(0, `mkdir logs; for i in $(seq 10); do
		echo "$(date +%s).000 5 10.0.0.$i TCP_TUNNEL/200 900 CONNECT runbook.test:443 - HIER_DIRECT/192.0.2.1 -"
	done >logs/access.log`)

	b.holds(follow(0, window[0]).Stdout, "would-change")
	b.asBefore("after the dry run")
	b.holds(follow(0, window[1]).Stderr, "the test is valid")
	b.holds(b.Read("run/result.json"), "http_reqs")
	b.holds(follow(0, window[2]).Stdout, "in-service")
	b.asBefore("after the window")

	// Somebody scales a persona meanwhile, which a restore leaves alone.
	b.Run(0, "pure piepa apply run")
	b.isolated()
	b.scale("deployments/shop", 1)
	b.holds(follow(4, recovery[0]).Stderr, "deployment/"+b.namespace+"/shop")
	b.scale("deployments/shop", 2)
	follow(0, recovery[0])
	b.asBefore("after the recovery")

	b.Run(0, "pure piepa apply run && mv state/pure/piepa.json . && rm -r state")
	b.isolated()
	follow(0, recovery[1])
	b.asBefore("after the recovery from a copy")
}
