package lab

import (
	"fmt"
	"net"
	"testing"

	"github.com/miekg/dns"
)

// StartUnbound starts a real resolver in the sealed namespace, and returns its address. Zone holds
// the records of z.test, which it resolves as if recursively. Every name below bulk.test has an
// address, refused.test is refused and drop.test gets no reply. Server holds more lines of that section.
func StartUnbound(t testing.TB, zone, server string) string {
	t.Helper()
	RequireSealed(t) // for other names it would try the root servers
	dir, port := Dir(t), FreePort()
	zoneFile := WriteFile(dir, "z.zone",
		"$ORIGIN z.test.\n$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns\nns A 127.0.0.1\n"+zone+"\n")
	StartDaemon(t, "unbound", "-c", WriteFile(dir, "unbound.conf", fmt.Sprintf(`server:
  interface: 127.0.0.1@%d
  username: ""
  chroot: ""
  pidfile: ""
  use-syslog: no
  do-daemonize: no
  so-rcvbuf: 4m
  module-config: "iterator"
  local-zone: "test." nodefault
  local-zone: "bulk.test." redirect
  local-data: "bulk.test. A %s"
  local-zone: "refused.test." always_refuse
  local-zone: "drop.test." deny
%s
auth-zone:
  name: "z.test."
  zonefile: %q
  for-downstream: no
  for-upstream: yes
`, port, SealedOrigin, server, zoneFile)))
	addr := net.JoinHostPort("127.0.0.1", fmt.Sprint(port))
	WaitFor(t, "unbound",
		func() error { return second(dns.Exchange(new(dns.Msg).SetQuestion("bulk.test.", dns.TypeA), addr)) })
	return addr
}
