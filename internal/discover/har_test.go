package discover

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/lab"
	"pure.example/pure/internal/stage"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sanitize"
)

func quoted(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func packed(s string, gz bool) string {
	var b bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&b)
	if !gz {
		w, _ = flate.NewWriter(&b, flate.BestCompression)
	}
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b64(b.String())
}

// A place gives the members of an entry that hold the secret s.
type place func(s string) string

func request(members string) string {
	return `"request":{"method":"GET","url":"https://a.test/"` + members + `}`
}

func inURL(format string) place {
	return func(s string) string {
		return `"request":{"method":"GET","url":` + quoted(strings.ReplaceAll(format, "$", s)) + `}`
	}
}

func inHeader(name, format string) place {
	return func(s string) string {
		headers := `"headers":[{"name":` + quoted(name) + `,"value":` + quoted(strings.ReplaceAll(format, "$", s)) + `}]`
		return request(","+headers) + `,"response":{` + headers + `}`
	}
}

func inBody(mimeType, format string) place {
	return func(s string) string {
		body := `{"mimeType":"` + mimeType + `","text":` + quoted(strings.ReplaceAll(format, "$", s)) + `}`
		return request(`,"postData":`+body) + `,"response":{"content":` + body + `}`
	}
}

func inMembers(format string) place {
	return func(s string) string { return request("") + "," + strings.ReplaceAll(format, "$", s) }
}

func encoded(encode func(string) string, format string, p place) place {
	return func(s string) string { return p(encode(strings.ReplaceAll(format, "$", s))) }
}

