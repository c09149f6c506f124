package capacity

import (
	"fmt"
	"math"
	"slices"

	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

const (
	// A queue that is served at the rate L and fed at R makes each second of load wait R/L-1 seconds longer.
	maxGrowth   = 0.03
	minAchieved = 0.9
	maxSlowdown = 1000 // ms, of the 95th percentile beyond that of the first valid step
	slowShare   = 0.05

	// RFC 9411's limits on the deviation of a sample, and the counts below which a share is only rounding.
	maxRateDeviation, rateSlack = 0.05, 2
	maxOpenDeviation, openSlack = 0.10, 5

	busyCPU    = 0.8
	maxLateMS  = 100
	maxVUs     = 5000 // of one runner, at about 1 MiB each
	countSlack = 2    // connections that fall on the edge of a phase
)

// judge fills in a step's figures, and says why it is not valid.
func judge(step *result.LoadStep, l *Load, f figures) {
	phase, ms := f.sustain, min(f.elapsedMS-float64(l.WarmUpMS), float64(l.SustainMS))
	if f.complete(l) {
		ms = float64(l.SustainMS)
	} else if phase.requests == 0 {
		phase, ms = f.warmUp, min(f.elapsedMS, float64(l.WarmUpMS))
	}
	if ms > 0 {
		step.Achieved, step.Mbps = stats.Round(float64(phase.done)*1000/ms, 1), stats.Round(float64(phase.bytes)*8/1000/ms, 2)
	}
	step.DurationMS = result.Spread{Median: stats.Round(phase.duration.Median, 1), P95: stats.Round(phase.duration.P95, 1)}
	step.Connections, step.Failed, step.Dropped = f.connections, f.warmUp.failed+f.sustain.failed, f.dropped
	step.GeneratorCPU = stats.Round(f.cpu, 2)
	if l.Decrypted {
		step.Undecrypted = f.otherMode
	}
	step.EndedBy, step.Why = objection(l, f)
	step.Valid = step.EndedBy == ""
	if step.Valid || f.otherMode > 0 {
		return
	}
	if why := f.generatorLimit(l); why != "" {
		step.EndedBy, step.Why = result.EndedGenerator, step.Why+"; "+why
	}
}

// complete reports whether every connection of the step began and ended. Those due in its last moment need not
// begin, since k6 stops on time even when it runs a little late.
func (f figures) complete(l *Load) bool {
	due := l.Rate * float64(l.WarmUpMS+l.SustainMS-maxLateMS) / 1000
	return f.connections >= f.begun && float64(f.connections) >= due-float64(countSlack*f.runners)
}

func objection(l *Load, f figures) (endedBy, why string) {
	switch {
	case f.otherMode > 0 && l.Decrypted:
		return result.EndedUndecrypted, "a connection passed undecrypted"
	case f.otherMode > 0:
		return result.EndedDecrypted, "a connection was decrypted"
	case f.sustain.failed > l.MaxFailed:
		return result.EndedFailures, result.Counted(f.sustain.failed, "connection") + " failed"
	case f.dropped > 0:
		return result.EndedBacklog, fmt.Sprintf("%d connections were open at once", l.VUs)
	case f.slow > l.MaxSlow:
		return result.EndedLatency, fmt.Sprintf("%s took over %d ms", result.Counted(f.slow, "request"), l.SlowMS)
	case f.growthMS > maxGrowth*float64(l.SustainMS)*2/3:
		return result.EndedBacklog, fmt.Sprintf("the delay grew by %.0f ms", f.growthMS)
	case f.sustain.done == 0 || float64(f.sustain.done) < minAchieved*l.planned()-countSlack:
		return result.EndedBacklog, fmt.Sprintf("%d of %.0f connections ended in time", f.sustain.done, l.planned())
	case !f.complete(l):
		return result.EndedBacklog, "some connections never ended"
	case deviates(f.done, maxRateDeviation, rateSlack):
		return result.EndedUnsteady, "the rate deviated by 5% or more"
	case deviates(f.open, maxOpenDeviation, openSlack):
		return result.EndedUnsteady, "the open connections deviated by 10% or more"
	}
	return "", ""
}

// generatorLimit says how k6 itself was at its limit, if it was.
func (f figures) generatorLimit(l *Load) string {
	switch {
	case f.cpu >= busyCPU:
		return fmt.Sprintf("k6 used %.0f%% of the CPU", 100*f.cpu)
	case f.dropped > 0 && int64(l.VUs) >= maxVUs*f.runners:
		return "k6 had no more VUs"
	// k6 does not number the connections that it drops, so all after them look late.
	case f.dropped == 0 && f.latenessMS > maxLateMS:
		return fmt.Sprintf("k6 ran %.0f ms late", f.latenessMS)
	}
	return ""
}

func deviates(samples []float64, share, slack float64) bool {
	if len(samples) == 0 {
		return false
	}
	middle := stats.Median(slices.Clone(samples))
	return slices.ContainsFunc(samples, func(v float64) bool { return math.Abs(v-middle) >= max(share*middle, slack) })
}
