package run

import (
	"context"
	"fmt"
	"os"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/watch"
)

// test is the state of one run.
type test struct {
	*bench.Session
	env     *env.Env
	decrypt *watch.Test
	command []string

	// These are set by prepare.
	reference *engine.Reference
	watchers  []watcher
	environ   []string // of the load's command
	caBundle  string   // a temporary file

	summaryFile string // a temporary file for the engine's summary
	load        engine.Outcome
}

func newTest(e *env.Env, command []string, o Options) (*test, error) {
	decrypt, err := newDecryptTest(e, o.Expect)
	if err != nil {
		return nil, err
	}
	summary, err := os.CreateTemp("", "pure-summary-*.json")
	if err != nil {
		return nil, fault.Errorf("cannot make a file for the engine's summary: %w", err).
			WithHint("Point TMPDIR at a writable folder")
	}
	_ = summary.Close()
	return &test{
		Session: bench.NewSession(e, o.Options), env: e, decrypt: decrypt, command: command, summaryFile: summary.Name(),
	}, nil
}

func (t *test) close() {
	t.Close()
	_, _ = os.Remove(t.summaryFile), os.Remove(t.caBundle)
}

// usable gives the records that the load may request.
func (t *test) usable() record.Stream {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range t.Records() {
			if (err != nil || gate.Unusable(r) == "") && !yield(r, err) {
				return
			}
		}
	}
}

// prepare does all that can refuse a run, so that it fails before the bench is touched.
func (t *test) prepare(ctx context.Context) error {
	if err := t.checkPath(ctx); err != nil {
		return err
	}
	t.reference = engine.NewReference(t.Plans, t.env.Config.Plan.Thresholds())
	for r, err := range t.usable() {
		if err != nil {
			return err
		}
		t.reference.Add(r)
	}
	for _, newWatcher := range watcherTable {
		w, err := newWatcher(t)
		if err != nil {
			return err
		}
		if w != nil {
			t.watchers = append(t.watchers, w)
		}
	}
	return t.setEnvironment()
}

// checkPath refuses a plan whose scripts would go round the firewall, or would not start.
func (t *test) checkPath(ctx context.Context) error {
	for _, folder := range t.Plans {
		if folder.Proxy && !t.env.Config.DUT.Proxied() {
			return &fault.Refusal{
				Gate: "proxy", Figures: fmt.Sprintf("the plan in %s was checked through a proxy, and none is set", folder.Dir),
				Hint: "Set dut.proxy, or give --proxy",
			}
		}
		if folder.Mode != config.ModeLab && t.env.Config.Mode == config.ModeLab {
			return &fault.Refusal{
				Gate:    "isolation",
				Figures: fmt.Sprintf("the plan in %s is for production, and in lab mode run isolates nothing", folder.Dir),
				Hint:    "Leave out --mode lab, or make the plan in lab mode too",
			}
		}
	}
	if dut := t.env.Config.DUT; dut.Interface != "" && !dut.Proxied() {
		return t.decrypt.CheckRoutes(ctx, dut.Interface, t.usable())
	}
	return nil
}
