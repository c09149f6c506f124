package lab

import (
	"errors"
	"flag"
	"iter"
	"os"
	"regexp"
	"strconv"
	"testing"
)

// RunSeeded is the TestMain of a package with property tests: each makes so many checks, the same
// ones every time. These are defaults, so `go test -rapid.seed=0` tries others.
func RunSeeded(m *testing.M, checks int) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", strconv.Itoa(checks))); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Says wants a match for each regular expression.
func Says(t testing.TB, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in\n%s", pattern, text)
		}
	}
}

// Collect reads a stream into memory, up to its error.
func Collect[T any](stream iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range stream {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}
