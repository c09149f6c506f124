//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

// visit is one made-up request.
type visit struct{ host, path, client, clock string }

// logForms holds each format's line as its device writes it, and the peers that pull the client and
// the URL out of it and count them.
var logForms = []struct {
	name  string
	line  func(v visit, n int) string
	peers map[string]string
}{
	{"FortiGate", func(v visit, n int) string {
		return fmt.Sprintf(
			`<189>date=2026-10-19 time=%s devname="FGT-EDGE-01" devid="FG100FTK20000001" eventtime=1792411200%09d tz="+0000" `+
				`logid="0317013312" type="utm" subtype="webfilter" eventtype="ftgd_allow" level="notice" vd="root" policyid=12 `+
				`poluuid="6f1c2a34-5b6d-51ee-9a1b-2c3d4e5f6a7b" policytype="policy" sessionid=%[2]d srcip=%s srcport=51234 `+
				`srccountry="Reserved" `+
				`srcintf="port2" srcintfrole="lan" srcuuid="8a7b6c5d-4e3f-51ee-8b1a-9c8d7e6f5a4b" dstip=203.0.113.10 `+
				`dstport=443 dstcountry="United States" `+
				`dstintf="port1" dstintfrole="wan" dstuuid="1a2b3c4d-5e6f-51ee-7c2b-3d4e5f6a7b8c" proto=6 service="HTTPS" `+
				`hostname="%s" profile="default" `+
				`action="passthrough" reqtype="direct" url="https://%[4]s%s" sentbyte=517 rcvdbyte=0 direction="outgoing" `+
				`msg="URL belongs to an allowed category in policy" ratemethod="domain" cat=52 catdesc="Information Technology"`,
			v.clock,
			n,
			v.client,
			v.host,
			v.path,
		)
	}, map[string]string{"grep": `grep -oP ' srcip=\K\S+| url="\K[^"]+' fw.log | paste - - | ` + rankPairs}},
	{"PANOS", func(v visit, n int) string {
		return fmt.Sprintf(
			`<14>Oct 19 %s PA-3220 1,2026/10/19 %[1]s,013201000001,THREAT,url,2562,2026/10/19 %[1]s,%s,203.0.113.10,`+
				`198.51.100.1,203.0.113.10,`+
				`web-out,,,ssl,vsys1,trust,untrust,ethernet1/2,ethernet1/1,forward,2026/10/19 %[1]s,%[3]d,1,51234,443,31234,`+
				`443,0x140b000,tcp,alert,"%s%s",(9999),`+
				`computer-and-internet-info,informational,client-to-server,7%[3]d,0x8000000000000000,10.0.0.0-10.255.255.255,`+
				`United States,,text/html,0,,,1,,,,,,,,0,0,0,0,0,,`+
				`PA-3220,,,,get,0,,0,,N/A,unknown,AppThreat-0-0,0x0,0,4294967295,,"computer-and-internet-info,low-risk",`+
				`6f1c2a34-5b6d-41ee-9a1b-2c3d4e5f6a7b,0,,,,,,,,,,,,,,,,,,,,,,,,,,,,,0,`+
				`2026-10-19T%[1]s.123+00:00,,,,encrypted-tunnel,networking,browser-based,4,"used-by-malware,`+
				`able-to-transfer-file",,ssl,no,no`,
			v.clock,
			v.client,
			n,
			v.host,
			v.path,
		)
	}, map[string]string{
		"awk": `mawk -F, '$4=="THREAT" && $5=="url" {` + countPairs("$8", "$32"),
		"mlr": `mlr --inidx --ifs , --onidx count-distinct -f 8,32 then stats1 -a sum,` +
			`count -f count -g 32 then sort -nr count_sum fw.log`,
	}},
	{"FTD", func(v visit, n int) string {
		return fmt.Sprintf(
			`<166>2026-10-19T%sZ ftd1 : %%FTD-6-430003: EventPriority: Low, `+
				`DeviceUUID: 6f1c2a34-5b6d-11ee-9a1b-2c3d4e5f6a7b, InstanceID: 2, `+
				`FirstPacketSecond: 2026-10-19T%[1]sZ, ConnectionID: %d, AccessControlRuleAction: Allow, SrcIP: %s, `+
				`DstIP: 203.0.113.10, SrcPort: 51234, DstPort: 443, `+
				`Protocol: tcp, IngressInterface: inside, EgressInterface: outside, IngressZone: in, EgressZone: out, `+
				`ACPolicy: Edge, AccessControlRuleName: Web, `+
				`Prefilter Policy: Default Prefilter Policy, Client: SSL client, ApplicationProtocol: HTTPS, `+
				`ConnectionDuration: 1, InitiatorPackets: 12, `+
				`ResponderPackets: 14, InitiatorBytes: 2100, ResponderBytes: 9400, NAPPolicy: Balanced Security and Connectivity, `+
				`URLCategory: Computers and Internet, URLReputation: Trusted, URL: https://%s%s`,
			v.clock,
			n,
			v.client,
			v.host,
			v.path,
		)
	}, map[string]string{
		"awk": `mawk '{c=substr($0,index($0," SrcIP: ")+8,16); c=substr(c,1,index(c,",")-1); u=substr($0,index($0,` +
			`" URL: ")+6); ` + countPairs("c", "u"),
	}},
	{"Suricata", func(v visit, n int) string {
		return fmt.Sprintf(
			`{"timestamp":"2026-10-19T%s.123456+0000","flow_id":1%015d,"in_iface":"eth1","event_type":"http","src_ip":"%s",`+
				`"src_port":51234,`+
				`"dest_ip":"203.0.113.10","dest_port":80,"proto":"TCP","tx_id":0,"http":{"hostname":"%s","url":"%s",`+
				`"http_user_agent":"Mozilla/5.0 (Windows NT 10.0; Win64; x64) `+
				`AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36","http_content_type":"text/html",`+
				`"http_method":"GET","protocol":"HTTP/1.1","status":200,"length":5120}}`,
			v.clock,
			n,
			v.client,
			v.host,
			v.path,
		)
	}, map[string]string{
		"awk": `mawk -F'"' '$14=="http" {` + countPairs("$18", "$38 $42"),
		"jq":  `jq -r 'select(.event_type=="http") | .src_ip + " " + .http.hostname + .http.url' fw.log | ` + rankPairs,
		"mlr": `mlr --ijsonl --onidx put -q '@c[$http["hostname"] . $http["url"]][$src_ip] += 1; end {for (u, ` +
			`m in @c) {print length(m) . " " . u}}' fw.log`,
	}},
}

