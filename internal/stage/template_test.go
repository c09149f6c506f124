package stage

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/viper"

	"pure.example/pure/internal/config"
)

func TestTemplateHasEveryKeyAtItsDefault(t *testing.T) {
	all := regexp.MustCompile(`(?m)^#`).ReplaceAllString(config.Template, "")
	v := viper.New()
	v.SetConfigType("yaml")
	if err := v.ReadConfig(strings.NewReader(all)); err != nil {
		t.Fatal(err)
	}
	keys := slices.Sorted(maps.Keys(config.Defaults()))
	if got := slices.Sorted(slices.Values(v.AllKeys())); !slices.Equal(got, keys) {
		t.Errorf("the template has\n%v\nand the config\n%v", got, keys)
	}
	var sections []string
	for _, key := range keys {
		section, _, _ := strings.Cut(key, ".")
		sections = append(sections, section)
	}
	load := func(text string) map[string]string {
		file := filepath.Join(t.TempDir(), config.FileName)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(file, nil)
		if err != nil {
			t.Fatal(err)
		}
		return c.Values(sections...)
	}
	got := load(all)
	for key, want := range load(config.Template) {
		if got[key] != want {
			t.Errorf("%s is %s in the template, and %s by default", key, got[key], want)
		}
	}
}
