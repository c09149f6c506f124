//go:build lab

package grade

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/pkg/result"
)

// remedyWords returns each match of a pattern in the remedies, once.
func remedyWords(res *result.Result, pattern string) (found []string) {
	for _, f := range res.Findings {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(f.Remedy, -1) {
			if !slices.Contains(found, match[1]) {
				found = append(found, match[1])
			}
		}
	}
	return found
}

// remedied describes an inspector whose good configuration is its default one, with the very settings that
// the remedies for its bad one name.
type remedied struct {
	settings func(bad *result.Result, crls string) []string
	left     string // the causes of the findings for which the inspector has no setting
}

var remedies = map[string]remedied{
	"squid": {func(bad *result.Result, crls string) []string {
		return []string{strings.Replace(strings.Join(remedyWords(bad, `Squid: ((tls|http)_[^;)]+)`), "\n"), "FILE", crls, 1)}
	}, "client-certificate http2 no-http2 no-post-quantum post-quantum"},
	"mitmproxy": {func(bad *result.Result, _ string) (args []string) {
		for _, settings := range remedyWords(bad, `mitmproxy: ([^;)]+)`) {
			for setting := range strings.SplitSeq(settings, " and ") {
				args = append(args, "--set", setting)
			}
		}
		return args
	}, "client-certificate revoked"},
}

func (r remedied) wantNothingElseLeft(t *testing.T, res *result.Result) {
	t.Helper()
	var left []string
	for _, f := range res.Findings {
		left = append(left, f.Cause)
	}
	slices.Sort(left)
	if strings.Join(left, " ") != r.left {
		t.Errorf("after the remedies, %v are left; want %s", left, r.left)
	}
}
