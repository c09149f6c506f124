//go:build lab

package ownpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

const (
	ntlm  = "auth_param ntlm program /usr/lib/squid/ntlm_fake_auth\n"
	known = "acl known proxy_auth REQUIRED\n"
	login = "export PURE_DUT_PROXY_AUTH=basic PURE_DUT_PROXY_USER=pure PURE_DUT_PROXY_PASSWORD_ENV=FW FW="
)

func basic(t *testing.T) string {
	t.Helper()
	users := lab.WriteFile(lab.Dir(t), "users", "pure:"+lab.Run(t, "openssl", "passwd", "-apr1", "right"))
	return "auth_param basic program /usr/lib/squid/basic_ncsa_auth " + users + "\n"
}

// startSquid returns a function that gives the requests that Squid has logged since its last
// call: the status, the target and the Proxy-Authorization of each.
func startSquid(t *testing.T, n *lab.Internet, policy string) func() string {
	t.Helper()
	dir := lab.Dir(t)
	lab.Run(t, "chmod", "777", dir)
	const format = "\nlogformat sent %>Hs %ru %{Proxy-Authorization}>h\n"
	lab.StartSquid(t, n, policy+format+"access_log stdio:"+dir+"/sent.log sent")
	seen := 0
	return func() string {
		// Squid logs a request after it has ended, so one more request marks the end of the log.
		mark := fmt.Sprintf("http://mark%d.invalid/", seen)
		lab.Run(t, "curl", "-s", "-o", "/dev/null", "--noproxy", "", "-x", lab.SquidURL, mark)
		var log string
		lab.WaitFor(t, "Squid's log", func() error {
			log = lab.Run(t, "cat", dir+"/sent.log")
			if !strings.Contains(log, mark) {
				return errors.New("it lacks the last request")
			}
			return nil
		})
		lines := slices.Collect(strings.Lines(log[seen:]))
		seen = len(log)
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, mark) }), "")
	}
}

var lists = []string{"seq -f h%g.test 40 | ", "seq -f http://h%g.test/ 40 | "}

const pvp = "pure pvp --no-baseline --concurrency 512"

func TestProxyWithoutBasicNeverSeesABasicPassword(t *testing.T) {
	n := lab.StartSealed(t)
	sent := startSquid(t, n, ntlm+known+"http_access deny !known")
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	for _, list := range lists {
		fails(t, sh, login+"right; "+list+pvp, "offers only NTLM, so no password was sent")
	}
	lab.Says(t, sh.Run(1, login+"right; pure doctor").Stderr, "dut: .*offers only NTLM")
	if log := sent(); strings.Count(log, "407 ") != 3 || strings.Contains(log, "Basic") {
		t.Errorf("want three challenges and no password in\n%s", log)
	}
}

func TestBasicIsSentWhereItIsOffered(t *testing.T) {
	n := lab.StartSealed(t)
	sent := startSquid(t, n, ntlm+basic(t)+known+"http_access deny !known")
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	for _, list := range lists {
		gives(t, sh, login+"right; "+list+pvp, 40, ok)
		if log := sent(); strings.Count(log, "407 ") != 1 || !strings.Contains(log, "Basic") {
			t.Errorf("want one challenge for the whole run in\n%s", log)
		}
		fails(t, sh, login+"wrong; "+list+pvp, "refused the credentials")
		if log := sent(); strings.Count(log, "Basic") != 1 {
			t.Errorf("want the wrong password once in\n%s", log)
		}
	}

	before := len(n.Resolver.Asked())
	lab.Says(t, sh.Run(0, login+"right; pure doctor").Stdout, `"check":"dut","result":"ok"`)
	lab.Says(t, sh.Run(1, login+"wrong; pure doctor").Stderr, "dut: .*refused the credentials")
	lab.Says(t, sh.Run(1, "pure doctor").Stderr, "dut: .*asks for credentials")
	for _, name := range n.Resolver.Asked()[before:] {
		if name != "localhost" && !strings.HasSuffix(name, ".invalid") {
			t.Errorf("doctor made the resolver look up %s", name)
		}
	}
}

// A host that needs no login must not make a wrong password look right.
func TestWrongPasswordBehindExemptHosts(t *testing.T) {
	n := lab.StartSealed(t)
	sent := startSquid(t, n, basic(t)+known+"acl free dstdom_regex -n ^h[0-9]\\.test\nhttp_access deny !free !known")
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	fails(t, sh, login+"wrong; "+lists[0]+pvp, "refused the credentials")
	if log := sent(); strings.Count(log, "Basic") != 1 {
		t.Errorf("want the wrong password once in\n%s", log)
	}
	gives(t, sh, login+"right; "+lists[0]+pvp, 40, ok)
}

func TestProxyThatAsksForNothingGetsNothing(t *testing.T) {
	n := lab.StartSealed(t)
	sent := startSquid(t, n, "")
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	gives(t, sh, login+"right; "+lists[0]+pvp, 40, ok)
	lab.Says(t, sh.Run(0, login+"right; pure doctor").Stdout, `"check":"dut","result":"warning".*password is untested`)
	if log := sent(); log == "" || strings.Contains(log, "Basic") {
		t.Errorf("want requests and no password in\n%s", log)
	}
}

func TestInitThenDoctor(t *testing.T) {
	n := lab.StartSealed(t)
	lab.NewShell(t, "").Run(0, "rm pure.yaml && pure init && pure doctor")
	if asked := n.Resolver.Asked(); len(asked) > 0 {
		t.Errorf("doctor looked up %v", asked)
	}
}
