//go:build lab

// Package ownpath fails pure's own path under the real binary: its resolver, its proxy and its
// machine. It runs in a sealed namespace, with real Squid and unbound.
package ownpath

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// fails wants exit 1, no records, and a message with each pattern.
func fails(t *testing.T, sh *lab.Shell, line string, patterns ...string) {
	t.Helper()
	r := sh.Run(1, line)
	lab.Says(t, r.Stderr, patterns...)
	if r.Stdout != "" {
		t.Errorf("%s failed, and wrote %.300s", line, r.Stdout)
	}
}

// gives wants exit 0, and text so many times in the records.
func gives(t *testing.T, sh *lab.Shell, line string, times int, text string) {
	t.Helper()
	r := sh.Run(0, line)
	if got := strings.Count(r.Stdout, text); got != times {
		t.Errorf("%s: %s %d times, want %d\n%s", line, text, got, times, r.Stderr)
	}
}

// midway runs do when the origin is next asked for host, before it answers.
func midway(n *lab.Internet, host string, do func()) {
	var once sync.Once
	n.Origin.Handle(host, func(w http.ResponseWriter, _ *http.Request) {
		once.Do(do)
		lab.Page(w, http.StatusOK, "Welcome to "+host)
	})
}

const (
	good = `"verdict":"both"`
	ok   = `"outcome":"ok"`
)
