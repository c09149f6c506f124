package stage

import (
	"context"
	"io"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/cost"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

var costOptions = config.AddSection("cost", cost.Defaults())

var costStage = Stage{
	Name:  record.StageCost,
	Short: "Measure the delay that the firewall adds to these URLs",
	Help: `Visit each URL in pairs, directly and through the firewall, in random order and on new connections.
Give the delay of the handshake, the first byte and the last byte, weighed by hits and with a 95%
interval, for warm hosts and for each host's first visit. That takes at least 6 sites.

The direct path is the config's egress section. A second direct visit in each round shows whether the
machine was too noisy. With --bypass-proxy, the cost of inspection is parted from that of the path.
cost exits 5 unless the verdict is pass. Into a pipe it writes records.`,
	Example: `  pure cost candidates.ndjson --proxy http://fw:8080 --dut-ca dut-ca.pem --budget 50ms
  pure cost urls.txt --bypass-proxy http://fw:8081 --format json --out cost.json`,
	Path: "dut",
	Flags: []Flag{
		{"pairs", "cost.pairs", "make `N` warm pairs for each URL"},
		{"budget", "cost.budget", "fail if the first byte is delayed by more than `DURATION`"},
		{"pages", "cost.pages", "also time a page in Chromium on each of the `N` most used hosts"},
		{"per-site", "cost.per_site", "time the `N` busiest URLs of each site"},
		{"site-rate", "cost.site_rate", "send each site at most `N` requests a second"},
		BypassFlag,
		browserFlag,
		CoverageFlag,
		{"format", "", "`text|json|junit|markdown|html` (default text on a terminal)"},
		{"out", "", "write that to `FILE` (default standard output)"},
	},
	Run: runCost,
}

func runCost(ctx context.Context, e *env.Env, args Args) error {
	o := costOptions(e.Config)
	answer, err := results.OpenAnswer(e, args.Flags["format"], args.Flags["out"])
	if err != nil {
		return err
	}
	tools, err := costTools(e, o)
	if err != nil {
		return err
	}
	defer tools.DirectBrowser.Close()
	defer tools.FirewallBrowser.Close()
	stage, err := cost.New(o, tools)
	if err != nil {
		return err
	}
	sum := results.NewSummary(e)
	var res *result.Result
	held, err := pipe.Hold(ctx, e, pipe.Job{
		Name: record.StageCost, Files: args.Files,
		Stage: func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
			return record.Tap(pipe.WithHarmSet(e, tools.Firewall, stage)(ctx, in, run), sum.AddCost)
		},
		Result: func(step *record.Step) *result.Result {
			step.Ended = e.Now()
			res = sum.CostResult(*step)
			step.Exit = fault.ExitCode(results.VerdictError(res))
			return res
		},
	})
	if err != nil {
		return err
	}
	defer held.Close()
	return answer.Give(held, res, func(w io.Writer) error { return report.WriteCost(w, res) })
}

// costTools opens the paths and their browsers, none of which holds anything before its first visit.
func costTools(e *env.Env, o cost.Options) (t cost.Tools, err error) {
	c := e.Config
	t.Expect = c.Expect
	if _, err := browser.Find(c.Browser); err != nil && o.Pages > 0 {
		return t, fault.Usagef("--pages: %w", err).WithHint("Leave it out, or %s", browser.Remedy)
	}
	t.Firewall, err = e.NewClient(c.DUT, o.Timeout, false)
	if err != nil {
		return t, err
	}
	t.Direct, err = e.NewClient(c.Egress, o.Timeout, true)
	if err != nil {
		return t, err
	}
	if bypass, set := c.BypassPath(); set {
		t.Bypass, err = e.NewClient(bypass, o.Timeout, false)
		if err != nil {
			return t, err
		}
	}
	t.FirewallBrowser, err = browser.New(c.Browser, t.Firewall.Path)
	if err != nil {
		return t, err
	}
	t.DirectBrowser, err = browser.New(c.Browser, t.Direct.Path.WithAddressesOf(t.Firewall.Path))
	return t, err
}