func credentialPlaces() []place {
	twice := func(s string) string { return url.QueryEscape(url.QueryEscape(s)) }
	base64Body := inMembers(`"response":{"content":{"mimeType":"application/json","encoding":"base64","text":"$"}}`)
	places := []place{
		inHeader("Authorization", "Bearer $"), inHeader("proxy-AUTHORIZATION", "$"),
		encoded(b64, "ann:$", inHeader("Authorization", "Basic $")),
		inHeader("Cookie", "a=1; we.ird[*]=$"), inHeader("set-cookie", "a=1; Path=/\nb=$; Secure"),
		inHeader("Set-Cookie", "a=1; Path=/, b=$; Secure"),
		inHeader("WWW-Authenticate", "NTLM $"), inHeader("Sec-WebSocket-Protocol", "chat, $"),
		inHeader("X-Trace", "eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.$"),
		inHeader(":path", "/a?token=$"), inHeader(":path", "/reset/$"), inHeader("Referer", "https://b.test/?apikey=$"),
		inHeader("Location", "/cb#access_token=$"),
		inHeader("Refresh", "0; url=/x?sid=$"), inHeader("Link", "<https://b.test/?sig=$>; rel=next"),
		inHeader("Content-Security-Policy", "report-uri /r?key=$;"),
		inHeader("Report-To", `{"endpoints":[{"url":"https:\/\/b.test\/r?a=1\u0026token=$"}]}`),
		inMembers(`"response":{"cookies":[{"name":"theme","value":"$"}],"redirectURL":"https://b.test/?ticket=ST-$"}`),
		func(s string) string { return request(`,"queryString":[{"name":"client_secret","value":"` + s + `"}]`) },
		func(s string) string {
			return request(`,"postData":{"params":[{"name":"user%5Bpassword%5D","value":"` + s + `"}]}`)
		},
		func(s string) string {
			return request(`,"postData":{"params":[{"name":"auth","value":{"x":"` + s + `"}}]}`)
		},
		inURL("https://ann:$@a.test/"), inURL("https://a.test/#id_token=$"), inURL("https://a.test/p;jsessionid=$"),
		inURL("https://a.test/(S($))/p"),
		inURL("https://a.test/api/token/$/info"), inURL("https://hooks.slack.com/services/T1/B2/$"),
		inURL("wss://a.test/ws?auth=$"), inURL("data:text/plain,$"),
		inURL("https://a.test/cb?code=$&state=x"),
		encoded(url.QueryEscape, "https://b.test/?token=$", inURL("https://a.test/?next=$")),
		encoded(twice, "https://b.test/?a=1&token=$", inURL("https://a.test/?dl=$")),
		encoded(url.QueryEscape, `{"password":"$"}`, inURL("https://a.test/?variables=$")),
		encoded(b64, `{"secret": "$"}`, inURL("https://a.test/?data=$")),
		encoded(func(s string) string { return url.QueryEscape(packed(s, false)) }, `<samlp:AuthnRequest ID="$"/>`,
			inURL("https://a.test/?r=$")),
		inBody("application/x-www-form-urlencoded", "a=1&senha=$&b=2"), inBody("text/plain", `{"a":{"refresh_token" : "$"}}`),
		inBody("application/json", `{"query":"q","variables":"{\"password\":\"$\"}"}`),
		inBody("application/json", `{"apiKey":["$"]}`),
		inBody("application/json", `[{"value":"$","name":"password"}]`),
		inBody("application/json", `{"credentials":{"blob":"$"}}`),
		inBody("multipart/form-data", "--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n$\r\n--b--"),
		inBody("text/xml", `<s:Header><wsse:Password Type="t">$</wsse:Password></s:Header>`),
		inBody("text/xml", `<token><![CDATA[$]]></token>`),
		inBody("text/html", `<input value='$' type=hidden name='_csrf'>`),
		inBody("text/html", `<meta name="csrf-token" content="$">`),
		inBody("text/html", `<a href="/x?a=1&amp;session=$">x</a>`),
		inBody("text/html", `<div data-s="{&quot;token&quot;:&quot;$&quot;}">`),
		inBody("text/html", `<script>window.s = {accessToken: '$'}</script>`),
		inBody("application/javascript", `const apiKey = "$";`),
		inBody("text/plain", "-----BEGIN RSA PRIVATE KEY-----\n$\n-----END RSA PRIVATE KEY-----"),
		inBody("application/x-protobuf", "\x0a\x14$"),
		inBody("text/plain", "use ghp_$"),
		encoded(b64, `<saml:Assertion>$</saml:Assertion>`, inBody("text/html", `<input name="r" value="$">`)),
		encoded(b64, `{"access_token":"$"}`, base64Body),
		encoded(func(s string) string { return packed(s, true) }, `{"access_token":"$"}`, base64Body),
		inMembers(`"_initiator":{"stack":{"parent":{"callFrames":[{"url":"https://b.test/a.js?token=$"}]}}}`),
		inMembers(`"_initiator_detail":"{\"url\":\"https://b.test/?sig=$\"}"`),
		inMembers(`"_webSocketMessages":[{"opcode":1,"data":"42[\"login\",{\"token\":\"$\"}]"}]`),
		inMembers(`"_webSocketMessages":[{"opcode":1,"data":"CONNECT\nlogin:a\npasscode:$\n\n\u0000"}]`),
		encoded(b64, `{"jwt":"$"}`, inMembers(`"_webSocketMessages":[{"opcode":2,"data":"$"}]`)),
		inMembers(`"_eventSourceMessages":[{"data":"{\"otp\":\"$\"}"}]`),
		inMembers(`"comment":"the password: $"`), inMembers(`"_error":"failed for token=$"`),
		inMembers(`"_headers":{"request":["Cookie: x=$","Accept: */*"]}`),
		inMembers(`"_raw":"GET / HTTP/1.1\r\nAuthorization: Digest $\r\n"`), inMembers(`"_sessionToken":"$"`),
		// Under a harmless name first, in several encodings, and only then under a telling one.
		func(s string) string {
			return inURL("https://"+strings.ToLower(s)+".a.test/x/$?ref=$")(s) + `,"_a":"` + b64("id "+s) + `","_` + s +
				`":1},{` +
				inHeader("X-Api-Key", "$")(s) + `},{` + inHeader("X-Api-Key", "$")(strings.ToLower(s))
		},
	}
	for _, name := range strings.Fields("X-Partner-Key X-Api-Key X-Auth-Token X-CSRF-Token X-Amz-Security-Token " +
		"Ocp-Apim-Subscription-Key Private-Token DPoP Authentication-Info") {
		places = append(places, inHeader(name, "$"))
	}
	for _, name := range strings.Fields(`password passwd pwd secret token key apikey auth code state nonce ticket
		session sid otp assertion code_verifier
		SAMLRequest SAMLResponse RelayState wresult X-Amz-Signature X-Amz-Credential
		X-Goog-Signature Signature Policy sig hdnts`) {
		places = append(places, inURL("https://a.test/p?a=1&"+name+"=$"))
	}
	return places
}

