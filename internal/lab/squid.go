package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// SquidURL is where Squid listens as an explicit proxy.
const SquidURL = "http://127.0.0.1:3128"

// Inline is put before a command line to send its traffic through Squid as through a firewall.
const Inline = "setpriv --regid 64242 --clear-groups "

// Squid is a real proxy that re-signs with the internet's DUT CA.
type Squid struct {
	*Daemon
	AccessLog string

	t   testing.TB
	dir string
}

// StartSquid starts Squid on a sealed internet. The policy is squid.conf lines; what they leave
// open is decrypted and allowed. For example:
//
//	acl bank ssl::server_name bank.test
//	ssl_bump splice bank
//	acl bad dstdomain -n casino.test
//	http_access deny bad !CONNECT
func StartSquid(t testing.TB, n *Internet, policy string) *Squid {
	t.Helper()
	RequireSealed(t)
	const certgen = "/usr/lib/squid/security_file_certgen"
	dir := Dir(t)
	s := &Squid{t: t, dir: dir, AccessLog: filepath.Join(dir, "access.log")}
	Run(t, certgen, "-c", "-s", dir+"/certdb", "-M", "16MB")
	WriteFile(dir, "policy.conf", policy+"\n")
	bump := fmt.Sprintf("ssl-bump tls-cert=%s tls-key=%s generate-host-certificates=on",
		n.DUTCA, WriteFile(dir, "dut-ca.key", string(n.DUT.CA.KeyPEM())))
	conf := WriteFile(dir, "squid.conf", fmt.Sprintf(`http_port 127.0.0.1:3128 %[2]s
http_port 3129 intercept
https_port 3130 intercept %[2]s
sslcrtd_program %[3]s -s %[1]s/certdb -M 16MB
tls_outgoing_options cafile=%[4]s
acl step1 at_step SslBump1
ssl_bump peek step1
include %[1]s/policy.conf
ssl_bump bump all
http_access allow all
cache deny all
cache_effective_user proxy
visible_hostname dut.lab
pid_filename none
access_log stdio:%[1]s/access.log
cache_log %[1]s/cache.log
netdb_filename none
pinger_enable off
max_filedescriptors 4096
shutdown_lifetime 0 seconds
`, dir, bump, certgen, n.OriginCA))
	Run(t, "chown", "-R", "proxy", dir)
	s.Daemon = StartDaemon(t, "squid", "-N", "-d1", "-n", filepath.Base(dir), "-f", conf)
	s.waitUntilReady(1)
	divert(t, "3130", "3129")
	return s
}

// SetPolicy replaces the policy of the running Squid, and waits until it is in force.
func (s *Squid) SetPolicy(policy string) {
	s.t.Helper()
	WriteFile(s.dir, "policy.conf", policy+"\n")
	before := s.starts()
	check(s.Process.Signal(syscall.SIGHUP))
	s.waitUntilReady(before + 1)
}

// starts counts how often Squid has opened its last port.
func (s *Squid) starts() int {
	log, _ := os.ReadFile(filepath.Join(s.dir, "cache.log"))
	return strings.Count(string(log), "Accepting NAT intercepted SSL bumped")
}

func (s *Squid) waitUntilReady(starts int) {
	s.t.Helper()
	WaitFor(s.t, "Squid", func() error {
		if n := s.starts(); n < starts {
			return fmt.Errorf("it has opened its ports %d times, want %d", n, starts)
		}
		return listening(strings.TrimPrefix(SquidURL, "http://"))
	})
}
