package discover

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/lab"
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
	config := lab.WriteFile(s.dir, "pure.yaml",
		"state: state\napi: {rate: 1000, "+strings.ReplaceAll(section, "URL", s.URL)+"}\n")
	if err := e.Configure(config, nil); err != nil {
		s.t.Fatal(err)
	}
	return e
}

func (s *standIn) discover(section string, o Options) (brief, messages string, err error) {
	var stdout, stderr bytes.Buffer
	err = Run(s.t.Context(), s.env(section, &stdout, &stderr), o)
	if all := fmt.Sprint(stdout.String(), stderr.String(), err); strings.Contains(all, standInSecret) ||
		strings.Contains(all, "10.0.") {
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

func TestEventsOfAnAPIReachTheCatalog(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		say(w, `<response status="success"><result><job>0%s<status>FIN</status></job><log><logs>`, r.FormValue("skip"))
		for i := 0; i < 10 && r.FormValue("job-id") == "00"; i++ {
			say(w, `<entry><receive_time>2031/01/10 11:00:00</receive_time><src>10.0.0.%d</src>`+
				`<misc>http://a.test/x</misc></entry>`, i)
		}
		say(w, `</logs></log></result></response>`)
	})
	o := Options{APIs: []string{"panorama"}, For: 2 * time.Hour}
	const section = `panos: {url: "URL", key_env: VENDOR_SECRET, timezone: UTC}`
	s.want(section, o, "http://a.test/x 10 10 [api] 2031-01-10 11:00:00")
	s.fails(`scc: {url: "URL", token_env: VENDOR_SECRET}`, Options{APIs: []string{"scc"}}, "--api scc: ")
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
	const newest, old = "https://new1.test/ 0 0 [curated] 2031-01-08 00:00:00",
		"https://old1.test/ 0 0 [curated] 2030-01-01 00:00:00"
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
	if said := s.want(section, list("tranco", "", true), newest); !strings.Contains(said,
		"Using the newest copy at hand, of 2031-01-08") || !strings.Contains(said, FlagRefreshFailed) {
		t.Errorf("a failed refresh said %s", said)
	}
}

func TestDoctorAsksTheSourcesThatAreSetUp(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-PAN-KEY") != standInSecret {
			w.WriteHeader(http.StatusForbidden)
		}
		say(w, `<response status="success"><result><job>7<status>FIN</status></job>`+
			`<log><logs><entry><misc>a.test/</misc></entry></logs></log></result></response>`)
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
	check(panos+`, lists: {majestic: "URL/list.csv", umbrella: "URL/login.html"}`,
		"api.lists.majestic ok, api.lists.umbrella failed, api.panos ok")
	check(`scc: {url: "URL", token_env: VENDOR_SECRET}`, "api.scc failed")
	t.Setenv("VENDOR_SECRET", "wrong")
	check(panos, "api.panos failed")
	if _, err := os.Stat(s.dir + "/state"); err == nil {
		t.Error("something was stored")
	}
}
