package report

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"pure.example/pure/pkg/result"
)

// Prometheus writes the result as gauges. They name no site, as metrics are shared widely.
func Prometheus(w io.Writer, res *result.Result) error {
	g := gauges{
		registry: prometheus.NewRegistry(), byName: map[string]*prometheus.GaugeVec{},
		labels: prometheus.Labels{
			"scope": validText(res.Subject.Scope), "firewall": validText(res.Subject.Firewall), "command": res.Command(),
		},
	}
	g.addVerdict(res)
	g.addSections(res)
	families, err := g.registry.Gather()
	for _, family := range families {
		_, writeErr := expfmt.MetricFamilyToText(w, family)
		err = cmp.Or(err, writeErr)
	}
	return err
}

type gauges struct {
	registry *prometheus.Registry
	labels   prometheus.Labels // of every gauge
	byName   map[string]*prometheus.GaugeVec
}

func validText(text string) string { return strings.ToValidUTF8(text, "?") }

// add adds value to the gauge with these labels, which come as pairs of a name and a value.
func (g gauges) add(name, help string, value float64, labels ...string) {
	var names, values []string
	for pair := range slices.Chunk(labels, 2) {
		names, values = append(names, pair[0]), append(values, validText(pair[1]))
	}
	if g.byName[name] == nil {
		options := prometheus.GaugeOpts{Name: "pure_result_" + name, Help: help, ConstLabels: g.labels}
		g.byName[name] = prometheus.NewGaugeVec(options, names)
		g.registry.MustRegister(g.byName[name])
	}
	g.byName[name].WithLabelValues(values...).Add(value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (g gauges) addVerdict(res *result.Result) {
	for _, v := range []result.Verdict{result.Pass, result.Unproven, result.Fail} {
		g.add("verdict", "1 for the verdict of the result.", oneIf(v == res.Verdict), "verdict", string(v))
	}
	// A result of unknown age counts as stale.
	ended := max(cmp.Or(res.Subject.Ended, res.Subject.Began).Unix(), 0)
	g.add("timestamp_seconds", "When the measurement ended.", float64(ended))
	g.add("coverage_ratio", "The share of what was asked for that was tested.", res.Coverage.Share)
	g.add("tested", "The URLs or cases that were tested.", float64(res.Coverage.Tested))
	d := res.Decryption
	for mode, hosts := range map[string]int{"active": d.Active, "bypass": d.Bypass, "other": d.Other} {
		g.add("hosts", "The hosts that work over TLS, by decrypt mode.", float64(hosts), "mode", mode)
	}
	for _, f := range res.Findings {
		labels := []string{"id", f.ID, "cause", f.Cause, "severity", string(f.Severity)}
		g.add("findings", "The findings.", 1, labels...)
		g.add("finding_urls", "The URLs that a finding concerns.", float64(f.URLs), labels...)
	}
}

func (g gauges) addSections(res *result.Result) {
	if res.Grade != nil {
		g.add("grade", "1 for the safety grade.", 1, "grade", string(res.Grade.Safety))
	}
	if res.Changes != nil {
		g.add("regressions", "The URLs that got worse since the earlier run.", float64(res.Changes.Regressions))
	}
	if l := res.Load; l != nil {
		for state, n := range map[string]int64{"all": l.Requests, "failed": l.Failed, "dropped": l.Dropped} {
			g.add("load_requests", "The requests of the load.", float64(n), "state", state)
		}
	}
	if c := res.Cost; c != nil {
		g.addCost("handshake", c.Handshake)
		g.addCost("first_byte", c.FirstByte)
		g.addCost("last_byte", c.LastByte)
		g.addCost("page_load", c.PageLoad)
	}
	if c := res.Capacity; c != nil {
		g.addLimit("connections_per_second", c.Connections, 1)
		g.addLimit("mix_per_second", c.Mix, 1)
		g.addLimit("bytes_per_second", c.Throughput, 1e6/8)
	}
}

func (g gauges) addCost(phase string, delay *result.Interval) {
	if delay == nil {
		return
	}
	for figure, ms := range map[string]float64{"median": delay.Median, "low": delay.Low, "high": delay.High} {
		g.add("cost_seconds", "The delay that the firewall adds, with its 95% interval.", ms/1000,
			"phase", phase, "figure", figure)
	}
}

func (g gauges) addLimit(name string, limit *result.Limit, factor float64) {
	if limit != nil {
		g.add("capacity_"+name, "The highest valid load.", limit.Value*factor, "at_least", strconv.FormatBool(limit.AtLeast))
	}
}
