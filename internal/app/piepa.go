package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// restoreWait is how long a restore waits for a store that is locked.
const restoreWait = 2 * time.Second

// site returns this machine's side of an isolation.
func (a *App) site() *piepa.Controller {
	c := a.Config
	warned := map[string]bool{}
	return &piepa.Controller{
		Dir: c.State, Options: c.Piepa, Prefixes: c.Policy.PersonaPrefixes, Now: a.now,
		Open: a.openBench, Audit: a.auditTransition, Disarm: plan.Disarm,
		Warnf: func(format string, args ...any) {
			if text := fmt.Sprintf(format, args...); !warned[text] {
				warned[text] = true
				term.Say(a.Stderr, "piepa: %s", text)
			}
		},
	}
}

// auditTransition files a transition under the isolation's scope and test, whoever makes it.
func (a *App) auditTransition(j *piepa.Journal, event piepa.Event) (err error) {
	e := a.entry(event.Name)
	e.Scope, e.TestID, e.Flags, e.Exit = j.Scope, cmp.Or(j.TestID, e.TestID), event.Flags, fault.ExitCode(event.Err)
	e.Detail, err = json.Marshal(struct {
		Isolation string   `json:"isolation"`
		Items     []string `json:"items,omitempty"`
	}{j.ID, event.Items})
	if err != nil {
		return err
	}
	return a.Store.Append(e)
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

// PiepaRestore puts the bench back.
func (a *App) PiepaRestore(ctx context.Context, r piepa.Request) error {
	holdSignals(ctx)
	a.Store.Wait = restoreWait
	j, err := a.site().Restore(ctx, r)
	switch {
	case err != nil:
	case j == nil:
		a.sayf("piepa: the bench is not isolated%s", a.whereLooked())
	default:
		a.sayRestored(j)
	}
	return err
}

// whereLooked qualifies "not isolated" where no cluster could speak for other hosts.
func (a *App) whereLooked() string {
	if len(a.Config.Piepa.Pods.Namespaces) > 0 {
		return ""
	}
	return fmt.Sprintf(" from %s, and the config names no cluster to ask", a.Config.State)
}

func (a *App) sayRestored(j *piepa.Journal) {
	a.sayf("piepa: the bench is restored; isolation %s has ended", j.ID)
}

// giveBack restores an isolation that this process made.
func (a *App) giveBack(ctx context.Context, i *piepa.Isolation) error {
	a.Store.Wait = restoreWait
	err := i.Restore(ctx)
	if err == nil {
		a.sayRestored(i.Journal)
	}
	return err
}

// benchRow is one line of what status and a dry run print.
type benchRow struct {
	Item   string `json:"item"`
	State  string `json:"state"`
	Detail string `json:"detail,omitzero"`
}

func (a *App) listBench(rows []benchRow) error {
	return list(a, each(rows), []string{"item", "state", "detail"}, func(r benchRow) []string { return []string{r.Item, r.State, r.Detail} })
}

// PiepaStatus compares the journal with the live bench.
func (a *App) PiepaStatus(ctx context.Context, file string) error {
	s, err := a.site().Status(ctx, file)
	if err != nil {
		return err
	}
	if s.Journal == nil {
		return a.listBench([]benchRow{{"bench", "in-service", "not isolated" + a.whereLooked()}})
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
		if !a.now().Before(armed.Expires) {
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
	return errors.Join(a.listBench(rows), verdict)
}

// PiepaApply isolates the bench, arms the records' plan, and passes the records on.
func (a *App) PiepaApply(ctx context.Context, files []string, o IsolateOptions) error {
	if o.DryRun {
		return a.dryRun(ctx, files, o)
	}
	ctx = holdSignals(ctx)
	out := &watchedWriter{ctx: ctx, w: a.Stdout}
	writing := *a
	if !term.IsTerminal(a.Stdout) { // which gets a table, and has no next stage
		writing.Stdout = out
	}
	t := writing.newIsolator("piepa apply", o)
	t.stays = true
	err := t.execute(ctx, files)
	if t.isolation == nil {
		return err
	}
	defer t.isolation.Close()
	switch {
	case err != nil:
	case ctx.Err() != nil:
		err = errStopped
	case out.failed && len(t.isolation.Armed) == 0:
		err = fault.Errorf("the next stage has gone, so no plan will be armed").
			WithHint("Mend what that stage reported, and run the pipeline again")
	}
	if err != nil {
		return errors.Join(err, a.giveBack(ctx, t.isolation))
	}
	// Not even --quiet hides this: the next stage may fail, and the user must know what stays.
	term.Say(a.Stderr, "piepa: the bench is isolated (%s) until you run `pure piepa restore`", t.isolation.ID)
	return nil
}

func (a *App) dryRun(ctx context.Context, files []string, o IsolateOptions) error {
	if _, err := a.openOutput(); err != nil {
		return err
	}
	t := a.silent().newIsolator("piepa apply", o)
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
	return a.listBench(rows)
}
