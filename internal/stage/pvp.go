package stage

import (
	"context"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var pvpOptions = config.AddSection("pvp", pvp.Defaults())

var firewallCheck = Stage{
	Name:  record.StagePVP,
	Short: "Check URLs through the firewall, and compare them with the baseline",
	Help: `PVP is the validation through the firewall, the device under test (DUT): it compares each URL with
the baseline that pvi took.

Every record comes out, in order, with pvp.outcome (ok, blocked, tls-error, unreachable or changed),
pvp.decrypt and a rough added latency. All but ok are skipped and, once a second try confirms them, are
issues with a pvp.cause and a pvp.remedy. With too many issues pvp exits 3, and where one of the
config's expect rules fails it exits 5. plan then refuses its records.

URLs that a plan must not replay, such as sign-in pages and sites with bad certificates, are tested too.
The closing summary gives the verdict; pure report --exit-code turns it into an exit code.`,
	Example: `  pure pvp candidates.ndjson --proxy http://fw:8080 --dut-ca dut-ca.pem | pure plan --out run
  pure pvp urls.txt --no-baseline --dut-ca dut-ca.pem`,
	Path: "dut",
	Flags: []Flag{
		{"issue-ratio", "pvp.issue_ratio", "refuse if more than this `SHARE` of the tested URLs have issues"},
		{"no-baseline", "pvp.no_baseline", "accept records that pvi has not seen, if the firewall is the only way out"},
		{"pages", "pvp.pages", "load a page whole on each of the `N` most used hosts, where pvi did"},
		browserFlag,
		CoverageFlag,
	},
	Run: runPVP,
}

func runPVP(ctx context.Context, e *env.Env, args Args) error {
	sum := results.NewSummary(e)
	var untested []record.UntestedRule
	stage, stop, err := openPVP(e, pvpOptions(e.Config), pvp.Tools{
		Expect: e.Config.Expect, PartialInput: e.Shard.Count > 1,
		Summary: sum, UntestedRules: func(rules []record.UntestedRule) { untested = rules },
	})
	if err != nil {
		return err
	}
	defer stop()
	return pipe.Run(ctx, e, pipe.Job{
		Name: record.StagePVP, Files: args.Files, Stage: stage,
		Result: func(step *record.Step) *result.Result {
			step.Ended, step.UntestedRules = e.Now(), untested
			sum.SetCheck(*step)
			return sum.Result(nil)
		},
	})
}

// openPVP returns the stage on the config's paths, which it adds to t. stop closes them.
func openPVP(e *env.Env, o pvp.Options, t pvp.Tools) (stage record.Stage, stop func(), err error) {
	client, err := e.NewClient(e.Config.DUT, o.Timeout, false)
	if err != nil {
		return nil, nil, err
	}
	t.Client, t.Direct = client, directClient(e, client)
	if egress := e.Config.Egress; egress.Proxied() || egress.Interface != "" {
		t.Control = t.Direct // a default route that is closed would make every site seem down
	}
	stage, stopBrowser, err := e.NewPVP(o, t)
	if err != nil {
		client.Close()
		return nil, nil, err
	}
	return pipe.WithHarmSet(e, client, stage), func() {
		stopBrowser()
		client.Close()
	}, nil
}

// directClient returns a client on the baseline's path, if that is not the firewall's and this machine has it.
func directClient(e *env.Env, client *fetch.Client) *fetch.Client {
	path, classifier, err := e.NewPath(e.Config.Egress, pvpOptions(e.Config).Timeout, true)
	if err != nil || path.String() == client.Path.String() {
		return nil
	}
	return client.WithPath(path, classifier)
}
