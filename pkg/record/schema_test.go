package record

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// schema is the part of JSON Schema that ours uses. Any other keyword fails the test.
type schema struct {
	Dialect     string             `json:"$schema"`
	Title       string             `json:"title"`
	Description string             `json:"description"`
	Ref         string             `json:"$ref"`
	Defs        map[string]*schema `json:"$defs"`
	Type        string             `json:"type"`
	Format      string             `json:"format"`
	Enum        []string           `json:"enum"`
	Items       *schema            `json:"items"`
	AllOf       []*schema          `json:"allOf"`
	Required    []string           `json:"required"`
	Properties  map[string]*schema `json:"properties"`
}

var schemaTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number", reflect.Slice: "array",
	reflect.Struct: "object",
	reflect.Int:    "integer", reflect.Int64: "integer", reflect.Uint16: "integer", reflect.Map: "object",
}

type schemaCheck struct {
	*testing.T
	defs      map[string]*schema
	used      map[string]bool
	constants map[string][]string
}

func TestSchemaMatchesTheRecord(t *testing.T) {
	text, err := os.ReadFile("../../docs/record.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var root schema
	if err := json.Unmarshal(text, &root, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	if root.Dialect != "https://json-schema.org/draft/2020-12/schema" {
		t.Errorf("the dialect is %q", root.Dialect)
	}
	c := schemaCheck{t, root.Defs, map[string]bool{}, stringConstants(t)}
	c.value("record", reflect.TypeFor[Record](), &root)
	c.same("definitions", slices.Collect(maps.Keys(root.Defs)), slices.Collect(maps.Keys(c.used)))
}

// stringConstants reads the package's typed constants from its source, since reflection has none.
func stringConstants(t *testing.T) map[string][]string {
	files, _ := filepath.Glob("*.go")
	constant := regexp.MustCompile(`(?m)^(?:\t|const )\w+ +(\w+) += "([^"]*)"`)
	byType := map[string][]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range constant.FindAllStringSubmatch(string(text), -1) {
			byType[m[1]] = append(byType[m[1]], m[2])
		}
	}
	return byType
}

func (c schemaCheck) same(what string, inSchema, inGo []string) {
	if a, b := slices.Sorted(slices.Values(inSchema)), slices.Sorted(slices.Values(inGo)); !slices.Equal(a, b) {
		c.Errorf("%s: the schema has %q, and Go has %q", what, a, b)
	}
}

func (c schemaCheck) value(path string, typ reflect.Type, s *schema) {
	if s != nil && s.Ref != "" {
		name := strings.TrimPrefix(s.Ref, "#/$defs/")
		s, c.used[name] = c.defs[name], true
	}
	if s == nil {
		c.Errorf("%s is not in the schema", path)
		return
	}
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	var format string
	switch typ {
	case reflect.TypeFor[Trail]():
		typ = reflect.TypeFor[[]Step]()
	case reflect.TypeFor[time.Time]():
		typ, format = reflect.TypeFor[string](), "date-time"
	}
	if want := schemaTypes[typ.Kind()]; want == "" || s.Type != want || s.Format != format {
		c.Errorf("%s: the schema has type %q and format %q for Go's %v", path, s.Type, s.Format, typ)
	}
	c.same(path+": values", s.Enum, c.constants[typ.Name()])
	switch typ.Kind() {
	case reflect.Slice:
		c.value(path+"[]", typ.Elem(), s.Items)
	case reflect.Struct:
		c.fields(path, typ, s)
	}
}

func (c schemaCheck) fields(path string, typ reflect.Type, s *schema) {
	var names, required []string
	var embedded []reflect.Type
	for f := range typ.Fields() {
		switch name, options, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous:
			embedded = append(embedded, f.Type)
		case f.IsExported() && options != "embed":
			names = append(names, name)
			if options == "" {
				required = append(required, name)
			}
			c.value(path+"."+name, f.Type, s.Properties[name])
		}
	}
	c.same(path+": fields", slices.Collect(maps.Keys(s.Properties)), names)
	c.same(path+": required", s.Required, required)
	if len(s.AllOf) != len(embedded) {
		c.Fatalf("%s: allOf has %d parts, and Go embeds %v", path, len(s.AllOf), embedded)
	}
	for i, part := range embedded {
		c.value(path, part, s.AllOf[i])
	}
}
