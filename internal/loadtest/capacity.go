// Package loadtest holds the command capacity.
package loadtest

import (
	"context"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/grading"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Options holds the flags of capacity.
type Options struct {
	capacity.Options
	Domain      string
	Files       []string // of the records that shape the mix
	Format, Out string
	K6          string // the program
	Namespace   string
	RunnerFile  string // YAML for a TestRun's spec.runner
}

// check fills in what follows from other flags, and returns why the test cannot start.
func (o *Options) check(e *env.Env) (err error) {
	if o.Domain == "" {
		return fault.Usagef("capacity needs --origin DOMAIN").WithHint("Start the server for it with pure origin")
	}
	o.Domain, err = grading.ParseDomain(o.Domain)
	if err != nil {
		return err
	}
	o.Key = strings.ToLower(o.Key)
	for i, test := range o.Tests {
		o.Tests[i] = strings.ToLower(strings.TrimSpace(test))
	}
	switch {
	case len(o.Tests) == 0 && len(o.Files) > 0:
		o.Tests = []string{result.TestMix}
	case len(o.Tests) == 0:
		o.Tests = []string{result.TestConnections}
	case len(o.Files) > 0 && !slices.Contains(o.Tests, result.TestMix):
		return fault.Usagef("records shape only the test mix").WithHint("Add --test mix, or give no file")
	}
	if o.RunnerFile != "" && o.Runners == 0 {
		return fault.Usagef("--runner-spec needs --runners N")
	}
	if err := o.Check(); err != nil {
		return err
	}
	if e.Config.Mode != config.ModeLab {
		return &fault.Refusal{
			Gate: "mode", Figures: "capacity overloads the firewall on purpose, and the mode is not lab",
			Hint: "Add --mode lab, if nobody depends on this firewall",
		}
	}
	return nil
}

// Capacity finds the firewall's limit, stores the result and gives the answer.
func Capacity(ctx context.Context, e *env.Env, o Options, timeout time.Duration) error {
	if err := o.check(e); err != nil {
		return pipe.Failed(e, "capacity", e.NewRun(), err)
	}
	answer, err := grading.OpenAnswer(e, o.Format, o.Out)
	if err != nil {
		return err
	}
	var res *result.Result
	began := e.Now()
	held, err := pipe.Hold(ctx, e, pipe.Job{
		Name: "capacity", Files: o.Files, Produces: !slices.Contains(o.Tests, result.TestMix), Drains: true,
		Stage: func(ctx context.Context, in record.Stream, _ *record.Run) record.Stream {
			return record.Then(record.Of(), func() (err error) {
				res, err = measure(ctx, e, o, timeout, in)
				return err
			})
		},
		Result: func(step *record.Step) *result.Result { return results.Finish(e, res, began, step) },
	})
	if err != nil {
		return err
	}
	defer held.Close()
	return answer.Give(held, res, stepsWriter(res.Capacity))
}

func measure(
	ctx context.Context, e *env.Env, o Options, timeout time.Duration, in record.Stream,
) (*result.Result, error) {
	var mix capacity.Mix
	if err := record.Each(in, func(r *record.Record) error { mix.Add(r); return nil }); err != nil {
		return nil, err
	}
	t, err := capacity.New(o.Options, &mix)
	if err != nil {
		return nil, err
	}
	t.Origin, t.Timeout = capacity.NewOrigin(o.Domain, grading.Token()), timeout
	if err := proveArms(ctx, e, t); err != nil {
		return nil, err
	}
	newGenerator := localK6
	if o.Runners > 0 {
		newGenerator = clusterK6
	}
	t.Generate, err = newGenerator(e, o)
	if err != nil {
		return nil, err
	}
	stop := showProgress(e, t)
	defer stop()
	return t.Run(ctx)
}

// proveArms gives the test its paths. Only the direct one may fail.
func proveArms(ctx context.Context, e *env.Env, t *capacity.Test) (err error) {
	prove := func(name string, o netpath.Options) (*capacity.Arm, error) {
		path, _, err := e.NewPath(o, t.Timeout, false)
		if err != nil {
			return nil, err
		}
		arm := &capacity.Arm{Name: name, Options: o, Path: path}
		return arm, t.Origin.Prove(ctx, arm, t.KeyTypes())
	}
	t.Firewall, err = prove(result.PathFirewall, e.Config.DUT)
	if err != nil {
		return err
	}
	if bypass, isSet := e.Config.BypassPath(); isSet {
		t.Bypass, err = prove(result.PathBypass, bypass)
		if err != nil {
			return err
		}
		if t.Bypass.Decrypted {
			return &fault.Refusal{
				Gate: "bypass", Figures: "the bypass path (" + t.Bypass.Path.String() + ") is decrypted",
				Hint: "Give the firewall a rule that does not decrypt this port or source address",
			}
		}
	}
	direct, err := prove(result.PathDirect, e.Config.Egress)
	switch {
	case err != nil:
		message, _ := fault.Split(err)
		e.Sayf("capacity: there will be no reference run: %s", message)
	case direct.Decrypted || direct.Path.String() == t.Firewall.Path.String():
		e.Sayf("capacity: there will be no reference run: the egress path is decrypted, or is the firewall's own")
	default:
		t.Direct = direct
	}
	return ctx.Err()
}
