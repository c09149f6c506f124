package discover

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// The stand-ins follow the vendors' published shapes. They prove nothing about a live service.

const standInSecret = "s3cret-key"

var standInNow = time.Date(2031, 1, 10, 12, 0, 0, 0, time.UTC)

type standIn struct {
	*http.ServeMux
	*httptest.Server
	t   *testing.T
	dir string
}

func newStandIn(t *testing.T) *standIn {
	mux := http.NewServeMux()
	s := &standIn{mux, httptest.NewServer(mux), t, t.TempDir()}
	t.Cleanup(s.Close)
	t.Setenv("VENDOR_SECRET", standInSecret)
	return s
}

func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// env has section as the config's api section, in which URL stands for the stand-in's.
func (s *standIn) env(section string, stdout, stderr io.Writer) *env.Env {
	e := &env.Env{Stdout: stdout, Stderr: stderr, Clock: func() time.Time { return standInNow }}
	config := lab.WriteFile(s.dir, "pure.yaml", "state: state\napi: {rate: 1000, "+strings.ReplaceAll(section, "URL", s.URL)+"}\n")
	if err := e.Configure(config, nil); err != nil {
		s.t.Fatal(err)
	}
	return e
}

func (s *standIn) discover(section string, o Options) (brief, messages string, err error) {
	var stdout, stderr bytes.Buffer
	err = Run(s.t.Context(), s.env(section, &stdout, &stderr), o)
	if all := fmt.Sprint(stdout.String(), stderr.String(), err); strings.Contains(all, standInSecret) || strings.Contains(all, "10.0.") {
		s.t.Errorf("a secret or a client got out: %s", all)
	}
	for r := range record.Stored(&stdout) {
		brief += fmt.Sprintln(r.URL, r.Hits, r.Clients, r.Sources, r.AsOf.Format(time.DateTime), r.Category)
	}
	return brief, stderr.String(), err
}

func (s *standIn) want(section string, o Options, want string) string {
	s.t.Helper()
	got, messages, err := s.discover(section, o)
	if strings.TrimSpace(got) != want || err != nil {
		s.t.Errorf("got %q, %v; want %q\n%s", got, err, want, messages)
	}
	return messages
}

func (s *standIn) fails(section string, o Options, want string) {
	s.t.Helper()
	if got, _, err := s.discover(section, o); got != "" || err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("got %q, %v; want an error with %q", got, err, want)
	}
}

func TestPANOS(t *testing.T) {
	s := newStandIn(t)
	var calls atomic.Int64
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		switch n := calls.Add(1); {
		case r.Header.Get("X-PAN-KEY") != standInSecret:
			w.WriteHeader(http.StatusForbidden)
		case n == 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case r.FormValue("action") != "get" && r.FormValue("query") != "(receive_time geq '2031/01/10 07:00:00') and (receive_time leq '2031/01/10 08:59:59')":
			say(w, `<response status="error" code="17"><msg><line>bad query</line></msg></response>`)
		case r.FormValue("action") != "get":
			say(w, `<response status="success" code="19"><result><job>%s</job></result></response>`, r.FormValue("skip"))
		case n == 3:
			say(w, `<response status="success"><result><job><id>0</id><status>ACT</status></job></result></response>`)
		default:
			skip, _ := strconv.Atoi(r.FormValue("job-id"))
			say(w, `<response status="success"><result><job><id>0</id><status>FIN</status></job><log><logs>`)
			for i := skip; i < min(skip+5000, 5012); i++ {
				say(w, `<entry logid="%d"><receive_time>2031/01/10 08:00:00</receive_time><src>10.0.0.%d</src><dport>443</dport><app>ssl</app>`+
					`<action>alert</action><category>news</category><misc>a.test/a?b=1&amp;c=2</misc></entry>`, i, i%12)
			}
			say(w, `</logs></log></result></response>`)
		}
	})
	const section = `panos: {url: "URL", key_env: VENDOR_SECRET, timezone: America/Sao_Paulo}`
	s.want(section, Options{APIs: []string{"panorama"}, For: 2 * time.Hour}, "https://a.test/a?b=1&c=2 5012 12 [api] 2031-01-10 11:00:00 news")
	s.fails(section, Options{APIs: []string{"panos"}}, "the device says: bad query")
	t.Setenv("VENDOR_SECRET", "wrong")
	s.fails(section, Options{APIs: []string{"panos"}}, "403 Forbidden")
}

