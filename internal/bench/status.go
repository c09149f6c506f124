package bench

import (
	"context"
	"errors"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/record"
)

// benchRow is one line of what status and a dry run print.
type benchRow struct {
	Item   string `json:"item"`
	State  string `json:"state"`
	Detail string `json:"detail,omitzero"`
}

func listBench(e *env.Env, rows []benchRow) error {
	return pipe.List(e, pipe.Each(rows), []string{"item", "state", "detail"},
		func(r benchRow) []string { return []string{r.Item, r.State, r.Detail} })
}

// Status is `pure piepa status`. It compares the journal with the live bench.
func Status(ctx context.Context, e *env.Env, file string) error {
	e.Store.Wait = RestoreWait
	s, err := Controller(e).Status(ctx, file)
	if err != nil {
		return err
	}
	if s.Journal == nil {
		return listBench(e, []benchRow{{"bench", "in-service", "not isolated" + whereLooked(e)}})
	}
	verdict, problems := s.Verdict(), map[string]string{}
	benchState, itemState := string(s.Phase), "isolated"
	switch {
	case s.Phase != piepa.PhaseIsolated:
		itemState = "pending"
	case len(s.Findings) > 0:
		benchState = "decayed"
	case s.Unread != nil:
		benchState = "unproven"
	}
	if s.Unread != nil {
		itemState = "unproven"
	}
	about := s.Journal.String()
	if s.Worker.Command != "" {
		about += "; last worked on by " + s.Worker.String()
	}
	rows := []benchRow{{"bench", benchState, about}}
	for _, armed := range s.Armed {
		row := benchRow{"plan/" + strings.TrimPrefix(armed.Dir, "/"), "armed", "until " + record.Date(armed.Expires)}
		if !e.Now().Before(armed.Expires) {
			row.State = "expired"
		}
		rows = append(rows, row)
	}
	for _, f := range s.Findings {
		problems[f.Item] = f.Problem
		rows = append(rows, benchRow{f.Item, "live", f.Problem})
	}
	for _, c := range s.Changes() {
		if problems[c.Item] == "" {
			rows = append(rows, benchRow{c.Item, itemState, c.Does})
		}
	}
	return errors.Join(listBench(e, rows), verdict)
}
