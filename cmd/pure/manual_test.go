package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/env"
)

// prose returns a Markdown file without its code blocks.
func prose(t *testing.T, path string) string {
	t.Helper()
	return regexp.MustCompile("(?ms)^```.*?^```$").ReplaceAllString(readPage(t, path), "")
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	return append(pages, "../../README.md", "../../CHANGELOG.md")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}

func TestManualLinksResolve(t *testing.T) {
	relative := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		for _, m := range relative.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, m[2]
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestEveryCommandOfTheManualParses(t *testing.T) {
	blocks, calls := regexp.MustCompile("(?ms)^```sh\n.*?^```$"), regexp.MustCompile(`(?:^|[\s(])pure ([^|&;>#\n]*)`)
	parsed := 0
	for _, page := range manualPages(t) {
		for _, call := range calls.FindAllStringSubmatch(strings.Join(blocks.FindAllString(readPage(t, page), -1), ""), -1) {
			if strings.Contains(call[0], "pure .") { // the tag of an image
				continue
			}
			cmd, args, err := newRoot(&env.Env{Clock: time.Now}).Find(strings.Fields(call[1]))
			if err == nil {
				err = cmp.Or(cmd.ParseFlags(args), cmd.ValidateArgs(cmd.Flags().Args()))
			}
			if err != nil {
				t.Errorf("%s: pure %s: %v", page, call[1], err)
			}
			parsed++
		}
	}
	if parsed < 80 {
		t.Errorf("only %d commands were found", parsed)
	}
}

func TestTheManualNamesEveryFinding(t *testing.T) {
	var manual string
	for _, page := range manualPages(t) {
		manual += prose(t, page)
	}
	_, constants, _ := strings.Cut(readPage(t, "../../pkg/result/finding.go"), "// The ids of findings.")
	constants, _, _ = strings.Cut(constants, "\n)")
	ids := regexp.MustCompile(`= "(.*)"`).FindAllStringSubmatch(constants, -1)
	for _, id := range ids {
		if !strings.Contains(manual, "`"+id[1]+"`") {
			t.Errorf("no page explains %s", id[1])
		}
	}
	if len(ids) == 0 {
		t.Error("found no ids")
	}
}
