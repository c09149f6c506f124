package discover

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// ranking is a catalog with the categories, filter and limit that apply to its output.
type ranking struct {
	*catalog.Catalog
	env    *env.Env
	table  *category.Table
	filter *filter.Picker
	top    int

	heardLive bool
}

func newRanking(e *env.Env, f filter.Filter) (*ranking, error) {
	o := e.Config.Discover
	if o.MinClients < 1 {
		return nil, fault.Usagef("--min-clients is %d", o.MinClients).
			WithHint("Use 1 or more; 1 releases every URL")
	}
	picker, err := f.Parse()
	if err != nil {
		return nil, err
	}
	table, err := category.Load(e.Config.Categories)
	c := catalog.New(o, e.Rules)
	c.Harm, c.Clock = e.Harm, e.Clock
	return &ranking{Catalog: c, env: e, table: table, filter: picker, top: o.Top}, err
}

// records yields the catalog by rank: labelled, screened, filtered, and cut to the top.
func (ranked *ranking) records(ctx context.Context, run *record.Run) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		// What was heard live is rescued from a store that fails now. Its threats were read at the start.
		if err := ranked.env.LoadThreats(ctx); err != nil && !ranked.heardLive {
			yield(nil, err)
			return
		}
		screen := ranked.env.Screen(run)
		var seen, written, filtered int64
		for r, err := range ranked.Records(run) {
			if err != nil {
				yield(nil, err)
				return
			}
			seen++
			ranked.table.Label(r)
			screen.Learn(r) // the operator's own table may call it a threat
			switch {
			case !screen.Keeps(r):
			case !ranked.filter.Takes(r, run.Now):
				filtered++
				logDecision(r, "filtered out")
			default:
				logDecision(r, "written")
				if !yield(r, nil) {
					return
				}
				written++
			}
			if ranked.top > 0 && written == int64(ranked.top) {
				break
			}
		}
		run.Count("URLs left out by filters", filtered)
		run.Count("URLs cut by --top", int64(ranked.Len())-seen)
	}
}

// logDecision may name r, since the anonymity and secrets rules have released it.
func logDecision(r *record.Record, decision string) {
	if verbose.On() {
		verbose.Log("ranked", "url", r.URL, "rank", r.Rank, "clients", r.Clients, "decision", decision)
	}
}
