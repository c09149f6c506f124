package api

import (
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

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sources/logs"
	"pure.example/pure/pkg/verbose"
)

const (
	standInSecret = "s3cret-key"
	secretEnv     = "VENDOR_SECRET"
	day           = 24 * time.Hour
)

var standInNow = time.Date(2031, 1, 10, 12, 0, 0, 0, time.UTC)

// standIn is a server that follows a vendor's published API. It proves nothing about a live service.
type standIn struct {
	*http.ServeMux
	*httptest.Server
	t *testing.T
	o Options
}

func newStandIn(t *testing.T) *standIn {
	mux := http.NewServeMux()
	s := &standIn{mux, httptest.NewServer(mux), t, Defaults()}
	t.Cleanup(s.Close)
	t.Setenv(secretEnv, standInSecret)
	s.o.Rate, s.o.PANOS.URL, s.o.PANOS.KeyEnv = 1000, s.URL, secretEnv
	return s
}

func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// read fetches the events of the last period, and lists the URLs that the log reader finds in them.
func (s *standIn) read(events Events, period time.Duration) (urls string, err error) {
	var fetched, lines bytes.Buffer
	verbose.Start(&lines, "test")
	run := &record.Run{Now: standInNow}
	client, errClient := New(s.o, run)
	rules, errRules := redact.New(redact.Options{})
	if errClient != nil || errRules != nil {
		s.t.Fatal(errClient, errRules)
	}
	err = events(client, s.t.Context(), Window{standInNow.Add(-period), standInNow}, &fetched)
	if shown := fmt.Sprint(&lines, err); strings.Contains(shown, standInSecret) {
		s.t.Errorf("the secret got out: %s", shown)
	}
	if err != nil {
		return "", err
	}
	if !strings.Contains(lines.String(), "host="+s.Listener.Addr().String()+" status=200") {
		s.t.Errorf("--verbose shows no request: %s", &lines)
	}
	c := catalog.New(catalog.Defaults(), rules)
	err = input.Each(nil, &fetched, func(f *input.File) error {
		return logs.NewReader(logs.Options{})(s.t.Context(), f, run, c.Add)
	})
	for r, err := range c.Records(run) {
		if err != nil {
			return "", err
		}
		note := r.Category
		if d := r.Decryption; d != nil {
			note = fmt.Sprint(d.Decrypted, d.Bypassed)
			for _, f := range d.Failed {
				note += " " + f.Cause
			}
		}
		urls += fmt.Sprintln(r.URL, r.Hits, r.Clients, r.AsOf.Format(time.DateTime), note)
	}
	return strings.TrimSpace(urls), err
}

func (s *standIn) want(events Events, period time.Duration, want string) {
	s.t.Helper()
	if got, err := s.read(events, period); got != want || err != nil {
		s.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func (s *standIn) fails(events Events, want string) {
	s.t.Helper()
	if got, err := s.read(events, day); err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("got %q, %v; want an error with %q", got, err, want)
	}
}

func TestPANOS(t *testing.T) {
	s := newStandIn(t)
	var calls atomic.Int64
	const window = "(receive_time geq '2031/01/10 07:00:00') and (receive_time leq '2031/01/10 08:59:59')"
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		switch n := calls.Add(1); {
		case r.Header.Get("X-PAN-KEY") != standInSecret:
			w.WriteHeader(http.StatusForbidden)
		case n == 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case r.FormValue("action") != "get" && r.FormValue("query") != window:
			say(w, `<response status="error" code="17"><msg><line>bad query</line></msg></response>`)
		case r.FormValue("action") != "get":
			say(w, `<response status="success" code="19"><result><job>%s</job></result></response>`, r.FormValue("skip"))
		case n == 3:
			say(w, `<response status="success"><result><job><id>0</id><status>ACT</status></job></result></response>`)
		default:
			skip, _ := strconv.Atoi(r.FormValue("job-id"))
			say(w, `<response status="success"><result><job><id>0</id><status>FIN</status></job><log><logs>`)
			for i := skip; i < min(skip+5000, 5012); i++ {
				say(w, `<entry logid="%d"><receive_time>2031/01/10 08:00:00</receive_time><src>10.0.0.%d</src>`+
					`<dport>443</dport><app>ssl</app><action>alert</action><category>news</category>`+
					`<misc>a.test/a?b=1&amp;c=2</misc></entry>`, i, i%12)
			}
			say(w, `</logs></log></result></response>`)
		}
	})
	s.o.PANOS.Timezone = "America/Sao_Paulo"
	s.want((*Client).PANOSEvents, 2*time.Hour, "https://a.test/a?b=1&c=2 5012 12 2031-01-10 11:00:00 news")
	s.fails((*Client).PANOSEvents, "the device says: bad query")
	t.Setenv(secretEnv, "wrong")
	s.fails((*Client).PANOSEvents, "403 Forbidden\nCheck the credentials")
}

