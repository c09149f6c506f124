package check

import (
	"cmp"
	"context"
	"time"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// maxRecent is the age up to which a site is taken not to have changed since its baseline.
const maxRecent = 15 * time.Minute

func recent(p record.Pair) bool { return p.Firewall.At.Sub(p.Baseline.At) <= maxRecent }

// revisit asks for a record's URL again. It returns nil if the path has failed, which later visits will report.
func revisit(ctx context.Context, t Tools, client *fetch.Client, r *record.Record) *record.Visit {
	request := fetch.Request{Depth: fetch.DepthFetch, Fresh: true, Baseline: r.Baseline(), WholeBody: t.Thorough}
	res, err := client.Visit(ctx, request.For(r))
	if err != nil {
		return nil
	}
	return &res.Visit
}

// onSecondVisit returns a Confirm that wants judge to find something on another visit through the firewall too.
func onSecondVisit(
	judge func(record.Pair) []record.Finding,
) func(context.Context, Tools, *record.Record, record.Pair) bool {
	return func(ctx context.Context, t Tools, r *record.Record, p record.Pair) bool {
		again := revisit(ctx, t, t.Client, r)
		return again == nil || again.Failure != nil && again.Status == 0 ||
			len(judge(record.Pair{Baseline: p.Baseline, Firewall: &record.PVP{Visit: *again}})) > 0
	}
}

// requestFor returns the request for a URL that a visit to r has led to.
func requestFor(r *record.Record, url string) fetch.Request {
	return fetch.Request{URL: url, Depth: fetch.DepthFetch, Opaque: r.FromBrowsing(), Baseline: r.Baseline()}
}

// originOf returns a URL's scheme, host and port.
func originOf(url string) string {
	u, _ := normalize.Parse(url)
	return u.Scheme + "://" + u.Authority()
}

// failureOf describes how a visit failed, unless a safety rule, a pause or our own path stopped it.
func failureOf(v *record.Visit) string {
	f := v.Failure
	if f == nil || fetch.SafetyReason(f) != "" || fetch.OwnPathFailed(f) || f.Kind == record.KindRateLimited {
		return ""
	}
	return f.String()
}

func timing(v *record.Visit) *record.Timing { return cmp.Or(v.LastHop().Timing, &record.Timing{}) }
