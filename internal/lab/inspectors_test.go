//go:build lab

package lab

import "testing"

// Each inspector decrypts at each level, as curl sees it, and only a bad one accepts an expired certificate.
func TestInspectors(t *testing.T) {
	n := StartSealed(t)
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", Expired))
	for _, name := range Inspectors {
		for _, level := range []Level{Default, Good, Bad} {
			EachWay(t, n, name, Setup{Level: level}, func(t *testing.T, way Way) {
				sh := &Shell{Dir: n.Dir, t: t}
				Says(t, sh.Run(0, way.Command("curl -sS --cacert dut-ca.pem https://a.test/")).Stdout, "Welcome to a.test")
				page := sh.Try(way.Command("curl -sS --cacert dut-ca.pem https://expired.test/") + " | grep -q 'Welcome to'")
				if lax := level == Bad || name == "sslsplit" && level == Default; lax != (page.Code == 0) {
					t.Errorf("the expired site's page arrives: %v, want %v", !lax, lax)
				}
			})
		}
	}
}
