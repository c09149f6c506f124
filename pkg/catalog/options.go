// Package catalog merges sightings into ranked records, under the anonymity, secrets and
// harmful-replay rules.
package catalog

// Options is the config's discover section.
type Options struct {
	MinClients int `mapstructure:"min_clients"`
	Top        int `mapstructure:"top"` // 0 keeps all; the caller applies it, after its filters
}

// Defaults returns the options of an empty config.
func Defaults() Options { return Options{MinClients: 10} }
