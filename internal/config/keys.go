package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Defaults returns every key, with dots between its parts, and its default value.
var Defaults = sync.OnceValue(func() map[string]reflect.Value { return new(Default()).keys() })

func (c *Config) keys() map[string]reflect.Value {
	keys := map[string]reflect.Value{}
	addKeys(keys, "", reflect.ValueOf(*c))
	for name, options := range sections {
		if loaded, ok := c.Sections[name]; ok {
			options = loaded
		}
		addKeys(keys, name+".", reflect.ValueOf(options))
	}
	return keys
}

func addKeys(keys map[string]reflect.Value, prefix string, section reflect.Value) {
	for field, value := range section.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("mapstructure"), ","); {
		case name == "-" || value.Kind() == reflect.Map && name == "" || !field.IsExported():
		case name == "":
			addKeys(keys, prefix, value)
		case value.Kind() == reflect.Struct && isSection(value.Type()):
			addKeys(keys, prefix+name+".", value)
		default:
			keys[prefix+name] = value
		}
	}
}

// isSection tells a group of keys from a value that happens to be a struct, such as a time.
func isSection(t reflect.Type) bool {
	return t.NumField() > 0 && t.Field(0).Tag.Get("mapstructure") != ""
}

// Values returns, as text, the keys that have or lie below the given names.
func (c *Config) Values(names ...string) map[string]string {
	values := map[string]string{}
	for key, value := range c.keys() {
		if section, _, _ := strings.Cut(key, "."); slices.Contains(names, section) {
			values[key] = fmt.Sprintf("%+v", value)
		}
	}
	return values
}

// Sets reports whether a key, or any key of a section, differs from its default.
func (c *Config) Sets(name string) bool {
	for key, value := range c.keys() {
		if strings.HasPrefix(key+".", name+".") && !reflect.DeepEqual(value.Interface(), Defaults()[key].Interface()) {
			return true
		}
	}
	return false
}

// Inputs returns, by key, the files that the config says to read and the variables that hold its secrets.
func (c *Config) Inputs() (files map[string][]string, variables map[string]string) {
	files, variables = map[string][]string{}, map[string]string{}
	for key, value := range c.keys() {
		switch name := key[strings.LastIndexByte(key, '.')+1:]; {
		case value.IsZero(), name == "state":
		case strings.HasSuffix(name, "_env"):
			variables[key] = value.String()
		case isPath(name) && value.Kind() == reflect.String:
			files[key] = []string{value.String()}
		case isPath(name):
			files[key], _ = reflect.TypeAssert[[]string](value)
		}
	}
	return files, variables
}

// Variable returns the environment variable for a key or a flag.
func Variable(name string) string {
	return "PURE_" + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))
}

// known reports whether key is a key, a section, or lies inside a key's value.
func known(key string) bool {
	for k := range Defaults() {
		if k == key || strings.HasPrefix(k, key+".") || strings.HasPrefix(key, k+".") {
			return true
		}
	}
	return false
}

// isPath tells by its name whether a key holds a file's name.
func isPath(name string) bool {
	return name == "ca" || name == "state" || name == "kubeconfig" || name == "proxy_keytab" ||
		strings.HasSuffix(name, "_ca") || strings.HasSuffix(name, "_file") || strings.HasSuffix(name, "_files")
}