const rankPairs = `sort | uniq -c | mawk '{h[$3]+=$1; n[$3]++} END{for (u in h) print h[u], n[u], u}' | sort -k1,` +
	`1nr -k3`

func countPairs(client, url string) string {
	return `u=` + url + `; h[u]++; if (!s[u,` + client +
		`]++) n[u]++} END{for (u in h) print h[u], n[u], u}' fw.log | sort -k1,1nr -k3`
}

// writeLog writes lines of visits by 5,000 clients to 50,000 URLs on 5,000 hosts, which follow Zipf's law.
func writeLog(w io.Writer, line func(visit, int) string, lines int) {
	random := rand.New(rand.NewPCG(1, 2))
	popularity := rand.NewZipf(random, 1.01, 1, 49_999)
	out := bufio.NewWriterSize(w, 1<<20)
	for n := range lines {
		url, client, second := popularity.Uint64(), random.IntN(5000), n%86400
		_, _ = out.WriteString(line(visit{
			fmt.Sprintf("www.site%d.test", url%5000), fmt.Sprintf("/section%d/page.html", url/5000),
			fmt.Sprintf("10.1.%d.%d", client/250,
				client%250+1), fmt.Sprintf("%02d:%02d:%02d", second/3600, second/60%60, second%60),
		}, n) + "\n")
	}
	_ = out.Flush()
}

func logShell(b *testing.B, write func(io.Writer)) *lab.Shell {
	sh := lab.NewShell(b, "")
	sh.Env = append(sh.Env, "LC_ALL=C")
	file, err := os.Create(filepath.Join(sh.Dir, "fw.log"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	write(file)
	if err := file.Sync(); err != nil { // or the flush would run beside the first command
		b.Fatal(err)
	}
	return sh
}

// BenchmarkLogs runs the whole command on a million lines in the page cache, beside each peer.
func BenchmarkLogs(b *testing.B) {
	for _, form := range logForms {
		b.Run(form.name, func(b *testing.B) {
			sh := logShell(b, func(w io.Writer) { writeLog(w, form.line, 1_000_000) })
			names, lines := []string{"pure"}, []string{"pure discover fw.log >pure.out"}
			for name, line := range form.peers {
				if name == "mlr" || name == "jq" { // many times slower, so once is enough
					measure(b, sh, line+" >"+name+".out").report(b, name)
				} else {
					names, lines = append(names, name), append(lines, line+" >"+name+".out")
				}
			}
			for i, c := range sideBySide(b, sh, 5, lines...) {
				c.report(b, names[i])
			}
			// Both must have counted the same hits for the first URL that stands for no other.
			hits := sh.Run(0, `grep -m1 /page.html pure.out | jq .hits; head -n1 `+names[1]+`.out | cut -d' ' -f1`).Stdout
			if pair := strings.Fields(hits); len(pair) != 2 || pair[0] != pair[1] {
				b.Errorf("the top URL's hits are %q", pair)
			}
		})
	}
}

// BenchmarkLogMemory shows what memory follows: ten million lines on the same URLs, then as many one-off URLs.
func BenchmarkLogMemory(b *testing.B) {
	b.Run("Lines", func(b *testing.B) {
		sh := logShell(b, func(w io.Writer) { writeLog(w, logForms[0].line, 10_000_000) })
		measure(b, sh, "pure discover fw.log >/dev/null").report(b, "pure")
	})
	b.Run("OneOffURLs", func(b *testing.B) {
		sh := logShell(b, func(w io.Writer) {
			writeLog(w, func(v visit, n int) string {
				return fmt.Sprintf(
					"1792411200.000 5 %s TCP_MISS/200 900 GET http://%s/shelf-%d/item-%d - HIER_DIRECT/203.0.113.10 text/html",
					v.client, v.host, n/3000, n%3000)
			}, 10_000_000)
		})
		measure(b, sh, "pure discover fw.log >/dev/null").report(b, "pure")
	})
}

// BenchmarkListener sends a million FortiGate messages over one TCP connection as fast as they are taken.
func BenchmarkListener(b *testing.B) {
	sh := logShell(b, func(w io.Writer) { writeLog(w, logForms[0].line, 1_000_000) })
	listener := sh.Command("exec pure discover --listen tcp://127.0.0.1:5514 >/dev/null 2>said")
	if err := listener.Start(); err != nil {
		b.Fatal(err)
	}
	sh.Run(0, "until grep -qs listening said; do sleep 0.05; done")
	sent := measure(b, sh, "bash -c 'cat fw.log >/dev/tcp/127.0.0.1/5514'")
	_ = listener.Process.Signal(os.Interrupt)
	if err := listener.Wait(); err != nil {
		b.Fatal(err)
	}
	sh.Run(0, "grep -q 'events 1000000' said && grep -q 'lost nothing' said")
	b.ReportMetric(1e6/sent.wall, "messages/s")
}
