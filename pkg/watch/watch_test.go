package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

var modes = rapid.SampledFrom(
	[]record.Mode{record.ModeActive, record.ModeBypass, record.ModeUnclassified, record.ModeOffline},
)

func serve(h http.Handler, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w
}

func TestMetricsCountFlipsAcrossSilence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, seen := NewMetrics(), rapid.SliceOfN(modes, 1, 20).Draw(t, "modes")
		for _, mode := range seen {
			m.observe(&record.Decrypt{Target: "a:443", Mode: mode, Issuer: "CN=\"\n" + string(mode)})
		}
		runs := slices.Compact(slices.DeleteFunc(seen, func(m record.Mode) bool { return m == record.ModeOffline }))
		text := serve(m.Handler(time.Hour), "/metrics").Body.String()
		if !strings.Contains(text, fmt.Sprintf("changes_total{target=\"a:443\"} %d\n", max(len(runs)-1, 0))) ||
			strings.Count(text, "issuer_info{") != min(len(runs), 1) {
			t.Fatal(text)
		}
	})
}

func TestHealthFailsOnlyWhenSamplingStalls(t *testing.T) {
	m := NewMetrics()
	h := m.Handler(time.Hour)
	m.lastSample = m.lastSample.Add(-2 * time.Hour)
	stalled := serve(h, "/healthz").Code
	m.observe(&record.Decrypt{Mode: record.ModeOffline})
	if offline := serve(h, "/healthz").Code; stalled != http.StatusServiceUnavailable || offline != http.StatusOK {
		t.Errorf("stalled %d, offline %d", stalled, offline)
	}
}

func TestThePanelHasAWitnessAndEveryCategory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *watchedOrigin {
			return &watchedOrigin{category: rapid.StringMatching("[a-c]").Draw(t, "category"), want: modes.Draw(t, "mode")}
		}), 1, 60).Draw(t, "members")
		n := rapid.IntRange(1, 20).Draw(t, "n")
		origins, active := choose(slices.Clone(all), n,
			record.ModeActive), func(m *watchedOrigin) bool { return m.want == record.ModeActive }
		if len(origins) != min(n, len(all)) || slices.ContainsFunc(all, active) != slices.ContainsFunc(origins, active) {
			t.Fatalf("%d chosen", len(origins))
		}
		for _, m := range all {
			if n >= 12 &&
				!slices.ContainsFunc(origins, func(p *watchedOrigin) bool { return p.category == m.category && p.want == m.want }) {
				t.Fatalf("none like %+v", m)
			}
		}
	})
}

func TestTheAdvisedPatternMatchesItsIssuerAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		issuer := rapid.StringMatching(`CN=[ -~]{1,40}`).Draw(t, "issuer")
		text := new(Prober).advice(&record.Decrypt{Issuer: issuer, Samples: record.Tally{Unclassified: 1}})
		quoted := regexp.MustCompile(`pattern: '((?:[^']|'')*)'\}\n`).FindStringSubmatch(text)[1]
		pattern := regexp.MustCompile(strings.ReplaceAll(quoted, "''", "'"))
		if !pattern.MatchString(issuer) || pattern.MatchString(issuer+" 2") {
			t.Fatal(text)
		}
	})
}
