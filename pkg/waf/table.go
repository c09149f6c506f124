package waf

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
)

//go:embed signatures.yaml
var builtIn []byte

// kindOK lets a user's signature say that a page is ordinary.
const kindOK record.PageKind = "ok"

var kinds = []record.PageKind{
	record.PageChallenge, record.PageCaptcha, record.PageWAFBlock, record.PageFilterBlock,
	record.PageProxyError, record.PageLogin, record.PageParked, record.PageError, kindOK,
}

// defaultMaxText keeps an article that quotes a marker from matching it.
const defaultMaxText = 1500

// signature is a row of the table. Every condition that it has must hold.
type signature struct {
	Name string          `yaml:"name"`
	Kind record.PageKind `yaml:"kind"`

	Status   list[int]               `yaml:"status"`   // one of
	Header   map[string]list[string] `yaml:"header"`   // each header fits one of its patterns
	Location list[string]            `yaml:"location"` // a redirect's target fits one of these patterns
	Title    list[string]            `yaml:"title"`    // the whole title fits one of these patterns
	Body     list[string]            `yaml:"body"`     // all of these texts, in their exact case
	Any      list[string]            `yaml:"any"`      // one of these texts
	Password bool                    `yaml:"password"` // there is one password field
	MaxText  int                     `yaml:"max_text"` // visible characters
	MaxSize  int                     `yaml:"max_size"` // bytes

	headers []header
}

type header struct {
	name     string
	patterns []string
}

// list is a YAML list, or one value that stands for a list of one.
type list[T any] []T

func (l *list[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]T)(l))
	}
	*l = make(list[T], 1)
	return node.Decode(&(*l)[0])
}

// Table holds signatures; the first that fits wins. It is safe for concurrent use.
type Table struct {
	rows      []signature
	sinkholes []netip.Prefix // the user's
}

// Load returns the signatures of the user's files, then the vendors', then the other built-in ones.
func Load(o Options) (*Table, error) {
	t := &Table{sinkholes: o.Sinkholes}
	for _, file := range o.SignatureFiles {
		data, err := os.ReadFile(file)
		if err == nil {
			err = t.add(input.Text(bytes.NewReader(data)))
		}
		if err != nil {
			return nil, fault.Errorf("the signature file %s: %w", file, err).
				WithHint("Write it as a YAML list, such as: - {name: acme, kind: filter-block, title: Blocked by Acme}")
		}
	}
	for _, v := range vendors() {
		t.rows = append(t.rows, v.Signatures...)
	}
	return t, t.add(bytes.NewReader(builtIn))
}

func (t *Table) add(r io.Reader) error {
	decoder := yaml.NewDecoder(r)
	decoder.KnownFields(true)
	for {
		var rows []signature
		if err := decoder.Decode(&rows); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, s := range rows {
			if err := s.prepare(); err != nil {
				return fmt.Errorf("signature %d %w", i+1, err)
			}
			t.rows = append(t.rows, s)
		}
	}
}

func (row *signature) prepare() error {
	row.Kind = record.PageKind(strings.ToLower(string(row.Kind)))
	readsPage := len(row.Title)+len(row.Body)+len(row.Any) > 0 || row.Password
	switch {
	case row.Name == "":
		return errors.New("has no name")
	case !slices.Contains(kinds, row.Kind):
		return fmt.Errorf("has the kind %q, which is not one of %v", row.Kind, kinds)
	case !readsPage && len(row.Status)+len(row.Header)+len(row.Location) == 0,
		slices.Contains(row.Body, ""),
		slices.Contains(row.Any, ""):
		return errors.New("has no condition or an empty one, so it would match every page")
	}
	if readsPage && row.MaxText == 0 && row.Kind != kindOK {
		row.MaxText = defaultMaxText
	}
	for name, patterns := range row.Header {
		row.headers = append(row.headers, header{http.CanonicalHeaderKey(name), lower(patterns)})
	}
	row.Location, row.Title = lower(row.Location), lower(row.Title)
	return nil
}

func lower(patterns []string) []string {
	for i, p := range patterns {
		patterns[i] = strings.ToLower(p)
	}
	return patterns
}
