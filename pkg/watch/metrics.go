package watch

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pure.example/pure/pkg/record"
)

// Metrics is what a Poller has seen, for Prometheus.
type Metrics struct {
	mode, issuer, changes, success, reachable, samples *prometheus.Desc

	mu         sync.Mutex
	targets    map[string]*series
	lastSample time.Time
}

type series struct {
	last      record.Decrypt // the last sample with a handshake
	reachable bool
	changes   int
	tally     record.Tally
}

// NewMetrics returns metrics with no target yet.
func NewMetrics() *Metrics {
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("pure_tls_decrypt_"+name, help, append([]string{"target"}, labels...), nil)
	}
	return &Metrics{
		mode:      desc("mode", "1 for the mode of the last handshake that completed.", "mode"),
		issuer:    desc("issuer_info", "The issuer of that handshake, and what its mode rests on.", "issuer", "basis"),
		changes:   desc("mode_changes_total", "Handshakes with another mode than the one before."),
		success:   desc("last_success_timestamp_seconds", "When a handshake last completed; 0 if none has."),
		reachable: desc("reachable", "1 if the last sample completed a handshake."),
		samples:   desc("samples_total", "Samples by mode.", "mode"),
		targets:   map[string]*series{}, lastSample: time.Now(),
	}
}

func (m *Metrics) observe(d *record.Decrypt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.targets[d.Target]
	m.lastSample = time.Now()
	if s == nil {
		s = new(series)
		m.targets[d.Target] = s
	}
	s.tally.Add(d.Mode)
	s.reachable = d.Mode != record.ModeOffline
	if !s.reachable {
		return
	}
	if s.last.Mode != "" && s.last.Mode != d.Mode {
		s.changes++
	}
	s.last = *d
}

// Describe implements prometheus.Collector. It describes nothing, since the series appear with the first
// sample.
func (*Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. It holds the lock, so that a scrape never sees two modes or two
// issuers.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	one := map[bool]float64{true: 1}
	for target, s := range m.targets {
		put := func(d *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(d, kind, value, append([]string{target}, labels...)...)
		}
		for mode, n := range map[record.Mode]int{
			record.ModeActive: s.tally.Active, record.ModeBypass: s.tally.Bypass,
			record.ModeUnclassified: s.tally.Unclassified, record.ModeOffline: s.tally.Offline,
		} {
			put(m.samples, prometheus.CounterValue, float64(n), string(mode))
			if mode != record.ModeOffline {
				put(m.mode, prometheus.GaugeValue, one[mode == s.last.Mode], string(mode))
			}
		}
		if s.last.Mode != "" {
			put(m.issuer, prometheus.GaugeValue, 1, s.last.Issuer, s.last.Basis)
		}
		put(m.success, prometheus.GaugeValue, float64(max(s.last.At.Unix(), 0)))
		put(m.changes, prometheus.CounterValue, float64(s.changes))
		put(m.reachable, prometheus.GaugeValue, one[s.reachable])
	}
}

// Handler serves /metrics and /healthz. The probe is healthy while it has taken a sample within
// maxAge, whatever that showed: a restart would not fix the firewall.
func (m *Metrics) Handler(maxAge time.Duration) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m)
	mux := http.NewServeMux()
	// Compression is off, since a compressor needs more memory than all the rest of the probe.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		m.mu.Lock()
		silence := time.Since(m.lastSample)
		m.mu.Unlock()
		if silence > maxAge {
			http.Error(w, "no sample for "+silence.Round(time.Second).String(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}
