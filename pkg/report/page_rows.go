package report

import (
	"bufio"
	"cmp"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/record"
)

// urlTable is the page's table of URLs. Its rows wait in a spool, so memory holds only their numbers.
type urlTable struct {
	seed    maphash.Seed
	numbers map[uint64]int32 // of the rows, by the hash of the key
	weights []float32        // in the plan, by row; negative for a URL that is not in it
	planned int

	words     []string // the texts that many rows share
	wordIndex map[string]int

	spool  *record.Spool // nil until there is a row
	buffer *bufio.Writer
	line   []byte
}

// scriptSafe keeps any text from ending the script element that holds it.
var scriptSafe = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true),
	jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func newURLTable() urlTable {
	return urlTable{seed: maphash.MakeSeed(), numbers: map[uint64]int32{}, wordIndex: map[string]int{}}
}

func (t *urlTable) close() {
	if t.spool != nil {
		t.spool.Close()
	}
}

func (t *urlTable) number(key string) (int32, bool) {
	n, ok := t.numbers[maphash.String(t.seed, key)]
	return n, ok
}

func (t *urlTable) has(key string) bool {
	_, ok := t.number(key)
	return ok
}

func (t *urlTable) word(text string) int {
	i, ok := t.wordIndex[text]
	if !ok {
		i, text = len(t.words), strings.Clone(text)
		t.wordIndex[text], t.words = i, append(t.words, record.Escape(text))
	}
	return i
}

// add writes a row in the form that page.js reads.
func (t *urlTable) add(r *record.Record, findings []record.Finding) (err error) {
	t.line = append(t.line[:0], ',', '\n')
	if t.spool == nil {
		t.spool, err = record.NewSpool()
		if err != nil {
			return err
		}
		t.buffer, t.line = bufio.NewWriter(t.spool), t.line[:0]
	}
	t.numbers[maphash.String(t.seed, r.Key)] = int32(len(t.numbers))

	var title, mode string
	var added *float64
	if r.PVI != nil {
		title = r.PVI.Title
	}
	if r.PVP != nil {
		mode, added = plainWord(r.PVP.Decrypt), r.PVP.DeltaMS
	} else if r.Cost != nil && len(r.Cost.Rounds) > 0 {
		mode = plainWord(r.Cost.Rounds[0].Decrypt)
	}
	labels := make([]int, len(findings))
	for i, f := range findings {
		labels[i] = t.word(keyOfFinding(f).label())
	}
	row, err := json.Marshal([]any{
		r.Rank, record.Escape(r.URL), record.Escape(title), t.word(r.Category), r.Hits, r.Clients, t.word(progress(r)),
		t.word(mode), added, labels,
	}, scriptSafe)
	t.line = append(t.line, row...)
	_, writeErr := t.buffer.Write(t.line)
	return cmp.Or(err, writeErr)
}

// setWeight gives a row its share of the plan's visits, unless it has one.
func (t *urlTable) setWeight(key string, weight float64) {
	n, _ := t.number(key)
	if missing := int(n) + 1 - len(t.weights); missing > 0 {
		t.weights = append(t.weights, slices.Repeat([]float32{-1}, missing)...)
	}
	if t.weights[n] < 0 {
		t.weights[n] = float32(math.Round(weight*1e7) / 1e5)
		t.planned++
	}
}

// progress says how far a URL came.
func progress(r *record.Record) string {
	switch {
	case r.PVP.Tested() && r.PVP.Expected && r.PVP.Outcome != record.OutcomeOK:
		return plainWord(r.PVP.Outcome) + ", as intended"
	case r.PVP.Tested():
		return plainWord(r.PVP.Outcome)
	case r.Cost != nil && len(r.Cost.Rounds) > 0:
		return "timed"
	case r.Skip != nil:
		return "not tested: " + plainWord(r.Skip.Reason)
	}
	return "not tested"
}

// write writes the two script elements that hold the table.
func (t *urlTable) write(w io.Writer, changes []*changeGroup) error {
	changed := map[string][]int32{}
	for _, g := range changes {
		changed[g.Label] = append(changed[g.Label], g.rows...)
	}
	shared, err := json.Marshal(map[string]any{"words": t.words, "weights": t.weights, "changes": changed}, scriptSafe)
	err = cmp.Or(err, t.buffer.Flush())
	if err != nil {
		return err
	}
	rows, err := t.spool.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, io.MultiReader(
		strings.NewReader(`<script id="shared" type="application/json">`+string(shared)+"</script>\n"),
		strings.NewReader(`<script id="rows" type="application/json">[`), rows, strings.NewReader("]</script>\n"),
	))
	return err
}
