package doctor

import (
	"context"
	"maps"
	"slices"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/piepa"
)

// checkBench makes the checks of an apply, each on its own so that all failures show at once.
func checkBench(ctx context.Context, e *env.Env) (found []row) {
	c := e.Config
	production := c.Mode == config.ModeProduction
	// Only a load needs the bench, so a config that says nothing of it yet is fit for all else.
	described := slices.ContainsFunc(c.Piepa.Parts(), func(p piepa.Part) bool { return p.Set || p.Absent != "" })
	if _, err := c.Piepa.Check(production && described); err != nil {
		found = append(found, rowFor("piepa", err, ""))
	} else if production && !described {
		found = append(found, row{Check: "piepa", Result: resultWarning,
			Detail: "run and piepa apply will refuse until piepa describes the bench, or piepa.absent says why there is none"})
	}
	for _, part := range c.Piepa.Parts() {
		if part.Absent != "" && !part.Set {
			found = append(found, row{Check: part.Name, Result: resultAbsent, Detail: part.Absent})
		}
	}
	opened, err := bench.Open(e, c.Piepa, c.Policy.PersonaPrefixes, true)
	if err != nil {
		return slices.Compact(append(found, rowFor("piepa", err, "")))
	}
	pings := func(kind string, errs map[string]error) (failed bool) {
		for _, name := range slices.Sorted(maps.Keys(errs)) {
			found, failed = append(found, rowFor(kind+" "+name, errs[name], "it answers")), failed || errs[name] != nil
		}
		return failed
	}
	pings("resolver", opened.DNSCheck.Ping(ctx))
	routes, _ := opened.Routes.(*piepa.Routes)
	unreachable := routes != nil && pings("router", routes.Ping(ctx))
	if opened.Lock != nil {
		found = append(found, rowFor("lease", opened.Lock.CheckPermissions(ctx), "the lock can be taken and given back"))
	}

	status, err := bench.Controller(e).Status(ctx, "")
	if err == nil && status.Journal != nil { // there is nothing to survey then
		f := rowFor("isolation", status.Verdict(), "the bench is held by %v", status.Journal)
		if f.Result == resultOK {
			f.Result = resultWarning
		}
		return append(found, f)
	}
	found = append(found, rowFor("isolation", err, "the bench is not isolated"))
	if opened.Pods != nil {
		found = append(found, surveyRow(ctx, "pods", opened.Pods, "%d workloads can be paused"))
	}
	if routes != nil && !unreachable {
		found = append(found, surveyRow(ctx, "bgp", routes, "%d routes can be withdrawn or confirmed"))
		if c.Piepa.BGP.Witness.Kind == "" {
			found = append(found,
				row{Check: "witness", Result: resultWarning, Detail: "there is none, so no peer confirms a withdrawal"})
		}
	}
	return found
}

func surveyRow(ctx context.Context, check string, layer piepa.Layer, format string) row {
	changes, err := layer.Survey(ctx)
	if err == nil {
		err = layer.CheckPermissions(ctx, changes)
	}
	return rowFor(check, err, format, len(changes))
}
