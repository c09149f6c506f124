package capacity

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/result"
)

const summaryPrefix = "pure-step "

// phaseFigures are the counts of a step's warm-up, or of its sustain phase.
type phaseFigures struct {
	requests, failed int64
	done, bytes      int64 // of the connections that ended well within the phase
	duration         result.Spread
}

// figures is what the runners of one step measured together. Counts are added up, and of times the
// longest is taken.
type figures struct {
	runners, ready  int64 // those that left a summary, and those that began the load
	warmUp, sustain phaseFigures
	begun           int64
	connections     int64 // that ended
	dropped, slow   int64
	otherMode       int64 // connections that were not in the path's decrypt mode
	otherModeIdle   int64 // the same before the load

	elapsedMS  float64
	latenessMS float64   // the 95th percentile of how late k6 began a connection
	growthMS   float64   // of a connection's median time, from the first third of the sustain phase to the last
	done, open []float64 // by sample
	cpu        float64
}

// readFigures adds up the summaries in k6's output.
func readFigures(out Output, l *Load) figures {
	f := figures{cpu: out.CPU}
	if l.SampleMS > 0 {
		f.done, f.open = make([]float64, l.SustainMS/l.SampleMS), make([]float64, l.SustainMS/l.SampleMS)
	}
	for _, log := range out.Logs {
		for line := range strings.Lines(log) {
			if text, found := strings.CutPrefix(line, summaryPrefix); found && gjson.Valid(text) {
				f.add(gjson.Parse(text).Map(), l)
			}
		}
	}
	return f
}

func (f *figures) add(metrics map[string]gjson.Result, l *Load) {
	count := func(name string) int64 { return metrics[name].Get("count").Int() }
	value := func(name, statistic string) float64 { return metrics[name].Map()[statistic].Num }
	f.runners++
	f.ready += count("ready")
	for name, p := range map[string]*phaseFigures{"warm_up_": &f.warmUp, "sustain_": &f.sustain} {
		p.requests += count(name + "duration")
		p.failed += count(name + "failed")
		p.done += count(name + "done")
		p.bytes += count(name + "bytes")
		p.duration.Median = max(p.duration.Median, value(name+"duration", "med"))
		p.duration.P95 = max(p.duration.P95, value(name+"duration", "p(95)"))
	}
	f.begun += count("lateness")
	f.connections += count("clock")
	f.dropped += count("dropped_iterations")
	f.slow += count("slow")
	f.otherMode += count("other_mode")
	f.otherModeIdle += count("other_mode_idle")
	f.elapsedMS = max(f.elapsedMS, value("clock", "max"))
	f.latenessMS = max(f.latenessMS, value("lateness", "p(95)"))
	if count("third_0") > 0 && count("third_2") > 0 {
		f.growthMS = max(f.growthMS, value("third_2", "med")-value("third_0", "med"))
	}
	for i := range f.done {
		f.done[i] += float64(count(fmt.Sprint("done_", i)))
		f.open[i] += float64(count(fmt.Sprint("busy_", i))) / float64(l.SampleMS)
	}
}

// complaint returns the last error that k6 printed.
func complaint(out Output) string {
	last := "it printed no reason"
	for _, log := range out.Logs {
		for line := range strings.Lines(log) {
			if _, message, found := strings.Cut(line, "level=error msg="); found {
				last, _, _ = strings.Cut(strings.Trim(message, "\"\n"), " at ")
			}
		}
	}
	return last
}
