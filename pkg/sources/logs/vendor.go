package logs

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"pure.example/pure/pkg/sources"
)

// Vendor describes a log format whose records have named fields. It is the content of a file in vendors/,
// or an item of the config's logs.formats. Keys and words match in any letter case.
type Vendor struct {
	Name   string `mapstructure:"name"`
	Syntax string `mapstructure:"syntax"` // one of syntaxes; cef covers LEEF, and table covers CSV and ELFF
	// Signature tells this vendor's records from all others: a key or a column, for cef the start of
	// "vendor|product", and for text any part of the line.
	Signature string `mapstructure:"signature"`
	// FollowedBy is text that must come soon after a signature that is too common by itself.
	FollowedBy string `mapstructure:"followed_by" yaml:"followed_by"`
	// Patterns are regular expressions. The named groups of the first that matches become keys.
	Patterns []string `mapstructure:"patterns"`
	// Fields gives, for each of fieldNames, the keys that hold it, the best first. A JSON key is a dotted path.
	// Without any, the ordinary names are read. A table's add to the ordinary names.
	Fields map[string][]string `mapstructure:"fields"`
	// Actions maps the vendor's own words to actionNames. A final * matches any rest. The common words need no entry.
	Actions map[string]string `mapstructure:"actions"`
	// Methods maps the vendor's own codes to HTTP methods.
	Methods map[string]string `mapstructure:"methods"`
	// Records says which records name a site; the first match wins. With none, every record is a request.
	Records []RecordRule `mapstructure:"records"`
	// HostNeverLast says that a bare host at the end of a line has been cut.
	HostNeverLast bool `mapstructure:"host_never_last" yaml:"host_never_last"`
	// Examples are replayed by the tests, or when a config is used. An empty Want means that the line names no site.
	Examples []Example `mapstructure:"examples"`

	names    dictionary
	patterns func() ([]pattern, error)
	verdicts []verdictWord
	methods  map[string][]byte
}

// RecordRule gives the kind of the records in which each key of When has its value. A final * matches any rest.
type RecordRule struct {
	Kind string            `mapstructure:"kind"` // a key of recordKinds
	When map[string]string `mapstructure:"when"`
}

// Example is a line, or a table's header and row, with its reading as "TIME CLIENT ACTION URL (CATEGORY)".
type Example struct {
	Line string `mapstructure:"line"`
	Want string `mapstructure:"want"`
}

type pattern struct {
	*regexp.Regexp
	keys [][]byte // of its groups
}

type verdictWord struct {
	word   string
	action sources.Action
}

