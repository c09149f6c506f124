// Package category names a host's category by its suffix, where no firewall has named one.
package category

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"sync"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// Options holds the config's top-level key for the table.
type Options struct {
	Files []string `mapstructure:"category_files"`
}

const hintRow = "Write each line as example.com,finance"

type row struct {
	category string
	noSite   bool // the suffix itself has no website
}

var builtinRows = sync.OnceValue(func() map[string]row {
	rows := make(map[string]row, 2048)
	for category, suffixes := range builtin {
		for suffix := range strings.FieldsSeq(suffixes) {
			suffix, noSite := strings.CutPrefix(suffix, "!")
			rows[suffix] = row{category, noSite}
		}
	}
	return rows
})

// Table holds the user's suffixes in front of the built-in ones.
type Table struct{ own map[string]row }

// Load reads the user's files, whose lines are a suffix and a category.
func Load(o Options) (*Table, error) {
	t := &Table{own: map[string]row{}}
	for _, file := range o.Files {
		verbose.Log("category file", "file", file)
		if err := t.read(file); err != nil {
			return nil, fault.Usagef("category_files: %w", err)
		}
	}
	return t, nil
}

func (t *Table) read(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	lines, begun := bufio.NewScanner(input.Text(f)), false
	for number := 1; lines.Scan(); number++ {
		line, _, _ := strings.Cut(strings.ToLower(lines.Text()), "#")
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;|\t \"\u00a0", r) })
		if len(cells) == 0 {
			continue
		}
		// A first row must have a dot, which distinguishes it from a title or a header.
		u, err := normalize.Parse(strings.Trim(cells[0], "*."))
		if err == nil && len(cells) > 1 && (begun || strings.Contains(cells[0], ".")) {
			t.own[u.Host], begun = row{category: strings.Join(cells[1:], "-")}, true
		} else if begun {
			return fault.Errorf("%s: line %d is not a suffix and a category", file, number).WithHint(hintRow)
		}
	}
	if lines.Err() == nil && !begun {
		return fault.Errorf("%s: no line is a suffix and a category", file).WithHint(hintRow)
	}
	return lines.Err()
}

// Lookup returns the category of host's longest known suffix, or "". noSite means that this very
// name is known to have no website.
func (t *Table) Lookup(host string) (category string, noSite bool) {
	host = strings.TrimSuffix(host, ".")
	for _, rows := range []map[string]row{t.own, builtinRows()} {
		for suffix := host; suffix != "" && len(rows) > 0; _, suffix, _ = strings.Cut(suffix, ".") {
			if r, ok := rows[suffix]; ok {
				return r.category, r.noSite && suffix == host
			}
		}
	}
	return "", false
}

// Label fills in what the table knows of a record. A URL that was seen in use is a website's.
func (t *Table) Label(r *record.Record) {
	category, noSite := t.Lookup(r.Host)
	if r.Category == "" {
		r.Category = category
	}
	r.NotWebsite = noSite && r.Evidence == record.EvidenceList && !slices.Contains(r.Sources, record.SourceManual)
}
