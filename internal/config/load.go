package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// FileName is the config's name in the working directory and in the user's config folder.
const FileName = "pure.yaml"

// Load returns the settings. Each of flags, by key, beats the environment, which beats the file.
// An empty file means the one that Find gives.
func Load(file string, flags map[string]any) (*Config, error) {
	v := viper.New()
	file = cmp.Or(file, Find())
	if file != "" {
		if err := readFile(v, file); err != nil {
			return nil, err
		}
	}
	for key := range Defaults() {
		if value := os.Getenv(Variable(key)); value != "" {
			v.Set(key, value)
		}
	}
	for key, value := range flags {
		v.Set(key, value)
	}
	c := Default()
	err := v.UnmarshalExact(&c, func(d *mapstructure.DecoderConfig) {
		d.WeaklyTypedInput, d.DecodeHook = false, decodeHook()
	})
	if err == nil {
		err = c.decodeSections()
	}
	if err != nil {
		flaw := strings.Replace(err.Error(), "decoding failed due to the following error(s):\n\n", "", 1)
		return nil, fault.Usagef("bad setting: %s", flaw).
			WithHint("Correct the flag, the PURE_ variable or the key in %s", cmp.Or(file, FileName))
	}
	c.Probe.IntervalGiven = v.IsSet("probe.poll_interval_seconds")
	return &c, c.complete()
}

// Find returns the config to use when no flag names one, or "".
func Find() string {
	if file := os.Getenv("PURE_CONFIG"); file != "" {
		return file
	}
	for _, dir := range []string{".", xdg("XDG_CONFIG_HOME", platform.ConfigHome)} {
		if _, err := os.Lstat(filepath.Join(dir, FileName)); err == nil {
			return filepath.Join(dir, FileName)
		}
	}
	return ""
}

func readFile(v *viper.Viper, file string) error {
	parsed := viper.New()
	parsed.SetConfigType("yaml")
	parsed.SetConfigFile(file)
	if err := parsed.ReadInConfig(); err != nil {
		return fault.Usagef("config %s: %w", file, err).WithHint("Correct the file, or name another with --config")
	}
	// UnmarshalExact alone would let a misspelt key pass if its value is empty.
	if unknown := slices.DeleteFunc(parsed.AllKeys(), known); len(unknown) > 0 {
		slices.Sort(unknown)
		return fault.Usagef("config %s: unknown key %s", file, strings.Join(unknown, ", ")).
			WithHint("Check its spelling and its indentation")
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return err
	}
	settings := parsed.AllSettings()
	anchor(settings, "", dir)
	return v.MergeConfigMap(settings)
}

// anchor makes the file names in a config relative to its folder, so that cron finds them too.
func anchor(value any, name, dir string) any {
	switch value := value.(type) {
	case map[string]any:
		for k, v := range value {
			value[k] = anchor(v, k, dir)
		}
	case []any:
		for i, v := range value {
			value[i] = anchor(v, name, dir)
		}
	case string:
		isScriptFile := name == "pac" && !strings.Contains(value, ":/") // else it is a URL
		if !isPath(name) && !isScriptFile || value == "" || filepath.IsAbs(value) {
			return value
		}
		if rest, ok := strings.CutPrefix(filepath.ToSlash(value), "~/"); ok {
			home, _ := os.UserHomeDir()
			return filepath.Join(home, rest)
		}
		return filepath.Join(dir, value)
	}
	return value
}
