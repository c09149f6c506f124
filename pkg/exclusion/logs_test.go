package exclusion

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/sources/logs"
	"pure.example/pure/pkg/summary"
)

func panLine(client, host string, columns map[int]string) string {
	cells := make([]string, 70)
	copy(cells, []string{"1", "2031/01/09 08:00:00", "0007", "DECRYPTION", "0", "1", "2031/01/09 08:00:00", client})
	cells[25], cells[30], cells[45], cells[47], cells[48], cells[63] = "443", "allow", "None", "Trusted", "Forward", host
	for column, value := range columns {
		cells[column-1] = value
	}
	return strings.Join(cells, ",") + "\n"
}

const refusal = "Received fatal alert UnknownCA from client"

// logForms writes a success and a client's refusal in each form of log that has both.
var logForms = map[string]struct {
	header string
	line   func(client, host string, refused bool) string
}{
	"panos": {"", func(client, host string, refused bool) string {
		return panLine(client, host, map[bool]map[int]string{true: {46: "Certificate", 65: refusal}}[refused])
	}},
	"panos export": {
		"Generate Time,Threat/Content Type,Source address,Proxy Type,Server Name Indication,Error Index,Error\n",
		func(client, host string, refused bool) string {
			return fmt.Sprintf("2031/01/09 08:00:00,0,%s,Forward,%s,%s\n", client, host,
				map[bool]string{false: "None,", true: "Certificate," + refusal}[refused])
		},
	},
	"cisco": {"", func(client, host string, refused bool) string {
		return fmt.Sprintf("2031-01-09T08:00:00Z fw %%FTD-6-430003: AccessControlRuleAction: Allow, SrcIP: %s, "+
			"SSLFlowStatus: Success, SSLFlowFlags: VALID, %s, SSLServerName: %s, SSLActualAction: Decrypt (Resign)\n", client,
			map[bool]string{false: "INITIALIZED", true: "CLIENT_ALERT_SEEN_UNKNOWN_CA"}[refused], host)
	}},
	"zscaler": {"", func(client, host string, refused bool) string {
		return fmt.Sprintf(`{"sourcetype":"zscalernss-web","event":{"datetime":"2031-01-09 08:00:00","cip":%q,`+
			`"url":%q,"proto":"SSL","ssldecrypted":"Yes","cltsslfailreason":%q}}`+"\n", client, host,
			map[bool]string{false: "None", true: "Certificate Unknown"}[refused])
	}},
}

