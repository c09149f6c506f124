package capacity

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/result"
)

// device is one path's behaviour: a queue that is served at a fixed rate.
type device struct {
	limit   float64
	refuses bool // what is above the limit fails, and does not wait
	splices bool // what is above the limit passes undecrypted
	cpu     float64
}

type metrics map[string]map[string]float64

func (m metrics) output() Output {
	text, _ := json.Marshal(m)
	return Output{Logs: []string{"noise\n" + summaryPrefix + string(text) + "\n"}}
}

// metrics returns the summary that the script would give.
func (d device) metrics(l *Load) metrics {
	served := min(l.Rate, d.limit) / l.Rate
	done, all := math.Round(l.planned()*served), l.Rate*float64(l.WarmUpMS+l.SustainMS)/1000
	m := metrics{
		"ready": {"count": 1}, "sustain_done": {"count": done},
		"sustain_bytes":    {"count": done * float64(l.Requests*l.Sizes[0])},
		"sustain_duration": {"count": l.planned(), "med": 5, "p(95)": 9},
		"lateness":         {"count": all},
		"clock":            {"count": all, "max": float64(l.SustainMS)},
	}
	switch excess := l.planned() - done; {
	case served == 1:
	case d.splices:
		m["other_mode"] = map[string]float64{"count": 1}
	case d.refuses:
		m["sustain_failed"] = map[string]float64{"count": excess}
	default:
		m["third_0"] = map[string]float64{"count": 1, "med": 5}
		m["third_2"] = map[string]float64{"count": 1, "med": 5 + (1/served-1)*float64(l.SustainMS)*2/3}
	}
	return m
}

// simulated returns a test whose arms are these devices, by the arms' names.
func simulated(t *testing.T, o Options, devices map[string]device) *Test {
	t.Helper()
	if o.Tests == nil {
		o.Tests = []string{result.TestConnections}
	}
	if o.MaxRate == 0 {
		o.MaxRate = DefaultMaxRate
	}
	o.Key = DefaultKey
	test, err := New(o, nil)
	path, pathErr := netpath.New(netpath.Options{}, netpath.Policy{}, time.Second, nil)
	if err := errors.Join(o.Check(), err, pathErr); err != nil {
		t.Fatal(err)
	}
	arm := func(name string) *Arm {
		if _, there := devices[name]; !there {
			return nil
		}
		return &Arm{Name: name, Path: path, Decrypted: name == result.PathFirewall}
	}
	test.Firewall, test.Bypass, test.Direct = arm(result.PathFirewall), arm(result.PathBypass), arm(result.PathDirect)
	test.Began, test.Ended = func(string, result.LoadStep) {}, func(string, result.LoadStep) {}
	test.Generate = func(_ context.Context, a *Arm, l *Load) (Output, error) {
		out := devices[a.Name].metrics(l).output()
		out.CPU = devices[a.Name].cpu
		return out, nil
	}
	return test
}

func run(t *testing.T, test *Test) *result.Result {
	t.Helper()
	res, err := test.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// alter changes the outcome of the nth step, counting from 1.
func alter(test *Test, n int, change func(*Load, Output) (Output, error)) {
	generate, calls := test.Generate, 0
	test.Generate = func(ctx context.Context, a *Arm, l *Load) (Output, error) {
		out, err := generate(ctx, a, l)
		calls++
		if calls == n {
			return change(l, out)
		}
		return out, err
	}
}

func TestAnyLimitIsFoundWithoutGoingFurtherPastIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		d := device{limit: 5 * math.Pow(1500, random.Float64()), refuses: random.IntN(2) == 0, splices: random.IntN(4) == 0}
		res := run(t, simulated(t, Options{StartRate: 1 + 100*random.Float64()}, map[string]device{"firewall": d}))
		c := res.Capacity
		if l := c.Connections; math.Abs(l.Value/d.limit-1) > 0.06 || l.AtLeast || len(c.Steps) > 20 ||
			(res.Verdict == result.Fail) != d.splices {
			t.Fatalf("%+v gave %s and %+v in %d steps", d, res.Verdict, l, len(c.Steps))
		}
		ceiling := math.Inf(1)
		for _, step := range c.Steps {
			if step.Rate > ceiling {
				t.Fatalf("%+v: %g came after %g had failed", d, step.Rate, ceiling)
			} else if !step.Valid {
				ceiling = step.Rate
			}
		}
	}
}

func TestOneStallIsNoLimit(t *testing.T) {
	for stalled := 1; stalled <= 12; stalled++ {
		test := simulated(t, Options{}, map[string]device{"firewall": {limit: 600}})
		alter(test, stalled, func(l *Load, _ Output) (Output, error) { return device{limit: 1}.metrics(l).output(), nil })
		if got := run(t, test).Capacity.Connections.Value; math.Abs(got-600) > 40 {
			t.Errorf("with a stall in step %d, the limit is %g", stalled, got)
		}
	}
}

