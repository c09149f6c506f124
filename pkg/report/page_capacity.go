package report

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/result"
)

var capacityTests = []struct {
	name, title, unit string
	limit             func(*result.Capacity) *result.Limit
}{
	{
		result.TestConnections, "New connections", "a second",
		func(c *result.Capacity) *result.Limit { return c.Connections },
	},
	{
		result.TestThroughput, "Throughput", "Mbit/s",
		func(c *result.Capacity) *result.Limit { return c.Throughput },
	},
	{
		result.TestMix, "Traffic mix", "a second",
		func(c *result.Capacity) *result.Limit { return c.Mix },
	},
}

var pathNames = map[string]string{
	result.PathFirewall: "through the firewall", result.PathBypass: "not decrypted", result.PathDirect: "direct",
}

// capacityCurve is one test of capacity.
type capacityCurve struct {
	Title, Test string
	Limit       *result.Limit  // may be nil
	Sizes       []result.Curve // if there is more to say than Limit does
	Charts      []*chart
	Steps       []capacityStep
}

type capacityStep struct {
	result.LoadStep
	Curve string
}

// CapacityCurves returns the tests that ran.
func (c *content) CapacityCurves() (curves []capacityCurve) {
	for _, test := range capacityTests {
		curve := capacityCurve{Title: test.title, Test: test.name, Limit: test.limit(c.Result.Capacity)}
		for _, size := range c.Result.Capacity.Curves {
			if size.Test == test.name {
				curve.Sizes = append(curve.Sizes, size)
			}
		}
		if len(curve.Sizes) == 1 && curve.Sizes[0].Bypass == nil {
			curve.Sizes = nil
		}
		for _, s := range c.Result.Capacity.Steps {
			if s.Test != test.name {
				continue
			}
			name := cmp.Or(pathNames[s.Path], s.Path)
			if s.ObjectBytes > 0 {
				name += ", " + shortFigure(float64(s.ObjectBytes)/1000) + " kB"
			}
			curve.Steps = append(curve.Steps, capacityStep{s, name})
		}
		if len(curve.Steps) > 0 {
			done := stepChart("Connections completed a second", curve.Steps, func(s capacityStep) float64 { return s.Achieved })
			if test.name == result.TestThroughput {
				done = stepChart("Mbit/s carried", curve.Steps, func(s capacityStep) float64 { return s.Mbps })
			}
			curve.Charts = []*chart{done, stepChart("Time of a request, 95th percentile, in ms", curve.Steps,
				func(s capacityStep) float64 { return s.DurationMS.P95 })}
		}
		if curve.Limit != nil || len(curve.Steps) > 0 {
			curves = append(curves, curve)
		}
	}
	return curves
}

func stepChart(title string, steps []capacityStep, y func(capacityStep) float64) *chart {
	var all []series
	var rates []float64
	for _, s := range steps {
		i := slices.IndexFunc(all, func(known series) bool { return known.name == s.Curve })
		if i < 0 {
			i, all = len(all), append(all, series{name: s.Curve})
		}
		all[i].points = append(all[i].points, point{s.Rate, y(s), s.Curve + ", at " + shortFigure(s.Rate), !s.Valid})
		rates = append(rates, s.Rate)
	}
	for _, s := range all {
		slices.SortStableFunc(s.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	}
	return newChart(title, "connections asked for, a second", numberAxis(rates, 1, ""), "", 1, all...)
}
