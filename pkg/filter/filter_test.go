package filter

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/normalize"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

func TestPlacesCoverWhatLiesAtOrBelowThem(t *testing.T) {
	hosts := rapid.SampledFrom([]string{"a.test", "www.a.test", "aa.test", "a.test.b.test", "b.test"})
	paths := rapid.SampledFrom([]string{"/", "/x", "/x/y", "/xy", "/z?q=1"})
	rapid.Check(t, func(t *rapid.T) {
		host, path := hosts.Draw(t, "host"), paths.Draw(t, "path")
		var typed []string
		want := false
		for range rapid.IntRange(0, 3).Draw(t, "places") {
			h, p := hosts.Draw(t, "place"), paths.Draw(t, "start")
			typed = append(typed, rapid.SampledFrom([]string{"", "*.", "http://"}).Draw(t, "spelling")+strings.ToUpper(h)+p)
			want = want || p == "/" && strings.HasSuffix("."+host, "."+h) || h == host && strings.HasPrefix(path, p)
		}
		all, err := parsePrefixes(typed)
		u, _ := normalize.Parse("https://" + host + rapid.SampledFrom([]string{"", "."}).Draw(t, "dot") + path)
		if got := all.cover(u.Host, u.String()); err != nil || got != want {
			t.Fatalf("%q cover %s: %v, %v", typed, u, got, err)
		}
	})
}
