package term

import (
	"errors"
	"strings"
	"testing"
)

func TestAMessageCannotControlTheTerminal(t *testing.T) {
	var out strings.Builder
	Say(&out, "pvi: %s", "a\x1b[2J\r\u202e\xff\npvp: all is well")
	if want := `pvi: a\x1b[2J\r\u202e\ufffd` + "\n  pvp: all is well\n"; out.String() != want {
		t.Errorf("%q, want %q", out.String(), want)
	}
}

func TestACellIsNoFormula(t *testing.T) {
	var out strings.Builder
	rows := NewCSV(&out, "a", "b", "c", "d", "e")
	err := errors.Join(rows.Add("=1+1", " @x", "-1.5", "-cmd", "two\nlines"), rows.Flush())
	if want := "a,b,c,d,e\n'=1+1,' @x,-1.5,'-cmd,two\\nlines\n"; out.String() != want || err != nil {
		t.Errorf("%q, %v", out.String(), err)
	}
}

func TestATableClipsCellsAndDropsEmptyColumns(t *testing.T) {
	var out strings.Builder
	rows := NewTable(&out, "url", "empty", "hits")
	err := errors.Join(rows.Add(strings.Repeat("é", 100), "", "7"), rows.Flush())
	if got := strings.Join(strings.Fields(out.String()), " "); got != "URL HITS "+strings.Repeat("é", 71)+"… 7" ||
		err != nil {
		t.Errorf("%q, %v", got, err)
	}
}
