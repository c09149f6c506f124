package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/result"
)

// parsePeriods reads the metrics that k6.js keeps for each part of a run. Other scripts have none.
func parsePeriods(metrics gjson.Result) (periods []result.LoadPeriod) {
	start := metrics.Get("pure_start_time.value").Int()
	for name, trend := range metrics.Map() {
		var from, to int64
		_, err := fmt.Sscanf(name, "pure_%ds_to_%ds_duration", &from, &to)
		if err != nil || start == 0 || to <= from || !trend.Get("count").Exists() {
			continue
		}
		figures := trend.Map()
		periods = append(periods, result.LoadPeriod{
			At: time.UnixMilli(start + from*1000).UTC(), Seconds: to - from, Requests: figures["count"].Int(),
			Failed:     metrics.Get(strings.TrimSuffix(name, "duration") + "failed.count").Int(),
			DurationMS: spread(figures["med"].Num, figures["p(95)"].Num),
		})
	}
	slices.SortFunc(periods, func(a, b result.LoadPeriod) int { return a.At.Compare(b.At) })
	return periods
}
