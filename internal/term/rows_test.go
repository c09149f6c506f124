package term

import (
	"regexp"
	"testing"
)

func TestLongTablesLookLikeShortOnes(t *testing.T) {
	header, rows := []string{"URL", "TITLE", "N"}, [][]string{{"a.test", "日本語 é", "1"}, {"long.example", " x", ""}}
	short, err := layOut(header, rows)
	long, _ := padCells(header, rows)
	ends := regexp.MustCompile(` +\n`)
	if err != nil || ends.ReplaceAllString(short, "\n") != ends.ReplaceAllString(long, "\n") {
		t.Errorf("%v\n%s\n%s", err, short, long)
	}
}
