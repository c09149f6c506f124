// Package capacity finds the highest load that a firewall carries, and whether it keeps decrypting. It
// chooses and judges the steps. k6 makes the load, and only on a server that has proved to be our origin.
package capacity

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// Test is one run.
type Test struct {
	Origin                   Origin
	Firewall, Bypass, Direct *Arm // each is proven, and the last two may be nil
	Timeout                  time.Duration
	Generate                 Generator
	Began                    func(curve string, step result.LoadStep)
	Ended                    func(curve string, step result.LoadStep)

	options  Options
	method   method
	traffic  []traffic
	capacity *result.Capacity
}

// New plans the test of checked options. mix may be nil unless it is among their tests.
func New(o Options, mix *Mix) (*Test, error) {
	t := &Test{options: o, method: o.method()}
	t.capacity = &result.Capacity{
		Method: t.method.name, StepSeconds: t.method.step.Seconds(), Deviations: t.method.deviations,
	}
	var err error
	t.traffic, t.capacity.Shape, err = o.curves(mix)
	return t, err
}

// KeyTypes returns those of the origin's keys that the test uses.
func (t *Test) KeyTypes() (keys []string) {
	for _, traffic := range t.traffic {
		for _, n := range traffic.names {
			if !slices.Contains(keys, n.key) {
				keys = append(keys, n.key)
			}
		}
	}
	return keys
}

// Run measures each curve. Once a step is done, an error or the end of ctx leaves a result that says so.
func (t *Test) Run(ctx context.Context) (*result.Result, error) {
	t.capacity.Decrypting = t.Firewall.Decrypted
	var err error
	for _, traffic := range t.traffic {
		err = t.measure(ctx, traffic)
		if err != nil {
			break
		}
	}
	if len(t.capacity.Steps) == 0 {
		return nil, err
	}
	return t.result(err), nil
}

// measure adds one curve.
func (t *Test) measure(ctx context.Context, traffic traffic) (err error) {
	curve := result.Curve{Test: traffic.test, ObjectBytes: traffic.objectBytes()}
	defer func() { t.capacity.Curves = append(t.capacity.Curves, curve) }()
	start := cmp.Or(t.options.StartRate, defaultStartRate)
	if t.options.RFC9411 && t.options.StartRate == 0 && t.options.MaxRate != DefaultMaxRate {
		start = max(t.options.MaxRate/10, MinRate) // the method's trial at a tenth of the target
	}
	decrypted := t.newSeries(t.Firewall, traffic)
	curve.Firewall, curve.Referenced, err = decrypted.find(ctx, start)
	if err != nil || t.Bypass == nil {
		return err
	}
	bypass, _, err := t.newSeries(t.Bypass, traffic).find(ctx, cmp.Or(decrypted.search.low, start))
	curve.Bypass = &bypass
	// A lower bound under the firewall's own limit says nothing.
	tooLow := bypass.AtLeast && bypass.Value < curve.Firewall.Value
	if t.Firewall.Decrypted && !curve.Firewall.AtLeast && bypass.Value > 0 && !tooLow {
		curve.DecryptionCost = new(stats.Round(100*(1-curve.Firewall.Value/bypass.Value), 0))
	}
	return err
}
