package capacity

import (
	"cmp"
	"slices"
	"time"

	"pure.example/pure/pkg/result"
)

// method holds the sizes, durations and validity limits of a test.
type method struct {
	name          string
	step, warmUp  time.Duration
	sample        time.Duration // zero if steadiness is not judged
	maxFailed     float64
	limitsLatency bool
	sizes         map[string][][]int // of each curve, by test
	deviations    []string
}

var quick = method{
	name: "RFC 9411-style", step: 10 * time.Second, warmUp: time.Second, maxFailed: 0.01, limitsLatency: true,
	sizes: map[string][][]int{
		result.TestConnections: {{1000}},
		result.TestThroughput:  {{1000}, {16_000}, {256_000}},
	},
	deviations: []string{
		"under 1% may fail, not 0.001%", "a growing queue or 1 s of added delay ends a step, not an unsteady rate",
	},
}

var rfc9411 = method{
	name: "RFC 9411-style, with its sizes and validity limits",
	step: 300 * time.Second, warmUp: 10 * time.Second, sample: time.Second, maxFailed: 0.00001,
	sizes: map[string][][]int{
		result.TestConnections: {{1000}, {2000}, {4000}, {16_000}, {64_000}},
		result.TestThroughput: {
			{1000}, {16_000}, {64_000}, {256_000},
			{200, 6000, 8000, 9000, 10_000, 25_000, 26_000, 35_000, 59_000, 347_000},
		},
	},
	deviations: []string{
		"a growing queue also ends a step", "a sample may deviate by under 2 ended or 5 open connections",
	},
}

func (o Options) method() method {
	m := quick
	if o.RFC9411 {
		m = rfc9411
	}
	m.step = cmp.Or(o.Step, m.step)
	m.warmUp = min(m.warmUp, m.step/4)
	m.deviations = slices.Clone(m.deviations)
	if m.step < rfc9411.step {
		m.deviations = append(m.deviations, "steps are shorter than 300 s")
	}
	if !o.RFC9411 || len(o.Sizes) > 0 {
		m.deviations = append(m.deviations, "other object sizes")
	}
	m.deviations = append(m.deviations,
		"a warm-up at the full rate replaces the ramps", "the reference is one step, after the search",
		"one key type, with the suites and TCP settings that the systems choose", "few client and server addresses",
		"throughput counts HTTP bodies", "no test of concurrent connections", "the firewall's settings are not checked")
	return m
}
