package verbose

import (
	"strings"
	"testing"
)

func TestALineIsWrittenOnlyOnceStartedAndStaysOneLine(t *testing.T) {
	Log("early")
	var out strings.Builder
	Start(&out, "pvi")
	Log("hop", "title", "a\nb\x1b[2J")
	if got := out.String(); !On() || !strings.HasSuffix(got, `msg=hop command=pvi title="a\nb\x1b[2J"`+"\n") ||
		strings.Contains(got, "early") {
		t.Errorf("%q", got)
	}
}
