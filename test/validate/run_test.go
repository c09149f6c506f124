//go:build lab

package validate

import (
	"bytes"
	"net/http"
	"os"
	"regexp"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestInterruptKeepsWhatWasFinished(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, "slow.test", "a.test", "b.test", "last.test")
	for _, host := range []string{"slow.test", "last.test"} {
		n.Origin.Handle(host, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	}
	for _, stage := range []string{"pvi", "pvp"} {
		n.Origin.Reset()
		var stdout, stderr bytes.Buffer
		// With two workers, last.test begins only when the two before it are done.
		cmd := sh.Command("exec pure " + stage + " base.ndjson --concurrency 2 --timeout 10m")
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		start(t, cmd, n, "last.test")
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		line := regexp.MustCompile(`pure snapshot cat \w+`).FindString(stderr.String())
		if stdout.Len() > 0 || line == "" {
			t.Fatalf("%s: %s%s", stage, &stdout, &stderr)
		}
		out := sh.Run(0, line).Stdout
		if got := records(t, out); len(got) != 2 || got[0].Host != "a.test" || got[1].Host != "b.test" ||
			(got[1].PVP != nil) != (stage == "pvp") {
			t.Errorf("%s kept\n%s", stage, out)
		}
		if stage == "pvp" {
			sh.Run(3, line+" | pure plan --mode lab --out run")
		}
	}
}
