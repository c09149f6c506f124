package capacity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// The defaults that are the same for every method.
const (
	DefaultMaxRate = 10_000
	DefaultKey     = "p256"
)

const (
	defaultStartRate   = 10
	highestRate        = 1_000_000
	throughputRequests = 10
	maxStep            = time.Hour
)

// Options says what to measure. A zero Step, StartRate or Sizes takes the method's.
type Options struct {
	Tests              []string
	Step               time.Duration
	StartRate, MaxRate float64
	Sizes              []int
	Key                string
	RFC9411            bool
	Runners            int // zero for k6 on this machine
}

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

// Check returns what is wrong with the options.
func (o Options) Check() error {
	tests := []string{result.TestConnections, result.TestThroughput, result.TestMix}
	for _, test := range o.Tests {
		if !slices.Contains(tests, test) {
			return fault.Usagef("no test is called %q", test).WithHint("Use one of %s", strings.Join(tests, ", "))
		}
	}
	within := func(rate float64) bool { return rate >= MinRate && rate <= highestRate }
	switch {
	case o.Step != 0 && (o.Step < time.Second || o.Step > maxStep):
		return fault.Usagef("--step must be from 1s to 1h")
	case !within(o.MaxRate) || o.StartRate != 0 && !within(o.StartRate):
		return fault.Usagef("--start-rate and --max-rate must be from %d to %d connections a second", MinRate, highestRate)
	case o.StartRate > o.MaxRate:
		return fault.Usagef("--start-rate is above --max-rate")
	case !slices.Contains(origin.KeyTypes, o.Key):
		return fault.Usagef("the origin has no key %q", o.Key).WithHint("Use one of %s", strings.Join(origin.KeyTypes, ", "))
	case slices.ContainsFunc(o.Sizes, func(size int) bool { return size < 1 || size > origin.MaxBody }):
		return fault.Usagef("--size must be from 1 byte to 1 GiB")
	case o.Runners < 0:
		return fault.Usagef("--runners must be at least 1")
	}
	return nil
}

// curves returns the traffic of each search, and the shape of the mix if that is among them.
func (o Options) curves(mix *Mix) (all []traffic, shape *result.MixShape, err error) {
	for i, test := range o.Tests {
		if slices.Contains(o.Tests[:i], test) {
			continue
		}
		if test == result.TestMix {
			var t traffic
			t, shape, err = mix.traffic()
			if err != nil {
				return nil, nil, err
			}
			all = append(all, t)
			continue
		}
		sizes := o.method().sizes[test]
		if len(o.Sizes) > 0 {
			sizes = slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(o.Sizes))), 1))
		}
		for _, size := range sizes {
			t := traffic{test: test, sizes: size, requests: 1, names: []name{{o.Key, 1}}}
			if test == result.TestThroughput {
				t.requests = throughputRequests
			}
			all = append(all, t)
		}
	}
	return all, shape, nil
}

func (t traffic) String() string {
	return result.Curve{Test: t.test, ObjectBytes: t.objectBytes()}.Name()
}
