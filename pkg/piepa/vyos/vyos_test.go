package vyos

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/piepa"
)

func TestTables(t *testing.T) {
	const head = "   Network          Next Hop            Metric LocPrf Weight Path\n"
	for text, want := range map[string]string{
		"":                                    "[] true",
		"No such neighbor in this view/vrf":   "[] false",
		"Invalid command: show [bgp]":         "[] false",
		"Originating default network 0.0.0.0": "[0.0.0.0/0] true",
		head + "*> 198.51.100.0     10.0.0.1 0 i\n*                   10.0.0.3 0 i\n*>i2001:db8:100::/48\n            " +
			"        :: 0 i\n\nTotal number of prefixes 2\n": "[198.51.100.0/24 2001:db8:100::/48] true",
		head + "*> nonsense         10.0.0.1 0 i\n": "[] false",
	} {
		prefixes, ok := parseTable(text)
		if got := fmt.Sprint(prefixes, ok); got != want {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestSummary(t *testing.T) {
	id, peers, err := parseSummary(`BGP router identifier 10.0.0.1, local AS number 1 vrf-id 0
Neighbor        V         AS   MsgRcvd   MsgSent   TblVer  InQ OutQ  Up/Down State/PfxRcd   PfxSnt
10.0.0.2        4      65000         7         7        0    0    0 00:00:03            0        2
10.0.0.3        4          3         0         0        0    0    0    never Idle (Admin)        0
2001:db8:aaaa:bbbb::1
                4          3         0         0        0    0    0    never       Active        0

Total number of neighbors 3
`)
	if got := fmt.Sprint(id, peers, err); got != "10.0.0.1[{10.0.0.2 true []} {2001:db8:aaaa:bbbb::1 false []}] <nil>" {
		t.Error(got)
	}
}

func TestLeaves(t *testing.T) {
	got := fmt.Sprint(leaves(nil, tree{"backdoor": tree{}, "route-map": "M", "tag": []any{"1", "2"}}), leaves(nil, tree{}))
	if got != "[[backdoor] [route-map M] [tag 1] [tag 2]] [[]]" {
		t.Error(got)
	}
}

func TestBadReplies(t *testing.T) {
	t.Setenv("KEY", "s3cret")
	for says, handler := range map[string]http.HandlerFunc{
		"the API is enabled": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>", http.StatusServiceUnavailable)
		},
		"307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"bad key …": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"success":false,"error":"bad key s3cret"}`)
		},
		"in the VRF blue": func(w http.ResponseWriter, r *http.Request) {
			data := `{"name":{"blue":{"protocols":{"bgp":{"address-family":` +
				`{"ipv4-unicast":{"network":{"198.51.100.0/24":{}}}}}}}}}`
			if strings.Contains(r.PostFormValue("data"), "exists") {
				data = "true"
			}
			fmt.Fprintf(w, `{"success":true,"data":%s,"error":null}`, data)
		},
	} {
		server := httptest.NewTLSServer(handler)
		defer server.Close()
		r, err := New(
			piepa.RouterOptions{URL: server.URL, KeyEnv: "KEY", Pin: fmt.Sprintf("%x", sha256.Sum256(server.Certificate().Raw))},
			time.Minute)
		if err == nil {
			_, err = r.Read(t.Context(), piepa.Query{Prefixes: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}})
		}
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