// personalPlaces pairs each piece of personal data with its place.
var personalPlaces = map[string]place{
	"ann.lee":   encoded(url.QueryEscape, "$@corp.test", inURL("https://a.test/?to=$")),
	"bob.ray":   inURL("https://a.test/x/$%2540corp.test/y"),
	"10.77.1.2": inHeader("X-Forwarded-For", "$"), "198.51.100.77": inHeader("Forwarded", "for=$"),
	"10.77.1.3":        inMembers(`"serverIPAddress":"$"`),
	"4111111111111111": inURL("https://a.test/?n=$"), "529.982.247-25": inHeader("X-Doc", "$"),
	"91234-5678": inHeader("X-Contact", "+55 11 $"),
	"-23.55052":  inURL("https://a.test/?lat=$"), "Corp Inspection CA": inMembers(`"_securityDetails":{"issuer":"$"}`),
	"dear diary": inBody("text/plain", "$"), "see you": inMembers(`"_webSocketMessages":[{"opcode":1,"data":"$"}]`),
	"payroll.xlsx": func(s string) string {
		return request(`,"postData":{"params":[{"name":"f","fileName":"` + s +
			`"}]}`)
	},
}

// cleanFile runs sanitize-har, and returns the clean HAR and all else that it wrote or stored.
func cleanFile(t *testing.T, text, level string) (har, rest string, err error) {
	var said bytes.Buffer
	dir := t.TempDir()
	e := &env.Env{Stdout: &said, Stderr: &said, Clock: time.Now}
	if err := e.Configure(lab.WriteFile(dir, "pure.yaml", "state: state"), nil); err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(dir, "clean.har")
	err = SanitizeHAR(t.Context(), e, lab.WriteFile(dir, "in.har", text), out, level)
	snaps, _ := e.Store.List("default", store.KindRecords, store.KindFile)
	for _, snap := range snaps {
		_ = stage.SnapshotCat(e, snap.Snapshot, true)
	}
	_ = stage.AuditList(e, true)
	written, _ := os.ReadFile(out)
	return string(written), fmt.Sprint(said.String(), err), err
}

// unwrapped returns text with all that its escapes, base64 and compression hold.
func unwrapped(text string, depth int) string {
	all := text + redact.Decode(text)
	for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{12,}`).FindAllString(all, -1) {
		if data, err := base64.RawStdEncoding.DecodeString(run); err == nil && depth > 0 {
			plain, _ := redact.Unpack(data)
			all += unwrapped(string(data)+string(plain), depth-1)
		}
	}
	return all
}

func TestNoPlantedSecretSurvivesItsLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for _, shape := range []func(n int) string{
		func(n int) string { return fmt.Sprintf("%016x%08x", random.Uint64(), n) },
		func(n int) string { return fmt.Sprintf("Planted%03dSecretValue", n) },
	} {
		var entries, secrets []string
		for n, p := range credentialPlaces() {
			secrets = append(secrets, shape(n))
			entries = append(entries, "{"+p(secrets[n])+"}")
		}
		title, after := shape(998), shape(999)
		for data, p := range personalPlaces {
			entries = append(entries, "{"+p(data)+"}")
		}
		text := `{"log":{"pages":[{"id":"p","title":"https://a.test/?token=` + title + `"}],"entries":[` +
			strings.Join(entries, ",") + `],"comment":"key=` + after + `"}}`
		for _, level := range sanitize.Levels {
			har, rest, err := cleanFile(t, text, level)
			if err != nil {
				t.Fatal(err)
			}
			all := strings.ToLower(unwrapped(har+rest, 2))
			for n, secret := range append(secrets, title, after) {
				if strings.Contains(all, strings.ToLower(secret)) {
					t.Errorf("%s: %s survives in %s", level, secret,
						append(entries[:len(secrets):len(secrets)], "a title", "a comment")[n])
				}
			}
			for data := range personalPlaces {
				if level != "light" && strings.Contains(all, strings.ToLower(data)) {
					t.Errorf("%s: %s survives", level, data)
				}
			}
			if again, _, _ := cleanFile(t, har, level); again != har {
				t.Errorf("%s: a second cleaning changes it:\n%s", level, firstDifference(har, again))
			}
			for _, want := range []string{fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))), `"level":"` + level,
				FlagRecording, `"removed cookies"`} {
				if !strings.Contains(rest, want) {
					t.Errorf("%s: the audit entry lacks %s", level, want)
				}
			}
		}
	}
}

