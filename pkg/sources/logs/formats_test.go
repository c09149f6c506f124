package logs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/sources"
)

var now = time.Date(2031, 1, 10, 12, 0, 0, 0, time.UTC)

func panLine(kind string, columns map[int]string) string {
	cells := make([]string, 120)
	copy(cells, []string{"<14>Jan  9 08:00:00 fw 1", "2031/01/09 08:00:00", "0007", kind, "url", "1",
		"2031/01/09 08:00:00", "10.1.1.1"})
	cells[14], cells[25], cells[28], cells[30] = "web-browsing", "80", "0x0", "alert"
	for column, value := range columns {
		cells[column-1] = value
	}
	return strings.Join(cells, ",")
}

func fortiLine(subtype, rest string) string {
	return `<189>date=2031-01-09 time=08:00:00 logid="0317013312" type="utm" subtype="` + subtype + `" srcip=10.1.1.1 ` +
		rest
}

func ftdLine(rest string) string {
	return "2031-01-09T08:00:00Z fw %FTD-6-430003: AccessControlRuleAction: Allow, SrcIP: 10.1.1.1, " + rest
}

// describe leaves out the client and time that most cases share.
func describe(s sources.Sighting) string {
	words := []string{string(s.URL), string(s.Evidence), [...]string{"unknown", "allowed", "blocked", "threat"}[s.Action]}
	add := func(when bool, word string) {
		if when {
			words = append(words, word)
		}
	}
	add(s.Method != 0, [...]string{"", "GET", "POST"}[s.Method])
	add(s.SchemeGuessed, "guessed")
	add(string(s.Client) != "10.1.1.1", "by="+string(s.Client))
	add(len(s.Category) > 0, "in="+string(s.Category))
	add(s.Hits > 1, fmt.Sprint("x", s.Hits))
	at := time.Unix(s.At, 0).UTC().Format(time.DateTime)
	add(at != "2031-01-09 08:00:00", "at="+at)
	return strings.Join(words, " ")
}

