package app

import (
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/record"
)

// ranking is a catalog on its way to the output.
type ranking struct {
	*catalog.Catalog
	table  *category.Table
	filter *filter.Picker
	top    int
}

func (a *App) newRanking(f filter.Filter) (*ranking, error) {
	o := a.Config.Discover
	if o.MinClients < 1 {
		return nil, fault.Usagef("--min-clients is %d\nUse 1 or more; 1 releases every URL", o.MinClients)
	}
	picker, err := f.Parse()
	if err != nil {
		return nil, err
	}
	table, err := category.Load(a.Config.Categories)
	return &ranking{catalog.New(o, a.Rules), table, picker, o.Top}, err
}

// records gives the catalog by rank: labelled, filtered, and cut to the top.
func (k *ranking) records(run *record.Run) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		var seen, given int64
		for r, err := range k.Records(run) {
			if err != nil {
				yield(nil, err)
				return
			}
			seen++
			if k.table.Label(r); k.filter.Takes(r, run.Now) {
				if given++; !yield(r, nil) {
					return
				}
			}
			if k.top > 0 && given == int64(k.top) {
				break
			}
		}
		run.Count("URLs left out by filters", seen-given)
		run.Count("URLs cut by --top", int64(k.Len())-seen)
	}
}