func firstDifference(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[max(0, n-80):min(len(a), n+80)] + "\n" + b[max(0, n-80):min(len(b), n+80)]
}

func TestHarmlessValuesSurvive(t *testing.T) {
	const entry = `{"time":1.50,"request":{"method":"GET","url":"https://a.test/blog/2026/` +
		`signal.html?design=modern-2&state=Texas&sort_key=price&q=shoes",` +
		`"headers":[{"name":"User-Agent","value":"Mozilla/5.0 ` +
		`Chrome/140.0.0.0"},{"name":"X-Request-Id","value":"6f1c2a34-5b6d-41ee-9a1b-2c3d4e5f6a7b"},` +
		`{"name":"Cookie","value":"theme=REDACTED"},{"name":"Access-Control-Allow-Headers","value":"authorization, ` +
		`x-api-key"}]},"_size":12345678901234567890}`
	const clean = "{\"log\":{\"version\":\"1.2\",\"entries\":[\n" + entry + "\n]}}\n"
	for _, level := range []string{"light", "medium"} {
		if har, _, err := cleanFile(t, strings.Replace(clean, "REDACTED", "modern", 1), level); har != clean || err != nil {
			t.Errorf("%s: %v\n%s", level, err, firstDifference(clean, har))
		}
	}
	body := inBody("application/json", `{"author":"Ann","pin":$,"design":"x9"}`)
	if har, _, _ := cleanFile(t, `{"log":{"entries":[{`+body("4321")+`}]}}`, "light"); !strings.Contains(har, body("0")) {
		t.Errorf("a body should keep its form: %s", har)
	}
}

func TestAWordThatIsAPasswordLeavesThePath(t *testing.T) {
	text := `{"log":{"entries":[{` + inURL("https://a.test/docs/v2/$/page?a=1")("swordfish") + `},{` +
		inBody("text/plain", "password=$")("swordfish") + `}]}}`
	if har, rest, _ := cleanFile(t, text, "aggressive"); !strings.Contains(har,
		`"https://a.test/docs/v2/REDACTED/page"`) || !strings.Contains(rest, `"url":"https://a.test/docs/v2/"`) {
		t.Errorf("%s\n%s", har, rest)
	}
}

func TestABrokenHARLeavesNothing(t *testing.T) {
	whole := `{"log":{"entries":[{` + inHeader("Cookie", "a=$")("s3cret") + `}]}}`
	at := strings.Index(whole, "s3cret")
	for text, want := range map[string]string{
		whole[:at+6]:         fmt.Sprintf("is cut off at byte %d, after 0 whole entries", at+6),
		whole[:len(whole)-1]: "after 1 whole entries",
		strings.Replace(whole, `"a=s3cret"`, `s3cret`, 1): fmt.Sprint("is not valid JSON at byte ", at-3),
		whole + whole: "more follows",
		`{"log":{"entries":[{"request":"s3cret"}]}}`: "entry 1 has no request",
		`{"s3cret":1}`: "not a HAR",
		"":             "not a HAR",
		`{"log":{"entries":[` + strings.Repeat("[", 20000): "nested more than 10,000 deep",
	} {
		for _, level := range sanitize.Levels {
			if har, rest, err := cleanFile(t, text, level); har != "" || err == nil || !strings.Contains(rest, want) ||
				strings.Contains(rest, "s3cret") {
				t.Errorf("%s, %.40s: %v", level, text, err)
			}
		}
	}
}
