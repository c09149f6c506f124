package stage

import (
	"context"
	"fmt"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/index"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/pvi"
	"pure.example/pure/pkg/record"
)

var pviOptions = config.AddSection("pvi", pvi.Defaults())

var baseline = Stage{
	Name:  record.StagePVI,
	Short: "Check URLs on the open internet, away from the firewall: the baseline",
	Help: `PVI is the validation on the internet: it checks URLs away from the firewall, as the baseline for pvp.

Every record comes out, in order, with pvi.verdict: both (any engine can replay it), browser or
stealth (Chromium can), origin (an observed host with good TLS and no public page), skip or unknown
(no answer). The last two are skipped by later stages. What a site turns away is tried in Chromium,
which solves no captcha. pvi stops with exit 3 if it meets the firewall's CA.`,
	Example: `  pure discover fw.log.gz | pure pvi --save candidates.ndjson
  pure pvi candidates.ndjson --max-age 7d --save candidates.ndjson
  echo example.com | pure pvi --interface eth0`,
	Path: "egress",
	Flags: []Flag{
		{"depth", "pvi.depth", "how far to go: `tls|head|fetch|browser`"},
		{"max-age", "pvi.max_age", "reuse a baseline of this scope that is no older than `DURATION`"},
		{"pages", "pvi.pages", "load a page whole on each of the `N` most used hosts"},
		browserFlag,
		{"force-visible", "", "keep the URLs in `FILE` in spite of a bot defence or a login wall"},
	},
	Run: runPVI,
}

func runPVI(ctx context.Context, e *env.Env, args Args) error {
	client, err := e.NewClient(e.Config.Egress, pviOptions(e.Config).Timeout, true)
	if err != nil {
		return err
	}
	defer client.Close()
	visible, err := readKeys(ctx, e, args.Flags["force-visible"])
	if err != nil {
		return fault.Usagef("--force-visible: %w", err)
	}
	tools := pvi.Tools{Client: client, Visible: visible}
	tools.Browser, err = browser.New(e.Config.Browser, client.Path)
	if err != nil {
		return err
	}
	defer tools.Browser.Close()
	if pviOptions(e.Config).MaxAge > 0 {
		tools.Earlier, err = pvi.NewEarlier()
		if err != nil {
			return err
		}
		defer tools.Earlier.Close()
		since := e.Now().Add(-pviOptions(e.Config).MaxAge)
		if _, err := index.Baselines.Read(ctx, e, since, tools.Earlier.Add); err != nil {
			return err
		}
	}
	stage, err := pvi.New(pviOptions(e.Config), tools)
	if err != nil {
		return err
	}
	return pipe.Run(ctx, e, pipe.Job{Name: record.StagePVI, Files: args.Files, Stage: pipe.WithHarmSet(e, client, stage)})
}

// readKeys returns the keys of the URLs or records in a file.
func readKeys(ctx context.Context, e *env.Env, file string) (map[string]bool, error) {
	keys := map[string]bool{}
	if file == "" {
		return keys, nil
	}
	return keys, input.Each([]string{file}, e.Stdin, func(f *input.File) error {
		for r, err := range record.Read(ctx, input.Text(f), e.Now()) {
			if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			keys[r.Key] = true
		}
		return nil
	})
}