func TestCredentialsGoNowhereElse(t *testing.T) {
	s, other := newStandIn(t), newStandIn(t)
	other.HandleFunc("/", func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	s.Handle("/", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	s.fails(`panos: {url: "URL", key_env: VENDOR_SECRET}`, Options{APIs: []string{"panos"}}, "was not given the credentials")
	if _, _, err := s.discover(`panos: {url: "http://fw.invalid", key_env: VENDOR_SECRET}`, Options{APIs: []string{"panos"}}); fault.ExitCode(err) != fault.ExitUsage {
		t.Errorf("a key would go out without TLS: %v", err)
	}
}

func TestCortex(t *testing.T) {
	s := newStandIn(t)
	var tokens, polls atomic.Int64
	s.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		say(w, `{"access_token":"t%d","refresh_token":"next"}`, tokens.Add(1))
	})
	s.HandleFunc("POST /query/v2/jobs", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte("`7.firewall.url`")) || !bytes.Contains(body, []byte("2031-01-09 12:00:00")) {
			t.Errorf("the query is %s", body)
		}
		w.WriteHeader(http.StatusCreated)
		say(w, `{"jobId":"j1"}`)
	})
	s.HandleFunc("GET /query/v2/jobResults/j1", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("pageCursor"))
		if polls.Add(1) == 1 {
			say(w, `{"state":"RUNNING"}`)
		} else if page > 4 && r.Header.Get("Authorization") == "Bearer t1" {
			w.WriteHeader(http.StatusUnauthorized) // it has expired
		} else {
			cursor := map[bool]string{true: fmt.Sprintf(`"%d"`, page+1), false: "null"}[page < 9]
			say(w, `{"state":"DONE","page":{"pageCursor":%s,"result":{"data":[{"uri":"%s/a","url_domain":"a.test","dest_port":443,`+
				`"source_ip":{"value":"10.0.0.%d"},"action":{"value":"alert"},"time_generated":1925712000000000}]}}}`, cursor, []string{"", "a.test"}[page%2], page)
		}
	})
	file := lab.WriteFile(s.dir, "refresh", "first\n")
	s.want(`cortex: {url: "URL", token_url: "URL/token", instance: 7, client_secret_env: VENDOR_SECRET, refresh_token_file: refresh}`,
		Options{APIs: []string{"cortex"}}, "https://a.test/a 10 10 [api] 2031-01-09 08:00:00")
	if kept, _ := os.ReadFile(file); string(kept) != "next\n" {
		t.Errorf("the refresh token is %q", kept)
	}
}

func TestUmbrellaSplitsItsWindow(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("POST /auth/v2/token", func(w http.ResponseWriter, r *http.Request) {
		if _, secret, _ := r.BasicAuth(); secret == standInSecret {
			say(w, `{"access_token":"t"}`)
		}
	})
	s.HandleFunc("GET /reports/v2/activity/{kind}", func(w http.ResponseWriter, r *http.Request) {
		say(w, `{"data":{"redirect":"/region/%s?%s"}}`, r.PathValue("kind"), r.URL.RawQuery)
	})
	s.HandleFunc("GET /region/{kind}", func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int64 { n, _ := strconv.ParseInt(r.FormValue(name), 10, 64); return n }
		var events []string
		for i := range map[string]int64{"proxy": 12000, "dns": 10}[r.PathValue("kind")] {
			if at := standInNow.UnixMilli() - 1000*(i+1); number("from") <= at && at <= number("to") {
				events = append(events, fmt.Sprintf(`{"timestamp":%d,"url":"http://a.test/x","requestmethod":"GET","domain":"b.test","querytype":"A","returncode":0,`+
					`"verdict":"allowed","internalip":"10.0.0.%d","identities":[{"label":"Branch"}],"categories":[{"label":"News"}]}`, at, i%20))
			}
		}
		if events = events[min(int(number("offset")), len(events)):]; number("offset") >= 10000 || r.Header.Get("Authorization") != "Bearer t" {
			w.WriteHeader(http.StatusBadRequest)
		}
		say(w, `{"data":[%s]}`, strings.Join(events[:min(len(events), 3000)], ",")) // less than was asked for
	})
	s.want(`umbrella: {url: "URL", key_env: VENDOR_SECRET, secret_env: VENDOR_SECRET}`, Options{APIs: []string{"umbrella"}, For: 12000 * time.Second},
		"http://a.test/x 12000 20 [api] 2031-01-10 11:59:59 news\nhttps://b.test/ 10 10 [api] 2031-01-10 11:59:59 news")
}

func TestSecurityCloudControl(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("GET /v1/events/reports", func(w http.ResponseWriter, r *http.Request) {
		say(w, `{"count":2,"items":[{"name":"week %[1]s","downloadUrl":"%[2]s/file/%[1]s?signature=%[3]s"}]}`, r.FormValue("offset"), s.URL, standInSecret)
	})
	s.HandleFunc("GET /file/1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to the presigned URL")
		}
		packed := gzip.NewWriter(w)
		defer packed.Close()
		say(packed, "FirstPacketSecond,InitiatorIP,AC_RuleAction,URL\n")
		for i := range 10 {
			say(packed, "1925712000,10.0.0.%d,Allow,http://a.test/x\n", i)
		}
	})
	o := Options{APIs: []string{"scc"}}
	s.fails(`scc: {url: "URL", token_env: VENDOR_SECRET}`, o, "--report:\nweek 0\nweek 1")
	s.fails(`scc: {url: "URL", token_env: VENDOR_SECRET, report: week 0}`, o, "404")
	s.want(`scc: {url: "URL", token_env: VENDOR_SECRET, report: Week 1}`, o, "http://a.test/x 10 10 [api] 2031-01-09 08:00:00")
}