var cases = []struct{ line, want string }{
	{ftdLine("User: Not Found, UserAgent: A (b, c), HTTPReferer: http://r.test/, URLCategory: News, URL: " +
		"http://a.test/x?i=1, 2, NAT_Port: 4"),
		"http://a.test/x?i=1, 2 url allowed in=News"},
	{ftdLine(`DstPort: 8443, User: Corp\Ann, Prefilter Policy: P, URL: https://a.test`),
		`https://a.test:8443 sni allowed by=Corp\Ann`},
	{ftdLine("DstPort: 3128, URL: https://a.test"), "https://a.test sni allowed"},
	{ftdLine("DstPort: 443, SSLActualAction: Decrypt (Resign), URL: https://a.test/"), "https://a.test/ url allowed"},
	{ftdLine("DstPort: 443, SSLActualAction: Block With Reset, SSLServerName: a.test, SSLVersion: 1"),
		"https://a.test sni blocked"},
	{ftdLine("DstPort: 993, SSLServerName: mail.test, SSLVersion: 1"), ""},
	{ftdLine("DstPort: 443, SSLServerName: a.test.co"), "https://a.test.co sni allowed"},
	{ftdLine("ReferencedHost: a.test.example, URL: http://a.test"), "http://a.test.example sni allowed"},
	{ftdLine("ReferencedHost: a.test, URL: http://a.test/x, NAT_Ini"), "http://a.test/x url allowed"},
	{ftdLine("AccessControlRuleReason: Intrusion Block, URL: http://a.test/"), "http://a.test/ url threat"},
	{ftdLine("URLSICategory: Feed 7, URL: http://a.test/"), "http://a.test/ url threat"},
	{ftdLine("URLReputation: Untrusted, URL: http://a.test/"), "http://a.test/ url threat"},
	{ftdLine("UserAgent: x, SrcIP: 1.1.1.1, URL: http://fake.test/, URL: http://a.test/"), "http://a.test/ url allowed"},
	{ftdLine("FirstPacketSecond: 2031-01-09T07:59:00Z, URL: http://a.test/"),
		"http://a.test/ url allowed at=2031-01-09 07:59:00"},
	{ftdLine("DstPort: 53, DNSQuery: a.test, DNSRecordType: IP6 Address"), "https://a.test dns allowed guessed"},
	{ftdLine("DNSQuery: a.test, DNSRecordType: mail exchange"), ""},
	{ftdLine("DNSQuery: a.test, DNSRecordType: a host address, DNSResponseType: Non-Existent Domain"), ""},
	{ftdLine("HTTPReferer: http://r.test/"), ""},
	{ftdLine("URL: ftp://a.test/x"), ""},
	{"%FTD-1-430005: SrcIP: 10.1.1.1, URI: http://a.test/x.exe", ""},
	{"Jan 09 2031 08:00:00: %ASA-5-304001: 10.1.1.1 Accessed URL 2001:db8::1:http://a.test/a:b",
		"http://a.test/a:b url allowed"},
	{"Jan  9 08:00:00 fw %ASA-session-5-304001: 10.1.1.1 Accessed JAVA URL bob@web:http://a.test/",
		"http://a.test/ url allowed by=bob"},
	{`Jan  9 08:00:00 fw %ASA-5-304001: 10.1.1.1(LOCAL\bob) Accessed URL 192.0.2.1: http://a.test/`,
		`http://a.test/ url allowed by=LOCAL\bob`},
	{"%ASA-5-304001: 10.1.1.1 Accessed URL 192.0.2.1:/go?to=:http://fake.test/", ""},
	{"Jan  9 08:00:00 %ASA-5-304002: Access denied URL http://a.test/x SRC 10.1.1.1 DEST 192.0.2.1 on interface in",
		"http://a.test/x url blocked"},
	{"Jan  9 08:00:00 %ASA-5-304002: Access denied URL http://a.test/lo", "http://a.test sni blocked by="},

	{panLine("THREAT", map[int]string{12: `"a, b"`, 24: "3", 32: `"a.test/q?f={""k"":1},2\"`, 34: "news", 64: "post"}),
		`http://a.test/q?f={"k":1},2\ url allowed POST guessed in=news x3`},
	{panLine("THREAT", map[int]string{15: "ssl", 26: "443", 31: "block-url", 32: `"a.test/"`}),
		"https://a.test/ sni blocked"},
	{panLine("THREAT", map[int]string{26: "443", 29: "0x1400000", 32: `"a.test/"`}), "https://a.test/ url allowed"},
	{panLine("THREAT", map[int]string{26: "8080", 32: `"a.test:8443/x"`}), "https://a.test:8443/x url allowed guessed"},
	{panLine("THREAT", map[int]string{32: `"a.test/r?u=http://b.test/"`, 13: "x-fwd-for: 10.2.2.2"}),
		"http://a.test/r?u=http://b.test/ url allowed guessed by=10.2.2.2"},
	{panLine("THREAT", map[int]string{32: `"a.test/"`, 34: "mine", 76: `"mine,command-and-control"`}),
		"http://a.test/ url threat guessed in=mine"},
	{panLine("THREAT", map[int]string{32: `"a.test/"`, 75: `"A:"b";"`, 110: "2031-01-09T08:00:00.120-03:00"}),
		"http://a.test/ url allowed guessed at=2031-01-09 11:00:00"},
	{panLine("THREAT", map[int]string{32: `"a.test/` + strings.Repeat("x", 1016) + `"`}),
		"http://a.test sni allowed guessed"},
	{panLine("THREAT", map[int]string{32: `"a.test/%ASA-5-304001: x Accessed URL y:http://fake.test/"`}),
		"http://a.test/%ASA-5-304001: x Accessed URL y:http://fake.test/ url allowed guessed"},
	{strings.TrimRight(panLine("THREAT", map[int]string{32: `"a.test/pa`}), ","), "http://a.test sni allowed guessed"},
	{strings.TrimRight(panLine("THREAT", map[int]string{32: `"a.te`}), ","), ""},
	{panLine("THREAT", map[int]string{5: "virus", 32: `"setup.zip"`}), ""},
	{panLine("TRAFFIC", map[int]string{32: "a.test"}), ""},
	{panLine("DECRYPTION", map[int]string{5: "0", 26: "443", 31: "allow", 32: "N/A", 61: "cn.test", 64: "a.test"}),
		"https://a.test sni unknown"},
	{strings.TrimRight(panLine("DECRYPTION", map[int]string{64: "a.te"}), ","), ""},
	{`CEF:0|Palo Alto Networks|LF|2.0|THREAT|url|1|rt=Jan 09 2031 08:00:00 src=10.1.1.1 dpt=443 act=block-url ` +
		`request=a.test/?b\=1&c=2 cs2=web mail`,
		"https://a.test/?b=1&c=2 url blocked guessed in=web mail"},
	{`CEF:0|Palo Alto Networks|PAN-OS|11|virus|THREAT|1|request="setup.zip"`, ""},
	{`Jan  9 08:00:00 fw LEEF:1.0|Palo Alto Networks|PAN-OS|11|9|cat=THREAT|Subtype=url|src=10.1.1.1|dstPort=80|` +
		`Miscellaneous="a.test/a|b=c"|action=alert`,
		"http://a.test/a|b=c url allowed guessed"},
	{`{"LogType":"THREAT","Subtype":"url","TimeGenerated":"2031-01-09T08:00:00Z","SourceAddress":"10.1.1.1",` +
		`"SourceUser":null,"DestinationPort":80,"URL":"a.test\/x"}`,
		"http://a.test/x url unknown guessed"},
	{`{"LogType":"THREAT","Subtype":"url","URL":"a.test`, ""},
	{`LEEF:2.0|Palo Alto Networks|LF|2|9|"|a="b=c`, ""},

	{fortiLine("webfilter", `user="ANN@corp" dstport=443 service="HTTPS" hostname="a.test" action="passthrough" `+
		`url="/" catdesc="News"`),
		"https://a.test/ sni allowed by=ANN@corp in=News"},
	{fortiLine("webfilter", `msg="x \" url=/no hostname=no.test" user="N/A" service="HTTP" httpmethod="GET" `+
		`hostname="a.test" referralurl="http://r.test/" url="https://a.test/?q=\"t\""`),
		`https://a.test/?q="t" url unknown GET`},
	{fortiLine("webfilter", `service="HTTP" dstport=8081 hostname="a.test" action="blocked" url="/?q="t"&r" `+
		`rawdata="Method=PUT|A=b"`),
		`http://a.test:8081/?q="t"&r url blocked POST`},
	{fortiLine("webfilter", `service="HTTP" hostname="a.test" url="/?q="t" u" msg="m"`), "http://a.test sni unknown"},
	{fortiLine("webfilter", `service="HTTP" hostname="a.test" url="/d\" msg="m"`), "http://a.test sni unknown"},
	{fortiLine("webfilter", `service="HTTP" hostname="a.test" url="/lo`), "http://a.test sni unknown"},
	{fortiLine("webfilter", `service="HTTP" hostname="a.te`), ""},
	{fortiLine("webfilter", `service="HTTPS" hostname="*.a.test" url="/"`), ""},
	{fortiLine("webfilter", `eventtime=1925712060123456789 hostname="a.test" action="passthrough" url="/x" `+
		`catdesc="Phishing"`),
		"https://a.test/x url threat guessed in=Phishing at=2031-01-09 08:01:00"},
	{fortiLine("app-ctrl", `tz="+0530" service="SSL" action="pass" appcat="Web" hostname="a.test" url="/`+
		strings.Repeat("x", 255)+`"`),
		"https://a.test sni unknown in=Web at=2031-01-09 02:30:00"},
	{fortiLine("virus", `action="monitored" virus="V" ref="http://vendor.test/" url="http://a.test/x.exe"`),
		"http://a.test/x.exe url threat"},
	{fortiLine("virus", `action="analytics" url="http://a.test/x.exe"`), ""},
	{fortiLine("ssl", `action="exempt" dstport=443 sni="a.test" hostname="cn.test"`), "https://a.test sni unknown"},
	{fortiLine("dns", `dstport=53 qname="a.test." qtype="A" action="redirect"`), "https://a.test dns blocked guessed"},
	{fortiLine("dns", `qname="_x._tcp.a.test" qtype="A"`), ""},
	{`date=2031-01-09 logid="01" type="event" subtype="system" hostname="laptop.test" url="/api"`, ""},
	{`date=2031-01-09,time=08:00:00,logid=03,type=utm,subtype=webfilter,srcip=10.1.1.1,service=HTTP,` +
		`hostname=a.test,url="/a,b",action=blocked`,
		"http://a.test/a,b url blocked"},
	{`Jan  9 08:00:00 fw url="/x" hostname=a.test service=HTTP srcip=10.1.1.1 subtype=webfilter type=utm logid=03`,
		"http://a.test/x url unknown"},
	{`CEF:0|Fortinet|Fortigate|v7|1|n|4|FTNTFGTeventtime=1925712000 cat=utm:webfilter src=10.1.1.1 duser=bob ` +
		`app=HTTP dhost=a.test act=blocked request=/p`,
		"http://a.test/p url blocked by=bob"},
}