func TestWhatEndedTheSearch(t *testing.T) {
	type devices = map[string]device
	for _, c := range []struct {
		devices          devices
		endedBy, finding string
		atLeast          bool
		verdict          result.Verdict
	}{
		{devices{"firewall": {limit: 100}, "direct": {limit: 900}}, "backlog", "", false, "pass"},
		{devices{"firewall": {limit: 100, refuses: true}}, "failures", result.NoReference, false, "pass"},
		{devices{"firewall": {limit: 100}, "direct": {limit: 110}}, "test-bed", result.LimitNotReached, true, "pass"},
		{devices{"firewall": {limit: 100, cpu: 0.9}}, "generator", result.LimitNotReached, true, "pass"},
		{devices{"firewall": {limit: 1e5}}, "max-rate", result.LimitNotReached, true, "pass"},
		{devices{"firewall": {limit: 100, splices: true, cpu: 1}}, "undecrypted", result.UndecryptedUnderLoad, false, "fail"},
		{devices{"firewall": {limit: 0.1}}, "backlog", result.Overloaded, false, "fail"},
		{devices{"firewall": {limit: 0.1, cpu: 1}}, "generator", result.NoLoad, true, "unproven"},
	} {
		res := run(t, simulated(t, Options{}, c.devices))
		finding := ""
		for _, f := range res.Findings {
			finding += f.ID
		}
		if l := res.Capacity.Connections; l.EndedBy != c.endedBy || l.AtLeast != c.atLeast || finding != c.finding ||
			res.Verdict != c.verdict {
			t.Errorf("%+v gave %s, %q and %+v", c, res.Verdict, finding, l)
		}
	}
}

func TestTheThirdArmGivesTheCostOfDecryption(t *testing.T) {
	devices := map[string]device{"firewall": {limit: 100}, "bypass": {limit: 400}}
	c := run(t, simulated(t, Options{Tests: []string{"throughput"}}, devices)).Capacity
	for _, curve := range c.Curves {
		mbps := 100 * 10 * float64(curve.ObjectBytes) * 8 / 1e6
		if math.Abs(*curve.DecryptionCost-75) > 2 || math.Abs(curve.Firewall.Value/mbps-1) > 0.06 {
			t.Errorf("%+v costs %g%%", curve, *curve.DecryptionCost)
		}
	}
	if len(c.Curves) != 3 || *c.Throughput != c.Curves[2].Firewall {
		t.Errorf("%+v", c)
	}
	if c := run(t, simulated(t, Options{MaxRate: 50}, devices)).Capacity; c.Curves[0].DecryptionCost != nil {
		t.Error("two lower bounds gave a cost")
	}
}

func TestAStepThatProvesNothingIsNeverAPass(t *testing.T) {
	with := func(name string, count float64, err error) func(*Load, Output) (Output, error) {
		return func(l *Load, _ Output) (Output, error) {
			m := device{limit: 1e6}.metrics(l)
			m[name] = map[string]float64{"count": count}
			return m.output(), err
		}
	}
	for name, c := range map[string]struct {
		change  func(*Load, Output) (Output, error)
		verdict result.Verdict
	}{
		"no summary":                    {func(*Load, Output) (Output, error) { return Output{}, nil }, "unproven"},
		"origin lost":                   {with("ready", 0, nil), "unproven"},
		"interrupted":                   {with("ready", 1, context.Canceled), "unproven"},
		"undecrypted and interrupted":   {with("other_mode", 1, context.Canceled), "fail"},
		"undecrypted between two steps": {with("other_mode_idle", 1, nil), "fail"},
	} {
		test := simulated(t, Options{}, map[string]device{"firewall": {limit: 100}})
		alter(test, 3, c.change)
		if res := run(t, test); res.Verdict != c.verdict || len(res.Capacity.Steps) < 2 {
			t.Errorf("%s: %s after %d steps", name, res.Verdict, len(res.Capacity.Steps))
		}
	}
}

func TestRFC9411TakesItsSizesDurationsAndLimits(t *testing.T) {
	test := simulated(t, Options{RFC9411: true, Tests: []string{"connections", "throughput"}},
		map[string]device{"firewall": {}})
	l := test.newSeries(test.Firewall, test.traffic[0]).load(1000)
	if len(test.traffic) != 10 || len(test.traffic[9].sizes) != 10 || l.SustainMS != 300_000 || l.MaxFailed != 2 {
		t.Fatalf("%d curves of %+v", len(test.traffic), l)
	}
	for want, change := range map[string]func(*figures){
		"":         func(f *figures) { f.sustain.failed, f.done[7], f.open[7] = 2, 951, 109 },
		"failures": func(f *figures) { f.sustain.failed = 3 },
		"unsteady": func(f *figures) { f.done[7] = 950 },
		"backlog":  func(f *figures) { f.connections -= 10 },
	} {
		f := readFigures(device{limit: 1e6}.metrics(l).output(), l)
		f.done, f.open = slices.Repeat([]float64{1000}, 300), slices.Repeat([]float64{100}, 300)
		change(&f)
		if got, why := objection(l, f); got != want {
			t.Errorf("got %q (%s), want %q", got, why, want)
		}
	}
}
