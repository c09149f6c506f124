//go:build lab && !race

package harduse

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestUnfinishedLinesHaveOneLimit(t *testing.T) {
	l := newListenDesk(t).listen("")
	for range 500 {
		l.send(strings.Repeat("x", 1_000_000))
	}
	l.deliver(message(1))
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.cmd.Process.Pid))
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	t.Logf("%d MiB", peak>>10)
	if peak>>10 > 300 {
		t.Errorf("it took %d MiB", peak>>10)
	}
	l.stop(0, "events 1", "lost messages", "syslog-lost")
}