func TestRecords(t *testing.T) {
	for _, c := range slices.Concat(cases, vendorCases) {
		p, got := parser{now: now}, ""
		if p.parse([]byte(c.line)) == unrecognised {
			got = "unrecognised"
		}
		for _, s := range p.batch {
			got += describe(s)
		}
		if got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.line, got, c.want)
		}
	}
}

func TestOtherTextIsNotRecognised(t *testing.T) {
	for _, line := range []string{
		"Jan  9 08:00:00 host sshd[1]: see http://a.test/",
		"https://a.test/?logid=1&type=utm&subtype=webfilter",
		`{"comment":"` + ftdLine("URL: http://a.test/") + `"}`,
	} {
		if Sniff([]byte(line)) {
			t.Errorf("recognised %s", line)
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"<14>Jan 10 23:00:00 fw":                        "2031-01-10 23:00:00",
		"Dec 31 23:59:59 fw":                            "2030-12-31 23:59:59",
		"Jan 12 00:00:00":                               "2030-01-12 00:00:00",
		"Feb 29 01:02:03":                               "2028-02-29 01:02:03",
		"Jan  9 08:00:05 relay Mar 04 2026 10:15:00: ":  "2026-03-04 10:15:00",
		"2026-03-04T10:15:00Z relay Jan  9 08:00:05 fw": "2026-03-04 10:15:00",
		"<14>1 2026-03-04T10:15:00.25+01:00 fw":         "2026-03-04 09:15:00",
		"<14>1 2026-03-04T10:15:00--5:00 fw":            "2026-03-04 10:15:00",
		"2026 Mar  4 10:15:00 UTC":                      "2026-03-04 10:15:00",
		"Wed Mar  4 10:15:00 2026":                      "2026-03-04 10:15:00",
		"2026-02-30T10:15:00Z":                          "1970-01-01 00:00:00",
		"fe80::10:15:00 fw":                             "1970-01-01 00:00:00",
	} {
		p := parser{now: now}
		if got := time.Unix(p.timeIn([]byte(text)), 0).UTC().Format(time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNoAllocationForALine(t *testing.T) {
	p := parser{now: now}
	for _, c := range cases {
		line := []byte(c.line)
		if n := testing.AllocsPerRun(20, func() { p.batch, p.arena = p.batch[:0], p.arena[:0]; p.parse(line) }); n > 0 {
			t.Errorf("%v allocations for %s", n, line)
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, c := range slices.Concat(cases, vendorCases) {
		f.Add([]byte(c.line))
		f.Add(fmt.Appendf(nil, "%d <1>%s5 <1>ab\x00", len(c.line)+3, c.line))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, rest := parser{now: now}, bytes.Clone(text)
		unifyDelimiters(rest)
		if n := wholeRecords(rest); n > len(rest) {
			t.Fatalf("%d whole bytes of %d", n, len(rest))
		}
		for len(rest) > 0 {
			var line []byte
			line, rest, _ = nextRecord(rest, true)
			p.parse(line)
		}
		for _, s := range p.batch {
			if !hasPrefix(s.URL, schemeHTTP) && !hasPrefix(s.URL, schemeHTTPS) ||
				hasSuffix(s.URL[:min(8, len(s.URL))], "///") || s.Hits < 0 {
				t.Fatalf("bad sighting %s", describe(s))
			}
		}
	})
}
