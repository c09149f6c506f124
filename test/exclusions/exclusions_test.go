//go:build lab

// Package exclusions loads the lists that pure writes into real inspectors.
package exclusions

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// refusals is a PAN-OS export in which twelve clients use two sites, and refuse three hosts of another.
func refusals() string {
	text := "Generate Time,Source address,Proxy Type,Server Name Indication,Error Index,Error\n"
	for client := range 12 {
		for _, host := range []string{"sound.test", "cbc.test", "a.app.test", "b.app.test", "c.app.test"} {
			outcome := "None,"
			if strings.HasSuffix(host, ".app.test") {
				outcome = "Certificate,Received fatal alert UnknownCA from client"
			}
			text += fmt.Sprintf("2020/01/09 08:00:00,10.1.1.%d,Forward,%s,%s\n", client+1, host, outcome)
		}
	}
	return text
}

func TestTheListLoadsUneditedAndMendsIt(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.SetTLS("cbc.test", &tls.Config{
		Certificates: []tls.Certificate{*n.Origin.CA.Leaf("cbc.test")},
		MaxVersion:   tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA},
	})
	dir := lab.Dir(t)
	sh := lab.NewShell(t, n.Config(n.Egress.URL, ""))
	sh.Run(0, "pure discover "+lab.WriteFile(dir, "log.csv", refusals())+
		" | pure pvi --depth fetch --pages 0 --save "+dir+"/base.ndjson")
	list := dir + "/list"
	loading := map[string][]string{
		"squid":     {`acl skip ssl::server_name "` + list + `"`, "ssl_bump splice skip"},
		"mitmproxy": nil,
	}
	// curl trusts only the site's own CA, as a pinned app does.
	app := "curl -sf -o /dev/null --cacert " + n.OriginCA + " https://b.app.test/"
	check := "pure pvp --issue-ratio 1 --pages 0 " + dir + "/base.ndjson"
	for name, extra := range loading {
		verify := "pure exclusions " + dir + "/before.ndjson --verify -o table --widen --for " + name
		t.Run(name+" before", func(t *testing.T) {
			way := lab.StartInspector(t, n, name, lab.Setup{Level: lab.Good}).Ways[0]
			sh := lab.NewShell(t, n.Config(n.Egress.URL, ""))
			sh.Run(60, way.Command(app))
			sh.Run(0, way.Command(check+" --save "+dir+"/before.ndjson"))
			report := sh.Run(5, "pure report --exit-code --format text "+dir+"/before.ndjson").Stdout
			lab.Says(t, report, "pinned", "points to the app", "tls-error")
			sh.Run(0, "pure exclusions "+dir+"/before.ndjson --widen --for "+name+" >"+list)
			lab.Says(t, sh.Run(5, way.Command(verify)).Stdout, `b.app.test +bypass +fail`, `cbc.test +bypass +fail`)
		})
		loaded := lab.Setup{Level: lab.Good, Extra: extra, Config: sh.Run(0, "cat "+list).Stdout}
		lab.EachWay(t, n, name, loaded, func(t *testing.T, way lab.Way) {
			sh := lab.NewShell(t, n.Config(n.Egress.URL, ""))
			sh.Run(0, way.Command(app))
			r := sh.Run(0, way.Command(verify))
			lab.Says(t, r.Stderr, "4 hosts bypassed and working, and 1 other host still decrypted")
			sh.Run(0, way.Command(check+" --save after.ndjson"))
			sh.Run(0, "pure report --exit-code --format text after.ndjson")
		})
	}
	t.Run("everything bypassed", func(t *testing.T) {
		way := lab.StartInspector(t, n, "squid", lab.Setup{Extra: []string{"ssl_bump splice all"}}).Ways[0]
		r := lab.NewShell(t, n.Config(n.Egress.URL, "")).Run(5, way.Command("pure exclusions --verify "+dir+"/before.ndjson"))
		lab.Says(t, r.Stdout, `sound.test.*no longer decrypted`)
	})
}
