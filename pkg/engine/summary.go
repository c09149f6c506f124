package engine

import (
	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// Summary is what an engine says of its own load.
type Summary struct {
	result.Load
	Visits    int64               // those that were started
	Timed     bool                // DurationMS holds a 95th percentile
	Untrusted int64               // the failed requests that met a certificate outside the CA bundle
	Unproxied int64               // the requests that were not sent to the proxy
	Issuers   map[string][]string // the common names of the issuers that the engine saw, by host
}

// ParseSummary reads k6's exported summary or the Playwright script's. It returns nil for any other text.
func ParseSummary(text []byte) *Summary {
	if !gjson.ValidBytes(text) {
		return nil
	}
	switch root := gjson.ParseBytes(text); {
	case root.Get("engine").Str == "playwright":
		return parsePlaywright(root)
	case root.Get("metrics").IsObject() && root.Get("root_group").Exists():
		return parseK6(root.Get("metrics"))
	}
	return nil
}

func parseK6(metrics gjson.Result) *Summary {
	s := &Summary{Visits: metrics.Get("iterations.count").Int(), Untrusted: metrics.Get("pure_untrusted.count").Int()}
	s.Unproxied = metrics.Get("pure_unproxied.count").Int()
	s.Requests = metrics.Get("http_reqs.count").Int()
	s.Failed = metrics.Get("http_req_failed.passes").Int() // k6 counts a true value, here a failure, as a pass
	s.Dropped = metrics.Get("dropped_iterations.count").Int()
	s.Periods = parsePeriods(metrics)

	// k6 times the handshake and the request apart. Where a script has not added them up for each
	// request, the sum of their quantiles is used.
	trends := []string{"pure_request_duration"}
	if !metrics.Get(trends[0]).Exists() {
		trends = []string{"http_req_blocked", "http_req_duration"}
	}
	for _, name := range trends {
		trend := metrics.Get(name).Map()
		s.Timed = trend["p(95)"].Exists()
		s.DurationMS = spread(s.DurationMS.Median+trend["med"].Num, s.DurationMS.P95+trend["p(95)"].Num)
	}
	return s
}

// parsePlaywright counts a visit as one request, since only whole visits succeed or fail.
func parsePlaywright(root gjson.Result) *Summary {
	s := &Summary{Visits: root.Get("visits").Int(), Issuers: map[string][]string{}}
	s.Requests, s.Failed, s.Dropped = s.Visits, root.Get("failed").Int(), root.Get("dropped").Int()
	p95 := root.Get("duration_ms.p95")
	s.Timed = p95.Exists()
	s.DurationMS = spread(root.Get("duration_ms.median").Num, p95.Num)
	for host, names := range root.Get("issuers").Map() {
		for _, name := range names.Array() {
			s.Issuers[host] = append(s.Issuers[host], name.Str)
		}
	}
	return s
}

func spread(median, p95 float64) result.Spread {
	return result.Spread{Median: stats.Round(median, 2), P95: stats.Round(p95, 2)}
}
