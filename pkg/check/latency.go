package check

import (
	"fmt"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// The causes of slow. Scripts match on these words.
const (
	heldDownload      = "held-download"
	throttledDownload = "throttled-download"
)

const (
	largeDownload = 1 << 20
	// A throttled body takes so many times as long as the baseline's, and at least throttledMS more.
	throttledTimes, throttledMS = 4, 500
)

var latency = Check{
	ID: result.Slow, Severity: result.SeverityWarn,
	Wording: Wording{
		"The firewall adds 100 ms or more to %s.",
		"check the firewall's load, and what it looks up before it lets a request pass",
	},
	ByCause: map[string]Wording{
		heldDownload: {
			"The firewall holds a download back for %s.",
			"make the firewall pass large files on while it scans them (mitmproxy: stream_large_bodies=1m)",
		},
		throttledDownload: {
			"The firewall slows a download down for %s.",
			"look for a bandwidth limit on the firewall (Squid: delay_pools), or a scanner that trickles files",
		},
	},
	Explains: func(base, v *record.Visit) bool {
		return base.Failure == nil && base.Status == v.Status && stillArriving(v)
	},
	Measure: func(p record.Pair) { p.Firewall.DeltaMS = addedMS(p.Baseline, &p.Firewall.Visit) },
	Judge: func(p record.Pair) []record.Finding {
		if f := slowDownload(p); f != nil {
			return f
		}
		added := p.Firewall.DeltaMS
		if added == nil || *added < record.SlowMS || p.Firewall.Cached || !p.Firewall.Paired {
			return nil
		}
		return []record.Finding{{Evidence: fmt.Sprintf("%+.0f ms in paired visits", *added)}}
	},
}

func stillArriving(v *record.Visit) bool {
	return v.Failure != nil && v.Failure.Detail == record.DetailStillArriving
}

func slowDownload(p record.Pair) []record.Finding {
	base, v := p.Baseline, &p.Firewall.Visit
	if base == nil || base.Content == nil || v.Content == nil || p.Firewall.Outcome != record.OutcomeOK ||
		fetch.IsHTML(v.ContentType) {
		return nil
	}
	before, now := timing(base), timing(v)
	var f record.Finding
	switch {
	case stillArriving(v), v.Size >= minRanged && now.Body > max(throttledTimes*before.Body, before.Body+throttledMS):
		f.Cause = throttledDownload
		f.Evidence = fmt.Sprintf("%d bytes took %.0f ms; directly, %d took %.0f ms", v.Size, now.Body, base.Size, before.Body)
	// A held body comes late, and then at once.
	case v.Size >= minRanged && now.FirstByte > before.FirstByte+heldMS && now.FirstByte > now.Body &&
		(v.Size >= largeDownload || 2*now.Body < before.Body):
		f.Cause = heldDownload
		f.Evidence = fmt.Sprintf("its first byte came after %.0f ms; directly, after %.0f ms",
			now.FirstByte, before.FirstByte)
	default:
		return nil
	}
	return []record.Finding{f}
}

// addedMS compares the same hosts, each from the start of its connection to its
// first byte. DNS is left out, as it is cached, and so is the body, whose size may differ.
// Of a browser's visit only the first hop is timed.
func addedMS(base, v *record.Visit) *float64 {
	if !base.Answered() || base.Stream != nil || !v.Answered() || len(base.Hops) == 0 || len(v.Hops) == 0 ||
		len(base.Hops) != len(v.Hops) && v.Browser == nil {
		return nil
	}
	hops := v.Hops
	if v.Browser != nil {
		hops = hops[:1]
	}
	var sum float64
	for i, hop := range hops {
		now, before := hop.Timing, base.Hops[i].Timing
		if now == nil || before == nil || hop.Host != base.Hops[i].Host {
			return nil
		}
		sum += now.Connect + now.TLS + now.FirstByte - before.Connect - before.TLS - before.FirstByte
	}
	return new(stats.Round(sum, 1))
}
