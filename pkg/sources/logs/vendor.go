package logs

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"pure.example/pure/pkg/sources"
)

// Vendor describes a log format whose records have named fields. It is the content of a file in vendors/.
type Vendor struct {
	Name   string
	Syntax string // pairs, cef (which covers LEEF) or json
	// Signature tells this vendor's records from all others: a key, or for cef the start of "vendor|product".
	Signature string
	// FollowedBy is text that must come soon after a signature that is too common by itself.
	FollowedBy string `yaml:"followed_by"`
	// Fields gives, for each of fieldNames, the keys that hold it, the best first. A JSON key is a dotted path.
	Fields map[string][]string
	// Actions maps the vendor's own words to allowed, blocked or threat. The common words need no entry.
	Actions map[string]string
	// Records says which records name a site; the first match wins. With none, every record is a request.
	Records []RecordRule
	// Examples are replayed by the tests. An empty Want means that the line names no site.
	Examples []struct{ Line, Want string }
}

// RecordRule gives the kind of the records in which each key of When has its value. A final * matches any rest.
type RecordRule struct {
	Kind string // a key of recordKinds
	When map[string]string
}

var (
	syntaxes   = []string{"pairs", "cef", "json"}
	fieldNames = []string{
		"url", "host", "server_name", "port", "protocol", "user", "address", "method", "action", "category",
		"timestamp", "date", "time",
	}
	actionNames = map[string]sources.Action{
		"allowed": sources.ActionAllowed, "blocked": sources.ActionBlocked, "threat": sources.ActionThreat,
	}
)

// vendorSet holds checked vendors by their syntax.
type vendorSet map[string][]*Vendor

//go:embed vendors/*.yaml
var vendorFiles embed.FS

// builtinVendors parses the files on first use, so that other commands do not pay for them at start-up.
var builtinVendors = sync.OnceValue(func() vendorSet {
	set := vendorSet{}
	files, _ := vendorFiles.ReadDir("vendors")
	for _, file := range files {
		text, _ := vendorFiles.ReadFile("vendors/" + file.Name())
		if err := set.add(text); err != nil {
			panic(fmt.Sprintf("vendors/%s: %v", file.Name(), err)) // the tests load every file
		}
	}
	return set
})

// add parses and checks the description of one vendor.
func (s vendorSet) add(text []byte) error {
	v := new(Vendor)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(v); err != nil {
		return err
	}
	if err := v.check(); err != nil {
		return err
	}
	s[v.Syntax] = append(s[v.Syntax], v)
	return nil
}

func (v *Vendor) check() (err error) {
	oneOf := func(what, word string, known []string) {
		if !slices.Contains(known, word) {
			err = fmt.Errorf("the %s %q is none of %s", what, word, strings.Join(known, ", "))
		}
	}
	if v.Name == "" || v.Signature == "" {
		err = fmt.Errorf("the vendor %q needs a name and a signature", v.Name)
	}
	oneOf("syntax", v.Syntax, syntaxes)
	for field := range v.Fields {
		oneOf("field", field, fieldNames)
	}
	for _, action := range v.Actions {
		oneOf("action", action, slices.Sorted(maps.Keys(actionNames)))
	}
	for _, rule := range v.Records {
		oneOf("kind", rule.Kind, slices.Sorted(maps.Keys(recordKinds)))
	}
	return err
}
