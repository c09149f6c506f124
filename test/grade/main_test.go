//go:build lab

// Package grade runs origin and grade against five real inspectors, with curl and openssl as judges.
package grade

import (
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

const (
	address = "127.0.10.30"
	domain  = "origin.test"
	grade   = "pure grade --origin " + domain
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

func newInternet(t testing.TB) *lab.Internet {
	n := lab.StartSealed(t)
	n.Resolver.SetDefault(netip.MustParseAddr(address))
	return n
}

// trusted returns the flags for an origin that signs with the CA that the inspectors trust.
func trusted(n *lab.Internet) []string {
	return []string{"--ca", n.OriginCA, "--ca-key", lab.WriteFile(n.Dir, "origin.key", string(n.Origin.CA.KeyPEM()))}
}

func startOrigin(t testing.TB, flags ...string) *lab.Daemon {
	args := []string{"origin", "--listen", address, "--domain", domain, "--state", lab.Dir(t)}
	d := lab.StartDaemon(t, lab.Binary(t), append(args, flags...)...)
	lab.WaitFor(t, "the origin", func() error {
		conn, err := net.Dial("tcp", address+":80")
		if err != nil {
			return err
		}
		_ = conn.Close()
		conn, err = net.Dial("tcp", address+":443")
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return d
}

// graded runs a line of pure grade, and checks that its exit follows its verdict.
func graded(t testing.TB, sh *lab.Shell, line string) *result.Result {
	t.Helper()
	r := sh.Try(line)
	res := new(result.Result)
	if err := json.Unmarshal([]byte(r.Stdout), res); err != nil {
		t.Fatal(err, r.Stdout, r.Stderr)
	}
	if want := map[bool]int{true: 0, false: 5}[res.Verdict == result.Pass]; r.Code != want {
		t.Errorf("exit %d for the verdict %s", r.Code, res.Verdict)
	}
	lab.WriteFile(sh.Dir, "last.json", r.Stdout)
	return res
}

func outcomes(res *result.Result) map[string]string {
	all := map[string]string{}
	for _, c := range res.Grade.Cases {
		all[c.ID] = string(c.Outcome)
	}
	return all
}

// pairs reads lines of two words.
func pairs(text string) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(text) {
		id, outcome, _ := strings.Cut(strings.TrimSpace(line), " ")
		all[id] = outcome
	}
	return all
}
