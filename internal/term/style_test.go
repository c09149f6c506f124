package term

import (
	"strings"
	"testing"
)

func TestStyle(t *testing.T) {
	command := "  reproduce: pure check " + strings.Repeat("x ", 30)
	row := "status  " + strings.Repeat("200 ", 20)
	text := "FAIL: Two sites are blocked by a rule.\nwarn slow: One site.\n  evidence: it says FAIL: now\n" +
		command + "\n" + row
	want := "\x1b[1;31mFAIL\x1b[0m: Two sites are blocked by\n    a rule.\n\x1b[33mwarn\x1b[0m slow: One site.\n" +
		"  evidence: it says FAIL: now\n" + command + "\n" + row
	if got := (Style{Columns: 30, Colour: true}).Apply(text); got != want {
		t.Errorf("got %q", got)
	}
	if got := (Style{Columns: 30}).Apply(text); strings.Contains(got, "\x1b") {
		t.Errorf("colour was not asked for: %q", got)
	}
	if got := StyleOf(new(strings.Builder)).Apply(text); got != text {
		t.Errorf("a pipe gets %q", got)
	}
}
