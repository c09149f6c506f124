//go:build lab

package piepa

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

func zone() string {
	text := `ok A 192.0.2.1
only6 AAAA 2001:db8:999::1
plain A 198.51.100.7
v6 A 192.0.2.1
v6 AAAA 2001:db8:100::7
alias CNAME middle
middle CNAME plain
hint A 192.0.2.1
hint HTTPS 1 . ipv4hint=198.51.100.7
hint6 A 192.0.2.1
hint6 HTTPS 1 . ipv6hint=2001:db8:100::7
service A 192.0.2.1
service HTTPS 0 plain
port A 192.0.2.1
_8443._https.port HTTPS 1 . ipv4hint=198.51.100.7
mapped AAAA ::ffff:198.51.100.7
nat64 AAAA 64:ff9b::c633:6407
site64 AAAA 2001:db8:64::c633:6407
xn--bcher-kva A 198.51.100.7
dangling CNAME nowhere
loop CNAME loop2
loop2 CNAME loop
many A 198.51.100.7
`
	for i := range 100 {
		text += fmt.Sprintf("many A 192.0.2.%d\n", i)
	}
	return text
}

func TestCollisions(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	external := lab.StartUnbound(t, zone(),
		`local-data: "unfollowed.test. CNAME plain.z.test."`+"\n"+`local-data: "split.test. A 192.0.2.1"`)
	internal := lab.StartUnbound(t, zone(), `local-data: "split.test. A 198.51.100.7"`)
	b.dns = fmt.Sprintf("external: [%q], internal: [%q], nat64: ['2001:db8:64::/96'], hosts_files: [%s]", external,
		internal, b.file("agents", "198.51.100.7\tname Pinned.bulk.test # the agents' own\r\n"))
	b.ready(3)
	for _, host := range []string{
		"plain.z.test", "v6.z.test", "alias.z.test", "unfollowed.test", "many.z.test",
		"hint.z.test", "hint6.z.test", "service.z.test",
		"port.z.test:8443", "mapped.z.test", "nat64.z.test", "site64.z.test",
		"bücher.z.test", "split.test", "pinned.bulk.test", "plain.z.test.",
		"3325256711", "0xc6336407", "0306.063.0144.07", "198.51.25607",
		"198.51.100.7.", "１９８.５１.１００.７", "[::ffff:198.51.100.7]",
	} {
		b.file("hosts.txt", "a.bulk.test\nb.bulk.test\nhttps://"+host+"/\n")
		b.says(3, apply, "collision gate: 1 of 3 hosts")
	}

	// The hop was clear when it was checked, at the internet's own resolver.
	b.file("hosts.txt", "a.bulk.test/redirect/alias.z.test/\n")
	b.plan()
	for _, line := range []string{
		"pure piepa apply run", "pure piepa apply run --dry-run", "pure run run -- touch ran",
		"PURE_ALLOW_NETS=0.0.0.0/0 pure piepa apply run --mode lab --acknowledge-stale --for 1h --quiet",
		`jq -c '.force = true' run/records.ndjson | pure piepa apply`,
	} {
		b.says(3, line, "collision gate", "alias.z.test: 198.51.100.7")
	}
	b.asBefore("after the collisions")
	b.Run(0, "! test -e ran && ! test -e run/armed.json && ! pure audit list | grep piepa-locked")
}

func TestACollisionThatComesLate(t *testing.T) {
	b, p := tapped(t)
	resolver := internet().Resolver
	b.file("hosts.txt", "late.test\n")
	p.set(trouble{strike: func(*bench, *process) { resolver.Set("late.test", "A 198.51.100.7") }}, 3)
	pure := b.start(apply)
	p.pure <- pure
	pure.exits(3, "collision gate", "the bench is restored")
	b.asBefore("after the rollback")

	resolver.Set("late.test", "A 192.0.2.1")
	b.Run(0, apply)
	resolver.Set("late.test", "A 198.51.100.7")
	b.says(5, status, "late.test: 198.51.100.7")
}

func TestHostsWithNoUsableAnswer(t *testing.T) {
	b := newBench(t)
	b.dns = fmt.Sprintf("internal: [%q], external_absent: air-gapped", lab.StartUnbound(t, zone(), ""))
	b.times = "timeout: 3s,"
	good := "a.bulk.test b.bulk.test c.bulk.test d.bulk.test only6.z.test ok.z.test"
	bad := "refused.test drop.test missing.z.test dangling.z.test loop.z.test"
	b.file("hosts.txt", strings.ReplaceAll(good+" "+bad, " ", "\n"))
	b.write().plan()
	r := b.says(0, "pure piepa apply run", "hosts unarmed 5", "absent-external-dns")
	for host := range strings.FieldsSeq(bad) {
		b.holds(r.Stderr, host+": ")
	}
	armed := gjson.Get(b.Read("run/armed.json"), "hosts")
	if b.holds(armed.Raw, strings.Fields(good)...); len(armed.Array()) != 6 {
		t.Errorf("armed %s", armed.Raw)
	}
	b.Run(0, restore)

	b.says(3, "printf 'a.bulk.test\\nx.z.test\\ny.z.test\\n' >hosts.txt; "+apply, "dns gate", "2 of the 3 hosts")
}
