package stage

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// PVP fetches the records in files through the firewall, and compares them with their baseline.
func PVP(ctx context.Context, e *env.Env, files []string) error {
	client, err := e.NewClient(e.Config.DUT, e.Config.PVP.Timeout, false)
	if err != nil {
		return err
	}
	defer client.Close()
	chromium, err := browser.New(e.Config.Browser, client.Path)
	if err != nil {
		return err
	}
	defer chromium.Close()
	sum := results.NewSummary(e)
	var untested []record.UntestedRule
	stage, err := pvp.New(e.Config.PVP, pvp.Tools{
		Client: client, Browser: chromium, Control: controlClient(e, client), Expect: e.Config.Expect, Shard: e.Shard.Count > 1,
		Summary: sum, UntestedRules: func(rules []record.UntestedRule) { untested = rules },
	})
	if err != nil {
		return err
	}
	return pipe.Run(ctx, e, pipe.Job{
		Name: record.StagePVP, Files: files, Stage: pipe.Learning(e, client, stage),
		Result: func(step *record.Step) *result.Result {
			step.Ended, step.UntestedRules = e.Now(), untested
			sum.SetCheck(*step)
			return sum.Result(nil)
		},
	})
}

// controlClient returns a client on the baseline's path, if the config names one that this machine can take.
func controlClient(e *env.Env, client *fetch.Client) *fetch.Client {
	if egress := e.Config.Egress; egress.Proxy == "" && egress.Interface == "" {
		return nil
	}
	path, classifier, err := e.NewPath(e.Config.Egress, e.Config.PVP.Timeout, true)
	if err != nil || path.String() == client.Path.String() {
		return nil
	}
	return client.WithPath(path, classifier)
}

// Exclusions writes the hosts that need a decryption exclusion, one a line.
func Exclusions(ctx context.Context, e *env.Env, files []string) error {
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	hosts, checked := exclusion.List{}, 0
	for r, err := range pipe.NewSource(e, e.NewRun()).Records(ctx, files) {
		if err != nil {
			return pipe.OrInterrupted(ctx, err)
		}
		if r.PVP != nil {
			checked++
		}
		hosts.Add(r)
	}
	if checked == 0 && len(hosts) == 0 {
		return fault.Errorf("no record has been through the firewall").
			WithHint("Give this command the output of pure pvp")
	}
	e.Sayf("exclusions: hosts %d, from %s checked through the firewall", len(hosts), result.Counted(checked, "URL"))
	return out.To(hosts.Write)
}