func TestPANOSDecryptionLog(t *testing.T) {
	s := newStandIn(t)
	const alert = "<err_index>Certificate</err_index><error>Received fatal alert UnknownCA from client</error>"
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("log-type") == "decryption" {
			say(w, `<response status="success"><result><job>%s</job></result></response>`, r.FormValue("skip"))
			return
		}
		say(w, `<response status="success"><result><job><status>FIN</status></job><log><logs>`)
		for i, fields := range []string{
			"<sni>a.test</sni><err_index>None</err_index><proxy_type>Forward</proxy_type>",
			"<sni>b.test</sni><proxy_type>No Decrypt</proxy_type>",
			"<sni>c.te</sni><sni_len>6</sni_len><cn>c.test</cn><chain_status>Trusted</chain_status>" + alert,
			"<sni>d.test</sni><chain_status>Incomplete</chain_status>" + alert,
			"<sni>e.test</sni><err_index>Resource</err_index>",
			"<sni>f.test</sni><sni_len>9</sni_len><cn>*.f.test.co</cn><proxy_type>Forward</proxy_type>",
		} {
			for client := 0; client < 10 && r.FormValue("job-id") == "0"; client++ {
				say(w, `<entry logid="%d-%d"><receive_time>2031/01/10 08:00:00</receive_time><src>10.0.0.%[2]d</src>`+
					`<dport>443</dport><action>allow</action>%s</entry>`, i, client, fields)
			}
		}
		say(w, `</logs></log></result></response>`)
	})
	s.o.PANOS.LogTypes, s.o.PANOS.Timezone = []string{"decryption"}, "UTC"
	s.want((*Client).PANOSEvents, day, `https://a.test/ 10 10 2031-01-10 08:00:00 10 0
https://b.test/ 10 10 2031-01-10 08:00:00 0 10
https://c.test/ 10 10 2031-01-10 08:00:00 0 0 pinned
https://d.test/ 10 10 2031-01-10 08:00:00 0 0 missing-intermediate
https://e.test/ 10 10 2031-01-10 08:00:00 0 0 firewall-resources`)
}

func TestCredentialsGoNowhereElse(t *testing.T) {
	s, other := newStandIn(t), newStandIn(t)
	other.HandleFunc("/", func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	s.Handle("/", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	s.fails((*Client).PANOSEvents, "was not given the credentials")
	s.o.PANOS.URL = "http://fw.invalid"
	if _, err := s.read((*Client).PANOSEvents, day); fault.ExitCode(err) != fault.ExitUsage {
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
		if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte("`7.firewall.url`")) ||
			!bytes.Contains(body, []byte("2031-01-09 12:00:00")) {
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
			say(w, `{"state":"DONE","page":{"pageCursor":%s,"result":{"data":[{"uri":"%s/a",`+
				`"url_domain":"a.test","dest_port":443,"source_ip":{"value":"10.0.0.%d"},`+
				`"action":{"value":"alert"},"time_generated":1925712000000000}]}}}`,
				cursor, []string{"", "a.test"}[page%2], page)
		}
	})
	file := lab.WriteFile(t.TempDir(), "refresh", "first\n")
	s.o.Cortex = Cortex{
		URL: s.URL, TokenURL: s.URL + "/token", Instance: "7", ClientSecretEnv: secretEnv, RefreshTokenFile: file,
	}
	s.want((*Client).CortexEvents, day, "https://a.test/a 10 10 2031-01-09 08:00:00")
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
				events = append(events, fmt.Sprintf(`{"timestamp":%d,"url":"http://a.test/x",`+
					`"requestmethod":"GET","domain":"b.test","querytype":"A","returncode":0,`+
					`"verdict":"allowed","internalip":"10.0.0.%d",`+
					`"identities":[{"label":"Branch"}],"categories":[{"label":"News"}]}`, at, i%20))
			}
		}
		events = events[min(int(number("offset")), len(events)):]
		if number("offset") >= 10000 || r.Header.Get("Authorization") != "Bearer t" {
			w.WriteHeader(http.StatusBadRequest)
		}
		say(w, `{"data":[%s]}`, strings.Join(events[:min(len(events), 3000)], ",")) // less than was asked for
	})
	s.o.Umbrella.URL, s.o.Umbrella.KeyEnv, s.o.Umbrella.SecretEnv = s.URL, secretEnv, secretEnv
	s.want((*Client).UmbrellaEvents, 12000*time.Second,
		"http://a.test/x 12000 20 2031-01-10 11:59:59 news\nhttps://b.test/ 10 10 2031-01-10 11:59:59 news")
}

func TestSecurityCloudControl(t *testing.T) {
	s := newStandIn(t)
	s.HandleFunc("GET /v1/events/reports", func(w http.ResponseWriter, r *http.Request) {
		say(w, `{"count":2,"items":[{"name":"week %[1]s","downloadUrl":"%[2]s/file/%[1]s?signature=%[3]s"}]}`,
			r.FormValue("offset"), s.URL, standInSecret)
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
	s.o.SCC = SCC{URL: s.URL, TokenEnv: secretEnv}
	s.fails((*Client).SCCEvents, "--report:\nweek 0\nweek 1")
	s.o.SCC.Report = "week 0"
	s.fails((*Client).SCCEvents, "404")
	s.o.SCC.Report = "Week 1"
	s.want((*Client).SCCEvents, day, "http://a.test/x 10 10 2031-01-09 08:00:00")
}
