//go:build corpus

package discover

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/sanitize"
)

func TestCorpusOfHARs(t *testing.T) {
	files, _ := filepath.Glob(lab.Corpus(t, "har", "*.har"))
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		expected, _ := os.ReadFile(strings.TrimSuffix(file, ".har") + ".expected.txt")
		want := strings.Split(strings.TrimSuffix(string(expected), "\n"), "\n")
		for _, level := range sanitize.Levels {
			har, rest, err := cleanFile(t, string(text), level)
			got := gjson.Get(har, "log.entries.#.request.url").Array()
			if err != nil || !gjson.Valid(har) || len(got) != len(want) || !sanitize.Sniff([]byte(har)) {
				t.Fatalf("%s, %s: %d entries of %d, %v", file, level, len(got), len(want), err)
			}
			for i := range want {
				before, _ := normalize.Parse(want[i])
				after, _ := normalize.Parse(got[i].Str)
				if after.Host != before.Host || before.Host != "" && !strings.Contains(rest, `"host":"`+before.Host+`"`) {
					t.Errorf("%s, %s: %s became %s", file, level, want[i], got[i].Str)
				} else if level == "light" && got[i].Str != want[i] {
					t.Logf("%s: %.200s became %.200s", filepath.Base(file), want[i], got[i].Str)
				}
			}
			if again, _, _ := cleanFile(t, har, level); again != har {
				t.Errorf("%s, %s: a second cleaning changes it:\n%s", file, level, firstDifference(har, again))
			}
		}
	}
}