func discover(t *testing.T, log string, minClients int) (records []*record.Record) {
	t.Helper()
	rules, err := redact.New(redact.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c, run := catalog.New(catalog.Options{MinClients: minClients}, rules), &record.Run{Now: time.Unix(1925800000, 0)}
	if err := logs.NewReader(logs.Options{})(t.Context(), strings.NewReader(log), run, c.Add); err != nil {
		t.Fatal(err)
	}
	for r, err := range c.Records(run) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

// Of 5,000 clients, 60 lack the CA. Four apps are pinned, and one in 500 other handshakes is refused by chance.
func TestPlantedCausesAreFoundAndNoOtherHostIsExcluded(t *testing.T) {
	apps := map[string]int{"api.bank.test": 150, "push.chat.test": 3, "sync.files.test": 20, "www.site7.test": 12}
	for name, form := range logForms {
		for _, onlyFailures := range []bool{false, true} {
			random := rand.New(rand.NewPCG(1, 2))
			popularity := rand.NewZipf(random, 1.01, 8, 399)
			var log strings.Builder
			add := func(client int, host string, refused bool) {
				if refused || !onlyFailures {
					log.WriteString(form.line(fmt.Sprintf("10.1.%d.%d", client/250, client%250+1), host, refused))
				}
			}
			for client := range 5000 {
				for range 12 {
					add(client, fmt.Sprintf("www.site%d.test", popularity.Uint64()), client < 60 || random.IntN(500) == 0)
				}
				for host, every := range apps {
					if client%every == 0 {
						add(client, host, true)
					}
				}
			}
			var needs Needs
			sum := summary.New(result.Subject{}, 0.8)
			for _, r := range discover(t, form.header+log.String(), 10) {
				needs.Add(r)
				if err := sum.Add(r); err != nil {
					t.Fatal(err)
				}
			}
			entries, _ := needs.Entries()
			res := sum.Result(nil)
			lacking := slices.IndexFunc(res.Findings, func(f result.Finding) bool { return f.ID == result.ClientLacksCA })
			if spelled(Targets[0], entries) != "api.bank.test push.chat.test sync.files.test www.site7.test" ||
				res.Findings[0].ID != result.Pinned || len(res.Findings[0].Hosts) != len(apps) ||
				lacking < 0 || res.Findings[lacking].Clients != 60 || strings.Contains(fmt.Sprint(res), "10.1.") {
				t.Errorf("%s, only failures %v: %v\n%+v", name, onlyFailures, entries, res.Findings)
			}
		}
	}
}

func TestPhonesWithManyPinnedAppsDoNotLackTheCA(t *testing.T) {
	var log strings.Builder
	for client := range 30 {
		for app := range 9 {
			log.WriteString(logForms["panos"].line(fmt.Sprint("10.1.1.", client), fmt.Sprintf("app%d.test", app), app > 0))
		}
	}
	var needs Needs
	for _, r := range discover(t, log.String(), 10) {
		needs.Add(r)
	}
	if entries, _ := needs.Entries(); len(entries) != 8 {
		t.Error(entries)
	}
}

func TestCausesInEachLog(t *testing.T) {
	pan := func(columns map[int]string) string { return panLine("10.1.1.1", "a.test", columns) }
	forti := func(rest string) string {
		return `date=2031-01-09 time=08:00:00 logid="1700062302" type="utm" subtype="ssl" srcip=10.1.1.1 sni="a.test" ` + rest
	}
	ftd := func(rest string) string {
		return "2031-01-09T08:00:00Z fw %FTD-6-430003: SrcIP: 10.1.1.1, SSLServerName: a.test, SSLActualAction: " + rest
	}
	zscaler := func(rest string) string {
		return `{"sourcetype":"zscalernss-web","event":{"cip":"10.1.1.1","url":"a.test","proto":"SSL",` + rest + "}}"
	}
	for _, c := range [][2]string{
		{pan(nil), "a.test decrypted"},
		{pan(map[int]string{49: "No Decrypt"}), "a.test bypassed"},
		{pan(map[int]string{49: "GlobalProtect"}), "a.test"},
		{pan(map[int]string{46: "Resource"}), "a.test firewall-resources"},
		{pan(map[int]string{46: "Version"}), "a.test handshake"},
		{pan(map[int]string{59: "14", 61: "a.test.example"}), "a.test.example decrypted"},
		{pan(map[int]string{59: "14", 61: "b.test.example"}), ""},
		{pan(map[int]string{46: "Certificate", 65: refusal}), "a.test client-refused"},
		{pan(map[int]string{46: "Certificate", 48: "Untrusted", 65: refusal}), "a.test bad-certificate"},
		{pan(map[int]string{46: "Certificate", 48: "Incomplete", 65: refusal}), "a.test missing-intermediate"},
		{pan(map[int]string{46: "Certificate", 65: "Received fatal alert BadCertificate from server"}), "a.test other"},
		{forti(`action="exempt" eventsubtype="address"`), "a.test bypassed"},
		{forti(`action="blocked" reason="block-cert-req"`), "a.test client-certificate"},
		{forti(`action="resign-as-untrusted" eventsubtype="certificate-anomaly"`), "a.test bad-certificate"},
		{forti(`action="info" mitm="yes"`), "a.test decrypted"},
		{ftd("Do Not Decrypt, SSLFlowStatus: Success"), "a.test bypassed"},
		{ftd("Block, SSLFlowStatus: Unsupported Cipher Suite"), "a.test handshake"},
		{ftd("Block, SSLServerCertStatus: Expired"), "a.test bad-certificate"},
		{zscaler(`"ssldecrypted":"No"`), "a.test bypassed"},
		{zscaler(`"srvcertchainvalpass":"Fail"`), "a.test bad-certificate"},
		{`{"LogType":"DECRYPTION","ServerNameIndication":"a.test","ErrorIndex":"HSM"}`, "a.test firewall-resources"},
	} {
		line, want := c[0], c[1]
		var words []string
		for _, r := range discover(t, line+"\n", 1) {
			words = append(words, r.Host)
			if d := r.Decryption; d != nil {
				words = append(words, strings.Repeat("decrypted", int(d.Decrypted))+strings.Repeat("bypassed", int(d.Bypassed)))
				for _, f := range d.Failed {
					words[1] += f.Cause
				}
			}
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%s\ngot %q, want %q", line, got, want)
		}
	}
}
