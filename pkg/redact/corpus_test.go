//go:build corpus

package redact

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

// The corpus has one short token that only isShortRandom finds: a video's id.
func TestCorpusKeepsItsOrdinaryPaths(t *testing.T) {
	urls := regexp.MustCompile(`[a-z]\.[a-z]{2,4}(:\d+)?/[^\s"'<>\\]*`)
	tokens := regexp.MustCompile(`[A-Za-z0-9_-]{10,}`)
	seen, found := map[string]bool{}, map[string]string{}
	err := filepath.WalkDir(lab.Corpus(t), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for _, url := range urls.FindAllString(string(text), -1) {
			for _, token := range tokens.FindAllString(url, -1) {
				if hasRandomParts(token) {
					continue
				}
				seen[token] = true
				if IsOpaque(token) {
					found[token] = url
				}
			}
		}
		return err
	})
	if err != nil || len(seen) < 500 {
		t.Fatalf("%d words: %v", len(seen), err)
	}
	t.Logf("of %d distinct words in URLs, taken for short tokens: %v", len(seen), found)
	for token, url := range found {
		if !strings.Contains(url, "v="+token) && !strings.Contains(url, "/embed/"+token) {
			t.Errorf("%s is taken for a token in %s", token, url)
		}
	}
}
