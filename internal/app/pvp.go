package app

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// PVP fetches the records in files through the firewall, and compares them with their baseline.
func (a *App) PVP(ctx context.Context, files []string) error {
	client, err := a.newClient(a.Config.DUT, a.Config.PVP.Timeout, false)
	if err != nil {
		return err
	}
	defer client.Close()
	chromium, err := browser.New(a.Config.Browser, client.Path)
	if err != nil {
		return err
	}
	defer chromium.Close()
	sum := a.newSummary()
	var untested []record.UntestedRule
	stage, err := pvp.New(a.Config.PVP, pvp.Tools{
		Client: client, Browser: chromium, Control: a.control(client), Expect: a.Config.Expect, Shard: a.Shard.Count > 1,
		Summary: sum, UntestedRules: func(rules []record.UntestedRule) { untested = rules },
	})
	if err != nil {
		return err
	}
	return a.execute(ctx, job{
		name: record.StagePVP, files: files, stage: a.learning(client, stage),
		result: func(step *record.Step) *result.Result {
			step.Ended, step.UntestedRules = a.now(), untested
			sum.SetCheck(*step)
			return sum.Result(nil)
		},
	})
}

// control returns a client on the baseline's path, if the config names one that this machine can take.
func (a *App) control(client *fetch.Client) *fetch.Client {
	if egress := a.Config.Egress; egress.Proxy == "" && egress.Interface == "" {
		return nil
	}
	path, classifier, err := a.newPath(a.Config.Egress, a.Config.PVP.Timeout, true)
	if err != nil || path.String() == client.Path.String() {
		return nil
	}
	return client.WithPath(path, classifier)
}

// Exclusions writes the hosts that need a decryption exclusion, one a line.
func (a *App) Exclusions(ctx context.Context, files []string) error {
	out, err := a.openOutput()
	if err != nil {
		return err
	}
	hosts, checked := map[string]bool{}, 0
	for r, err := range a.newSource(a.newRun()).records(ctx, files) {
		if err != nil {
			return orInterrupted(ctx, err)
		}
		if r.PVP != nil {
			checked++
		}
		// The list goes into a firewall, so an edited record must not be able to add a line or a wildcard.
		if host := pvp.Exclusion(r); host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:") == "" {
			hosts[host] = true
		}
	}
	if checked == 0 && len(hosts) == 0 {
		return fault.Errorf("no record has been through the firewall").
			WithHint("Give this command the output of pure pvp")
	}
	a.sayf("exclusions: hosts %d, from %s checked through the firewall", len(hosts), result.Counted(checked, "URL"))
	return out.to(func(w io.Writer) error {
		for _, host := range slices.Sorted(maps.Keys(hosts)) {
			if _, err := io.WriteString(w, host+"\n"); err != nil {
				return err
			}
		}
		return nil
	})
}
