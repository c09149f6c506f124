//go:build lab

package validate

import (
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestInterfaceIsBound(t *testing.T) {
	n := lab.StartSealed(t)
	lab.Run(t, "ip", "link", "add", "name", "side0", "type", "veth", "peer", "name", "side1")
	t.Cleanup(func() { lab.Run(t, "ip", "link", "del", "side0") })
	lab.Run(t, "sh", "-c", "ip link set side0 up && ip link set side1 up")
	sh := lab.NewShell(t, n.Config("", ""))
	for name, want := range map[string]record.Verdict{"lo": record.VerdictBoth, "side0": record.VerdictUnknown} {
		p := byHost(t, sh.Run(0, "echo a.test | pure pvi --timeout 5s --interface "+name).Stdout)["a.test"].PVI
		if p.Verdict != want || p.Path != "interface "+name {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestHTTPSProxy(t *testing.T) {
	n := lab.StartSealed(t)
	cert, key := lab.WriteCertificate(n.Dir, "proxy", n.DUT.CA.Leaf("127.0.0.1"))
	lab.StartSquid(t, n, "https_port 127.0.0.1:3132 tls-cert="+cert+" tls-key="+key)
	sh := lab.NewShell(t, n.Config("", "https://127.0.0.1:3132"))
	sh.Run(0, "printf 'a.test\\nhttp://b.test/\\n' | pure pvi --save base.ndjson")
	for host, r := range byHost(t, sh.Run(0, "pure pvp base.ndjson").Stdout) {
		if r.PVP.Outcome != record.OutcomeOK || r.PVP.Path != "proxy https://127.0.0.1:3132" {
			t.Errorf("%s: %+v", host, r.PVP)
		}
	}
	lab.Says(t, sh.Run(1, "pure pvp base.ndjson --dut-ca ''").Stderr, "cannot reach the proxy .*unknown authority")
}