var (
	syntaxes   = []string{"pairs", "cef", "json", "text", "table"}
	fieldNames = map[string]field{
		"url": fieldURL, "host": fieldHost, "server_name": fieldServerName, "question": fieldQuestion,
		"path": fieldPath, "query": fieldQuery, "port": fieldPort, "protocol": fieldProtocol, "user": fieldUser,
		"address": fieldAddress, "method": fieldMethod, "action": fieldAction, "category": fieldCategory,
		"threat": fieldThreat, "hits": fieldHits, "query_type": fieldQueryType, "response_code": fieldResponseCode,
		"timestamp": fieldTime, "date": fieldDate, "time": fieldTime, "zone": fieldZone,
	}
	actionNames = map[string]sources.Action{
		"allowed": sources.ActionAllowed, "blocked": sources.ActionBlocked, "threat": sources.ActionThreat,
		"none": actionNoVerdict,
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

// add parses and checks a list of one product's formats, or a single one.
func (s vendorSet) add(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for range 1 + bytes.Count(text, []byte("\n---\n")) {
		var v Vendor
		if err := decoder.Decode(&v); err != nil {
			return err
		}
		if err := s.put(v); err != nil {
			return err
		}
	}
	return nil
}

func (s vendorSet) put(v Vendor) error {
	if err := v.check(); err != nil {
		return err
	}
	v.prepare()
	s[v.Syntax] = append(s[v.Syntax], &v)
	return nil
}

func (v *Vendor) check() (err error) {
	oneOf := func(what, word string, known []string) {
		if !slices.Contains(known, word) {
			err = fmt.Errorf("the %s %q is none of %s", what, word, strings.Join(known, ", "))
		}
	}
	if v.Syntax == "text" && len(v.Patterns) == 0 {
		err = errors.New("the syntax text needs patterns")
	}
	if v.Syntax == "table" && len(v.Patterns)+len(v.Records) > 0 {
		err = errors.New("the syntax table takes no patterns and no records")
	}
	sites := len(v.Fields["url"]) + len(v.Fields["host"]) + len(v.Fields["server_name"]) + len(v.Fields["question"])
	if len(v.Fields) > 0 && sites == 0 && v.Syntax != "table" {
		err = errors.New("its fields need one of url, host, server_name and question")
	}
	if v.Name == "" || v.Signature == "" {
		err = errors.New("it needs a name and a signature")
	}
	oneOf("syntax", v.Syntax, syntaxes)
	for field := range v.Fields {
		oneOf("field", field, slices.Sorted(maps.Keys(fieldNames)))
	}
	for _, action := range v.Actions {
		oneOf("action", action, slices.Sorted(maps.Keys(actionNames)))
	}
	for _, rule := range v.Records {
		oneOf("kind", rule.Kind, slices.Sorted(maps.Keys(recordKinds)))
	}
	return err
}

// prepare builds what reading needs. Patterns are compiled only once a line has the signature.
func (v *Vendor) prepare() {
	v.names, v.methods = dictionary{}, map[string][]byte{}
	if len(v.Fields) == 0 || v.Syntax == "table" {
		v.names = maps.Clone(ordinaryDictionary())
	}
	const ahead = -1000 // of the ordinary names
	for name, keys := range v.Fields {
		for rank, key := range keys {
			if name == "timestamp" { // ahead of a time of day
				rank -= len(keys)
			}
			v.names[fold(key)] = meaning{fieldNames[name], int16(ahead + rank)}
		}
	}
	for word, action := range v.Actions {
		v.verdicts = append(v.verdicts, verdictWord{word, actionNames[action]})
	}
	slices.SortFunc(v.verdicts, func(a, b verdictWord) int { return len(b.word) - len(a.word) })
	for code, method := range v.Methods {
		v.methods[code] = []byte(method)
	}
	v.patterns = sync.OnceValues(func() (patterns []pattern, err error) {
		for _, text := range v.Patterns {
			compiled, err := regexp.Compile(text)
			if err != nil {
				return nil, err
			}
			p := pattern{Regexp: compiled}
			for _, name := range compiled.SubexpNames() {
				p.keys = append(p.keys, []byte(name))
			}
			patterns = append(patterns, p)
		}
		return patterns, nil
	})
}

// actionOf reads the vendor's own words, the longest first, and then the common ones.
func (v *Vendor) actionOf(word []byte) sources.Action {
	for _, known := range v.verdicts {
		if matchesWord(word, known.word) {
			return known.action
		}
	}
	return actionOf(word)
}

// matchesWord reports whether value is want, in any letter case. A final * in want matches any rest.
func matchesWord(value []byte, want string) bool {
	if prefix, wildcard := strings.CutSuffix(want, "*"); wildcard {
		value, want = value[:min(len(value), len(prefix))], prefix
	}
	return len(value) == len(want) && bytes.EqualFold(value, []byte(want))
}

// replay compiles a vendor's patterns, and holds its examples against it.
func (s vendorSet) replay(v *Vendor, now time.Time) error {
	if _, err := v.patterns(); err != nil {
		return err
	}
	actions := []string{"unknown", "allowed", "blocked", "threat", "forbidden"}
	for i, example := range v.Examples {
		p, got := &parser{now: now, vendors: s}, "unrecognised"
		parsed := p.parseExample(v, []byte(example.Line))
		if parsed {
			got = ""
		}
		for _, s := range p.batch {
			at := time.Unix(s.At, 0).UTC().Format(time.RFC3339)
			got = strings.TrimSuffix(fmt.Sprintf("%s %s %s %s (%s)", at, s.Client, actions[s.Action], s.URL, s.Category), " ()")
		}
		if got != example.Want {
			return fmt.Errorf("example %d is read as %q, not %q", i+1, got, example.Want)
		}
	}
	return nil
}

// parseExample reads an example as a file's line would be read, and reports whether it was recognised.
func (p *parser) parseExample(v *Vendor, text []byte) bool {
	if v.Syntax != "table" {
		return p.parse(bytes.TrimSpace(text)) != unrecognised
	}
	h, ok := p.findHeader(text)
	if ok {
		x := export{parser: p, header: h}
		cells, _ := h.split(nil, bytes.TrimSpace(text[h.end:]))
		ok = x.read(row{cells: cells}) == nil && h.vendor == v
	}
	return ok
}
