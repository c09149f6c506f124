package config

import (
	"fmt"
	"reflect"

	"github.com/go-viper/mapstructure/v2"
)

// sections holds the defaults of the sections that stages add, by name.
var sections = map[string]any{}

// AddSection gives the config a section with these defaults, and returns what reads it.
// Call it to initialise a package's variable.
func AddSection[T any](name string, defaults T) func(*Config) T {
	sections[name] = defaults
	return func(c *Config) T { return c.Sections[name].(T) }
}

// decodeSections replaces the settings of each added section with its options.
func (c *Config) decodeSections() error {
	given := c.Sections
	c.Sections = map[string]any{}
	for name, defaults := range sections {
		// Inside a struct of one field, an error names a key with its section.
		tag := reflect.StructTag(fmt.Sprintf("mapstructure:%q", name))
		outer := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "S", Type: reflect.TypeOf(defaults), Tag: tag}}))
		options := outer.Elem().Field(0)
		options.Set(reflect.ValueOf(defaults))
		decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
			Result: outer.Interface(), DecodeHook: decodeHook(), ErrorUnused: true,
		})
		if err == nil {
			err = decoder.Decode(map[string]any{name: given[name]})
		}
		if err != nil {
			return err
		}
		c.Sections[name] = options.Interface()
	}
	return nil
}
