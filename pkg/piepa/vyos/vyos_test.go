package vyos

import (
	"crypto/sha256"
	"errors"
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
	const (
		head = "Network          Next Hop            Metric LocPrf Weight Path\n"
		two  = "\nTotal number of prefixes 2\n"
		both = "[198.51.100.0/24 2001:db8:100::/48]"
	)
	rows := func(status string) string {
		return status + "198.51.100.0/24  10.0.0.1 0 i\n *                    10.0.0.3 0 i\n" +
			status + "2001:db8:100::/48\n                    :: 0 i\n"
	}
	for text, want := range map[string]string{
		"   " + head + rows("*> ") + two:     both,
		"   " + head + rows("N*>i") + two:    both,
		"    " + head + rows(" *> ") + two:   both,
		"     " + head + rows(" *> ") + two:  both, // FRR 10.1 and 10.2
		"     " + head + rows(" *>  ") + two: both,
		"   " + head + "*> 198.51.100.0     10.0.0.1 0 i\n*didead::/16        :: 0 i\n" + two: "[198.51.100.0/24 dead::/16]",
		"Originating default network 0.0.0.0":                                                 "[0.0.0.0/0]",
		"No BGP prefixes displayed, 0 exist":                                                  "[]",

		"":                                      "no table",
		"No such neighbor in this view/vrf":     "no table",
		"Prefix  Gateway\n" + rows("*> ") + two: "no table",
		"Originating default network\nPrefix  Gateway\n" + rows("*> ") + two: "counts 2 routes, and 1 were read",
		"   " + head + rows("*> "):                                "cut short",
		"   " + head + rows("*>          ") + two:                 "counts 2 routes, and 0 were read",
		"   " + head + "*> nonsense         10.0.0.1 0 i\n" + two: "no network",
	} {
		prefixes, err := parseTable(text)
		if got := fmt.Sprint(prefixes, err); !strings.Contains(got, want) || (err == nil) != (want[0] == '[') {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) piepa.Router {
	t.Setenv("KEY", "s3cret")
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	pin := fmt.Sprintf("%x", sha256.Sum256(server.Certificate().Raw))
	r, err := New(piepa.RouterOptions{URL: server.URL, KeyEnv: "KEY", Pin: pin}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestManyNetworksGoInRequestsOfUnderAMegabyte(t *testing.T) {
	networks, sent := tree{}, 0
	for i := range 10_000 {
		networks[fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)] = tree{}
	}
	all, err := sources([]string{"protocols", "bgp"},
		tree{"address-family": tree{"ipv4-unicast": tree{"network": networks}}},
		piepa.Query{Prefixes: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}})
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 1_000_000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		sent += strings.Count(r.PostFormValue("data"), `"op"`)
		fmt.Fprint(w, `{"success":true}`)
	})
	if err := errors.Join(err, r.Withdraw(t.Context(), all), r.Announce(t.Context(), all)); err != nil || sent != 20_000 {
		t.Errorf("%d operations, %v", sent, err)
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
	got := fmt.Sprint(id, peers, err)
	if got != "10.0.0.1[{{10.0.0.2 true []} 2} {{2001:db8:aaaa:bbbb::1 false []} 0}] <nil>" {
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
	// showing answers every show but the summary with a blank.
	showing := func(summary string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			data, asked := `""`, r.PostFormValue("data")
			for word, answer := range map[string]string{"showConfig": "{}", "exists": "false", "summary": summary} {
				if strings.Contains(asked, word) {
					data = answer
				}
			}
			fmt.Fprintf(w, `{"success":true,"data":%s}`, data)
		}
	}
	for says, handler := range map[string]http.HandlerFunc{
		"service https api rest":      http.NotFound,
		"cannot read its BGP summary": showing(`""`),
		"advertised-routes`: it is no table": showing(`"BGP router identifier 10.0.0.1,\nState/PfxRcd PfxSnt\n` +
			`10.0.0.2 4 1 7 7 0 0 0 00:00:03 0 2\nTotal number of neighbors 1"`),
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
		personas := []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}
		_, err := serve(t, handler).Read(t.Context(), piepa.Query{Prefixes: personas})
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
