package capacity

import (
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