func TestListsAreDownloadedAndKept(t *testing.T) {
	s := newStandIn(t)
	var down atomic.Bool
	s.HandleFunc("/api/lists/date/latest", func(w http.ResponseWriter, _ *http.Request) {
		say(w, `{"list_id":"NEW1","available":true,"configuration":{"endDate":"2031-01-08"}}`)
	})
	s.HandleFunc("/api/lists/id/OLD1", func(w http.ResponseWriter, _ *http.Request) {
		say(w, `{"list_id":"OLD1","available":true,"created_on":"2030-01-01T22:00:01.9"}`)
	})
	s.HandleFunc("/download/{id}/1000000", func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			say(w, "<html>Maintenance</html>")
		} else {
			say(w, "1,%s.test\r\n", r.PathValue("id"))
		}
	})
	s.HandleFunc("/top-1m.csv.zip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Last-Modified", "Thu, 09 Jan 2031 03:00:00 GMT")
		archive := zip.NewWriter(w)
		defer archive.Close()
		file, _ := archive.Create("top-1m.csv")
		say(file, "1,www.itau.com.br\r\n")
	})
	s.HandleFunc("/version/Worldwide", func(w http.ResponseWriter, _ *http.Request) { say(w, `{"latest":"2030120100"}`) })
	s.HandleFunc("/endpoints/Worldwide", func(w http.ResponseWriter, _ *http.Request) {
		say(w, `[{"serviceArea":"Exchange","urls":["mail.test"],"tcpPorts":"443"}]`)
	})
	const section = `lists: {tranco: "URL", umbrella: "URL/top-1m.csv.zip", majestic: "URL/missing"}, m365: {url: "URL"}`
	const newest, old = "https://new1.test/ 0 0 [curated] 2031-01-08 00:00:00", "https://old1.test/ 0 0 [curated] 2030-01-01 00:00:00"
	list := func(name, id string, refresh bool) Options {
		return Options{Curated: []string{name}, ListID: id, Refresh: refresh}
	}
	s.want(section, list("tranco", "", true), newest)
	s.want(section, list("tranco", "OLD1", true), old)
	s.want(section, list("umbrella", "", true), "https://www.itau.com.br/ 0 0 [curated] 2031-01-09 00:00:00 finance")
	s.want(section, Options{APIs: []string{"m365"}}, "https://mail.test/ 0 0 [curated] 2031-01-10 00:00:00")
	s.fails(section, list("majestic", "", true), "no copy of the list majestic")

	down.Store(true)
	s.want(section, list("tranco", "", false), newest)
	s.want(section, list("tranco", "old1", false), old)
	if said := s.want(section, list("tranco", "", true), newest); !strings.Contains(said, "Using the newest copy at hand, of 2031-01-08") || !strings.Contains(said, FlagRefreshFailed) {
		t.Errorf("a failed refresh said %s", said)
	}
}

func TestDoctorAsksTheSourcesThatAreSetUp(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-PAN-KEY") != standInSecret {
			w.WriteHeader(http.StatusForbidden)
		}
		say(w, `<response status="success"><result><job>7<status>FIN</status></job><log><logs><entry><misc>a.test/</misc></entry></logs></log></result></response>`)
	})
	s.HandleFunc("/list.csv", func(w http.ResponseWriter, _ *http.Request) { say(w, "1,a.test\n") })
	s.HandleFunc("/login.html", func(w http.ResponseWriter, _ *http.Request) { say(w, "<p>Sign in</p>") })
	check := func(section, want string) {
		t.Helper()
		var got []string
		for key, err := range TryServers(t.Context(), s.env(section, io.Discard, io.Discard)) {
			got = append(got, key+map[bool]string{true: " ok", false: " failed"}[err == nil])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: %q, want %q", section, got, want)
		}
	}
	const panos = `panos: {url: "URL", key_env: VENDOR_SECRET}`
	check("", "")
	check(panos+`, lists: {majestic: "URL/list.csv", umbrella: "URL/login.html"}`, "api.lists.majestic ok, api.lists.umbrella failed, api.panos ok")
	check(`scc: {url: "URL", token_env: VENDOR_SECRET}`, "api.scc failed")
	t.Setenv("VENDOR_SECRET", "wrong")
	check(panos, "api.panos failed")
	if _, err := os.Stat(s.dir + "/state"); err == nil {
		t.Error("something was stored")
	}
}
