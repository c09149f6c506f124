//go:build lab

package lab

import (
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	Seal()
	os.Exit(m.Run())
}

func TestSealedNamespaceHasNoWayOut(t *testing.T) {
	if routes := Run(t, "ip", "route", "show", "default") + Run(t, "ip", "-6", "route", "show", "default"); routes != "" {
		t.Errorf("default routes: %s", routes)
	}
	if links := Run(t, "ip", "-brief", "link", "show", "up"); strings.Count(links, "\n") != 1 {
		t.Errorf("links that are up: %s", links)
	}
}

func TestSquidResignsUntilItsPolicyChanges(t *testing.T) {
	n := StartSealed(t)
	squid := StartSquid(t, n, "")
	if status, issuer := visit(n, SquidURL, "https://a.test/"); status != 200 || issuer != "Lab Inspection CA" {
		t.Errorf("as a proxy: %d, %q", status, issuer)
	}
	if page := Run(t, "sh", "-c", Inline+"curl -sS --cacert "+n.DUTCA+" https://b.test/"); !strings.Contains(page,
		"Welcome to b.test") {
		t.Errorf("inline: %s", page)
	}
	squid.SetPolicy("ssl_bump splice all")
	if status, issuer := visit(n, SquidURL, "https://a.test/"); status != 200 || issuer != "Lab Origin CA" {
		t.Errorf("spliced: %d, %q", status, issuer)
	}
}
