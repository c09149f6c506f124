// Package bench isolates the test bench for a plan, and restores it.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// restoreWait is how long a restore waits for a store that is locked.
const restoreWait = 2 * time.Second

// Controller returns this machine's side of an isolation.
func Controller(e *env.Env) *piepa.Controller {
	c := e.Config
	warned := map[string]bool{}
	return &piepa.Controller{
		Dir: c.State, Options: c.Piepa, Prefixes: c.Policy.PersonaPrefixes, Now: e.Now,
		Disarm: plan.Disarm,
		Open: func(o piepa.Options, prefixes []netip.Prefix, known bool) (*piepa.Bench, error) {
			return Open(e, o, prefixes, known)
		},
		Audit: func(j *piepa.Journal, event piepa.Event) error { return auditTransition(e, j, event) },
		Warnf: func(format string, args ...any) {
			if text := fmt.Sprintf(format, args...); !warned[text] {
				warned[text] = true
				term.Say(e.Stderr, "piepa: %s", text)
			}
		},
	}
}

// auditTransition files a transition under the isolation's scope and test, whoever makes it.
func auditTransition(e *env.Env, j *piepa.Journal, event piepa.Event) (err error) {
	entry := e.NewEntry(event.Name)
	entry.Scope, entry.TestID, entry.Flags, entry.Exit = j.Scope, cmp.Or(j.TestID, entry.TestID), event.Flags, fault.ExitCode(event.Err)
	entry.Detail, err = json.Marshal(struct {
		Isolation string   `json:"isolation"`
		Items     []string `json:"items,omitempty"`
	}{j.ID, event.Items})
	if err != nil {
		return err
	}
	return e.Store.Append(entry)
}

// holdSignals returns a context that the first signal ends. Neither that nor any later one stops
// or ends the process, for as long as it lives.
func holdSignals(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP)
	go func() {
		<-signals
		cancel()
	}()
	return ctx
}

// Restore puts the bench back.
func Restore(ctx context.Context, e *env.Env, r piepa.Request) error {
	holdSignals(ctx)
	e.Store.Wait = restoreWait
	j, err := Controller(e).Restore(ctx, r)
	switch {
	case err != nil:
	case j == nil:
		e.Sayf("piepa: the bench is not isolated%s", whereLooked(e))
	default:
		sayRestored(e, j)
	}
	return err
}

// whereLooked qualifies "not isolated" where no cluster could speak for other hosts.
func whereLooked(e *env.Env) string {
	if len(e.Config.Piepa.Pods.Namespaces) > 0 {
		return ""
	}
	return fmt.Sprintf(" from %s, and the config names no cluster to ask", e.Config.State)
}

func sayRestored(e *env.Env, j *piepa.Journal) {
	e.Sayf("piepa: the bench is restored; isolation %s has ended", j.ID)
}

// giveBack restores an isolation that this process made.
func giveBack(ctx context.Context, e *env.Env, i *piepa.Isolation) error {
	e.Store.Wait = restoreWait
	err := i.Restore(ctx)
	if err == nil {
		sayRestored(e, i.Journal)
	}
	return err
}

// benchRow is one line of what status and a dry run print.
type benchRow struct {
	Item   string `json:"item"`
	State  string `json:"state"`
	Detail string `json:"detail,omitzero"`
}

func listBench(e *env.Env, rows []benchRow) error {
	return pipe.List(e, pipe.Each(rows), []string{"item", "state", "detail"}, func(r benchRow) []string { return []string{r.Item, r.State, r.Detail} })
}

// Status compares the journal with the live bench.
func Status(ctx context.Context, e *env.Env, file string) error {
	s, err := Controller(e).Status(ctx, file)
	if err != nil {
		return err
	}
	if s.Journal == nil {
		return listBench(e, []benchRow{{"bench", "in-service", "not isolated" + whereLooked(e)}})
	}
	verdict, problems := s.Verdict(), map[string]string{}
	whole, sound := string(s.Phase), "isolated"
	switch {
	case s.Phase != piepa.PhaseIsolated:
		sound = "pending"
	case len(s.Findings) > 0:
		whole = "decayed"
	case s.Unread != nil:
		whole = "unproven"
	}
	if s.Unread != nil {
		sound = "unproven"
	}
	about := s.Journal.String()
	if s.Worker.Command != "" {
		about += "; last worked on by " + s.Worker.String()
	}
	rows := []benchRow{{"bench", whole, about}}
	for _, armed := range s.Armed {
		row := benchRow{"plan/" + strings.TrimPrefix(armed.Dir, "/"), "armed", "until " + record.Date(armed.Expires)}
		if !e.Now().Before(armed.Expires) {
			row.State = "expired"
		}
		rows = append(rows, row)
	}
	for _, f := range s.Findings {
		problems[f.Item], rows = f.Problem, append(rows, benchRow{f.Item, "live", f.Problem})
	}
	for _, c := range slices.Concat(s.Pods, s.Routes) {
		if problems[c.Item] == "" {
			rows = append(rows, benchRow{c.Item, sound, c.Does})
		}
	}
	return errors.Join(listBench(e, rows), verdict)
}

// Apply isolates the bench, arms the records' plan, and passes the records on.
func Apply(ctx context.Context, e *env.Env, files []string, o IsolateOptions) error {
	if o.DryRun {
		return dryRun(ctx, e, files, o)
	}
	ctx = holdSignals(ctx)
	out := &watchedWriter{ctx: ctx, w: e.Stdout}
	writing := *e
	if !term.IsTerminal(e.Stdout) { // which gets a table, and has no next stage
		writing.Stdout = out
	}
	t := newIsolator(&writing, "piepa apply", o)
	t.stays = true
	err := t.execute(ctx, files)
	if t.isolation == nil {
		return err
	}
	defer t.isolation.Close()
	switch {
	case err != nil:
	case ctx.Err() != nil:
		err = pipe.ErrStopped
	case out.failed && len(t.isolation.Armed) == 0:
		err = fault.Errorf("the next stage has gone, so no plan will be armed").
			WithHint("Mend what that stage reported, and run the pipeline again")
	}
	if err != nil {
		return errors.Join(err, giveBack(ctx, e, t.isolation))
	}
	// Not even --quiet hides this: the next stage may fail, and the user must know what stays.
	term.Say(e.Stderr, "piepa: the bench is isolated (%s) until you run `pure piepa restore`", t.isolation.ID)
	return nil
}

func dryRun(ctx context.Context, e *env.Env, files []string, o IsolateOptions) error {
	if _, err := pipe.OpenOutput(e); err != nil {
		return err
	}
	t := newIsolator(silent(e), "piepa apply", o)
	if err := t.execute(ctx, files); err != nil {
		return err
	}
	var rows []benchRow
	for _, c := range slices.Concat(t.survey.Pods, t.survey.Routes) {
		rows = append(rows, benchRow{c.Item, "would-change", c.Does})
	}
	for _, f := range t.survey.Unusable {
		rows = append(rows, benchRow{"host/" + f.Item, "unarmed", f.Problem})
	}
	return listBench(e, rows)
}
