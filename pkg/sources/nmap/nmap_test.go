package nmap

import (
	"strings"
	"testing"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const (
	sampleXML = `<?xml version="1.0" encoding="UTF-16"?><nmaprun start="1700000000">
<hosthint><address addr="192.0.2.9"/></hosthint>
<host><address addr="00:00:5E:00:53:01" addrtype="mac"/><address addr="2001:db8::1" addrtype="ipv6"/>
<hostnames><hostname name="ptr.test" type="PTR"/></hostnames><ports>
<port protocol="tcp" portid="8443"><state state="open"/><service name="http" tunnel="ssl"/>
<script id="ssl-cert" output="Subject Alternative Name: DNS:a.test, DNS:*.b.test&#xa;Issuer: x"/></port>
<port protocol="tcp" portid="993"><state state="open"/><service name="imap" tunnel="ssl"/></port>
<port protocol="tcp" portid="80"><state state="open|filtered"/><service name="http"/></port>
</ports></host>`
	sampleGrepable = "# Nmap 7.93 scan initiated Tue Nov 14 22:13:20 2023 as: nmap -oG - x\r\n" +
		"Host: 192.0.2.1 (ptr.test)\tPorts: 22/open/tcp//ssh///, 81/open/tcp//http?///, 443/open/tcp//ssl|http//a, " +
		"b/, 80/closed/tcp//http///\r\n"
)

func read(t testing.TB, text string) (urls []string, at int64, report record.Report, err error) {
	run := &record.Run{}
	err = Read(t.Context(), strings.NewReader(text), run, func(batch []sources.Sighting) {
		for _, s := range batch {
			u, _ := normalize.Parse(string(s.URL))
			urls, at = append(urls, u.String()), s.At
		}
	})
	return urls, at, run.Report(), err
}

func TestBothForms(t *testing.T) {
	for _, c := range []struct {
		text, want string
		cut        bool
	}{
		{sampleXML + "</nmaprun>", "https://[2001:db8::1]:8443/ https://a.test:8443/", false},
		{sampleXML + `<host><address addr="19`, "https://[2001:db8::1]:8443/ https://a.test:8443/", true},
		{sampleGrepable + "# Nmap done at x", "http://192.0.2.1:81/ https://192.0.2.1/", false},
		{sampleGrepable, "http://192.0.2.1:81/ https://192.0.2.1/", true},
	} {
		urls, at, report, err := read(t, c.text)
		if strings.Join(urls, " ") != c.want || at != 1700000000 || (len(report.Notes) > 0) != c.cut || err != nil ||
			!Sniff([]byte(c.text)) {
			t.Errorf("%.30s: %v at %d, %v, %v", c.text, urls, at, report.Notes, err)
		}
	}
	if _, _, _, err := read(t, sampleXML+"</host>"); err == nil {
		t.Error("broken XML passed")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sampleXML)
	f.Add(sampleGrepable)
	f.Fuzz(func(t *testing.T, text string) {
		if urls, _, _, _ := read(t, text); len(urls) > len(text) {
			t.Errorf("%d URLs from %d bytes", len(urls), len(text))
		}
	})
}
