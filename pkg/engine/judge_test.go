package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

func timed(ms, weight float64) *record.Record {
	hop := record.Hop{Host: "a.test", Status: 200, Timing: &record.Timing{TLS: ms / 2, FirstByte: ms / 2}}
	hop.TLS = &record.TLS{Decrypt: record.ModeActive, Issuer: `CN=Acme\, Inc. CA,O=Acme`}
	return &record.Record{
		Host: "a.test", Plan: &record.Plan{Weight: weight}, PVP: &record.PVP{Visit: record.Visit{Hops: []record.Hop{hop}}},
	}
}

// k6Summary is that of a script with no metric of its own, as in the plans of format 1.
func k6Summary(requests, failed, dropped int, handshake float64) string {
	return fmt.Sprintf(`{"root_group":{},"metrics":{"http_reqs":{"count":%d},"iterations":{"count":%[1]d},
		"http_req_failed":{"passes":%d},"dropped_iterations":{"count":%d},
		"http_req_blocked":{"med":1,"p(95)":%g},"http_req_duration":{"med":1,"p(95)":100}}}`,
		requests, failed, dropped, handshake)
}

func TestJudge(t *testing.T) {
	const page = `{"engine":"playwright","visits":200,"failed":0,"dropped":0`
	const timedPage = page + `,"duration_ms":{"median":1,"p95":2}`
	// A manifest with no thresholds gets the defaults, whatever the config says.
	ref := NewReference([]*plan.Folder{{Manifest: plan.Manifest{Load: plan.Load{Seconds: 60, Visits: 200}}}},
		plan.Thresholds{MaxFailed: 0.9, MaxSlowdownMS: 1e6})
	ref.Add(timed(100, 1))
	for _, c := range []struct {
		seconds       time.Duration
		summary, want string
	}{
		{60, k6Summary(200, 1, 0, 1000), ""},
		{60, k6Summary(200, 2, 0, 0), "fail failed"},
		{60, k6Summary(198, 0, 2, 0), "fail failed"},
		{60, k6Summary(200, 0, 0, 1001), "fail slow"},
		{60, k6Summary(200, 200, 0, 0), "fail failed,unproven no-requests"},
		{60, k6Summary(0, 0, 0, 0), "unproven no-requests"},
		{60, k6Summary(100, 0, 0, 0), "warn part-of-plan"},
		{47, k6Summary(200, 0, 0, 0), "unproven ended-early"},
		{47, "", "unproven ended-early"},
		{48, "", "warn no-summary"},
		{60, `{"visits":7}`, "warn no-summary"},
		{60, page + "}", "warn no-timing"},
		{60, timedPage + `,"issuers":{"a.test":["Acme, Inc. CA"],"other.test":["R3"]}}`, ""},
		{60, timedPage + `,"issuers":{"a.test":["Acme, Inc. CA","R3"]}}`, "unproven other-issuer"},
	} {
		var got []string
		for _, f := range ref.Judge(Outcome{c.seconds * time.Second, true, ParseSummary([]byte(c.summary))}) {
			got = append(got, string(f.Severity)+" "+f.Cause)
			if !strings.HasSuffix(f.Title, ".") || f.Evidence == "" || f.Remedy == "" {
				t.Errorf("%+v is not whole", f)
			}
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%d s and %s give %v, want %q", c.seconds, c.summary, got, c.want)
		}
	}
}

func TestTheReferenceIsWeightedAsTheLoadIs(t *testing.T) {
	for slowShare, want := range map[float64]float64{0.01: 100, 0.5: 3000} {
		ref := NewReference(nil, plan.Defaults().Thresholds())
		ref.Add(timed(3000, slowShare))
		for range 99 {
			ref.Add(timed(100, (1-slowShare)/99))
		}
		if got := ref.p95(); got != want {
			t.Errorf("with a slow share of %v the 95th percentile is %v, want %v", slowShare, got, want)
		}
	}
}
