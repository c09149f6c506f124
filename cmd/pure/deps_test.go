package main

import (
	"os/exec"
	"strings"
	"testing"
)

// One typed Kubernetes client would double the binary and its start-up time.
func TestLinksNoTypedClientAndNoFixture(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "k8s.io/client-go/dynamic\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for pkg := range strings.Lines(string(out)) {
		if strings.HasPrefix(pkg, "k8s.io/api/") || strings.Contains(pkg, "pure/internal/lab") ||
			strings.Contains(pkg, "gobgp/v3/pkg/") {
			t.Errorf("pure links %s", pkg)
		}
	}
}
