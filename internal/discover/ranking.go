package discover

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/record"
)

// ranking is a catalog on its way to the output.
type ranking struct {
	*catalog.Catalog
	env    *env.Env
	table  *category.Table
	filter *filter.Picker
	top    int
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
	c.Harm = e.Harm
	return &ranking{c, e, table, picker, o.Top}, err
}

// records gives the catalog by rank: labelled, screened, filtered, and cut to the top.
func (k *ranking) records(ctx context.Context, run *record.Run) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		if err := k.env.LoadThreats(ctx); err != nil {
			yield(nil, err)
			return
		}
		screen := k.env.Screen(run)
		var seen, given, filtered int64
		for r, err := range k.Records(run) {
			if err != nil {
				yield(nil, err)
				return
			}
			seen++
			k.table.Label(r)
			screen.Learn(r) // the operator's own table may call it a threat
			switch {
			case !screen.Keeps(r):
			case !k.filter.Takes(r, run.Now):
				filtered++
			case !yield(r, nil):
				return
			default:
				given++
			}
			if k.top > 0 && given == int64(k.top) {
				break
			}
		}
		run.Count("URLs left out by filters", filtered)
		run.Count("URLs cut by --top", int64(k.Len())-seen)
	}
}
