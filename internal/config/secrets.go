package config

import (
	"reflect"
	"strings"
)

// SecretVariables returns every variable that a key ending in _env names, inside lists too.
func (c *Config) SecretVariables() []string { return secretVariables(reflect.ValueOf(*c)) }

func secretVariables(value reflect.Value) (names []string) {
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			switch {
			case !strings.HasSuffix(field.Tag.Get("mapstructure"), "_env"):
				names = append(names, secretVariables(inner)...)
			case inner.String() != "":
				names = append(names, inner.String())
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range value.Seq2() {
			names = append(names, secretVariables(item)...)
		}
	case reflect.Interface:
		return secretVariables(value.Elem())
	default:
	}
	return names
}
