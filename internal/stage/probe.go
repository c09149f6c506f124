package stage

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// ProbeOptions holds the flags of probe-decrypt that are no settings.
type ProbeOptions struct {
	Expect  string
	Watch   bool
	Metrics string // the address to serve them on
}

// ProbeDecrypt samples the operator's targets or, where args name input, its records.
func ProbeDecrypt(ctx context.Context, e *env.Env, args []string, o ProbeOptions) error {
	if o.Metrics != "" && !o.Watch {
		return fault.Usagef("--metrics serves what a watch sees").WithHint("Add --watch")
	}
	targets, err := probeTargets(e, args)
	if err != nil {
		return err
	}
	p, err := e.NewProber(e.Config.DUT, o.Expect, targets != nil)
	if err != nil {
		return err
	}
	defer p.Client.Close()
	// A request for a page may be redirected, so its client must know the harmful URLs.
	guarded := func(stage record.Stage) record.Stage {
		if p.AsksForPages() {
			return pipe.WithHarmSet(e, p.Guarded, stage)
		}
		return stage
	}
	switch {
	case o.Watch:
		run := e.NewRun()
		in := record.Of(targets...)
		if !p.Own {
			in = pipe.NewSource(e, run).Records(ctx, args)
		}
		unchanged := func(_ context.Context, in record.Stream, _ *record.Run) record.Stream { return in }
		return watchForever(ctx, e, p, guarded(unchanged)(ctx, pipe.Screened(ctx, e, in, run), run), o.Metrics)
	case p.Own:
		sample := func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
			return guarded(p.Stage)(ctx, pipe.Screened(ctx, e, record.Of(targets...), run), run)
		}
		return pipe.Produce(ctx, e, record.StageProbe, sample)
	}
	return pipe.Run(ctx, e, pipe.Job{Name: record.StageProbe, Files: args, Screen: pipe.Screened, Stage: guarded(p.Stage)})
}

// probeTargets returns a record for each of the operator's targets, or nil if args name input.
func probeTargets(e *env.Env, args []string) (targets []*record.Record, err error) {
	switch hosts := slices.DeleteFunc(slices.Clone(args), namesInput); {
	case len(args) == 0:
		args = []string{e.Config.Probe.Target}
	case len(hosts) == 0:
		return nil, nil
	case len(hosts) < len(args):
		return nil, fault.Usagef("the arguments mix targets and files").
			WithHint("Give either; a target with its port, as HOST:443, is never taken for a file")
	}
	if e.Shard.Count > 0 {
		return nil, fault.Usagef("--shard divides records, not targets").
			WithHint("Name a file of records, or - for standard input")
	}
	for i, text := range args {
		text = strings.TrimSpace(text)
		if !strings.Contains(text, "://") {
			text = "https://" + text // whatever the port
		}
		u, err := normalize.Parse(text)
		if err != nil || u.Scheme != "https" || u.Userinfo != "" {
			// It is not quoted, as it may hold a password.
			return nil, fault.Usagef("target %d is not HOST:PORT", i+1).
				WithHint("Write it as shop.example:443, as an argument or in probe.probe_target")
		}
		r := &record.Record{Sources: []record.Source{record.SourceManual}, Evidence: record.EvidenceList, AsOf: e.Now()}
		r.SetURL(u.Root())
		targets = append(targets, r)
	}
	return targets, nil
}

// namesInput also holds for a file that is missing, whose name must not go to a resolver.
func namesInput(arg string) bool {
	if _, err := os.Stat(arg); err == nil || arg == "-" {
		return true
	}
	extensions := []string{".ndjson", ".jsonl", ".json", ".txt", ".csv", ".gz", ".zst"}
	return !strings.Contains(arg, ":") &&
		(strings.Contains(arg, "/") || slices.Contains(extensions, strings.ToLower(path.Ext(arg))))
}
