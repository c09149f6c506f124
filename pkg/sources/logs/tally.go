package logs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/verbose"
)

// outcome is the result of parsing one record.
type outcome uint8

const (
	sighted outcome = iota
	hostOnly
	noURL
	unrecognised
	tooLong
	outcomes
)

var countNames = [outcomes]string{
	hostOnly:     "log lines with a cut-off URL",
	noURL:        "log lines without a URL",
	unrecognised: "log lines not recognised",
	tooLong:      "log lines too long",
}

const (
	// maxStrangeVerdicts is how many unknown verdicts a summary shows.
	maxStrangeVerdicts = 8
	otherVerdicts      = "others"

	hintDateOrder = "Say which with --date-order dmy or --date-order mdy"
)

// tally holds what was understood of one log, and counts its records by outcome.
type tally struct {
	lines       [outcomes]int64
	yearAssumed bool

	vendorNames []string
	tables      []string                       // what each header was taken to mean
	keys        map[string]*[fieldKinds]string // by syntax, the keys of an unknown vendor that were read
	seen        [len(roles)]bool               // some sighting had it

	strangeVerdicts map[string]int64
	ambiguousDate   string // one whose day and month could not be told apart
	unreadTimes     int64
	uncounted       int64 // records whose hits are no number
	cutRows         int64
}

func appendNew(names []string, name string) []string {
	const maxNames = 64
	if name == "" || len(names) == maxNames || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (t *tally) noteVendor(name string) { t.vendorNames = appendNew(t.vendorNames, name) }

func (t *tally) usedKeys(syntax string) *[fieldKinds]string {
	if t.keys == nil {
		t.keys = map[string]*[fieldKinds]string{}
	}
	if t.keys[syntax] == nil {
		t.keys[syntax] = new([fieldKinds]string)
	}
	return t.keys[syntax]
}

func (t *tally) noteSighting(s *sources.Sighting) {
	t.seen[roleClient] = t.seen[roleClient] || len(s.Client) > 0
	t.seen[roleTime] = t.seen[roleTime] || s.At != 0
	t.seen[roleVerdict] = t.seen[roleVerdict] || s.Action != sources.ActionUnknown
	t.seen[roleCategory] = t.seen[roleCategory] || len(s.Category) > 0
}

// countVerdict counts a verdict that is not known. Only plain words are kept, as other text may name somebody.
func (t *tally) countVerdict(word string, n int64) {
	plain := len(word) <= 48 && strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz _-") == ""
	if !plain || t.strangeVerdicts[word] == 0 && len(t.strangeVerdicts) >= maxStrangeVerdicts {
		word = otherVerdicts
	}
	if t.strangeVerdicts == nil {
		t.strangeVerdicts = map[string]int64{}
	}
	t.strangeVerdicts[word] += n
}

func (t *tally) add(other *tally) {
	for i, n := range other.lines {
		t.lines[i] += n
	}
	for _, name := range other.vendorNames {
		t.noteVendor(name)
	}
	for syntax, keys := range other.keys {
		used := t.usedKeys(syntax)
		for f, key := range keys {
			used[f] = cmp.Or(used[f], key)
		}
	}
	for i, seen := range other.seen {
		t.seen[i] = t.seen[i] || seen
	}
	for word, n := range other.strangeVerdicts {
		t.countVerdict(word, n)
	}
	t.yearAssumed, t.ambiguousDate = t.yearAssumed || other.yearAssumed, cmp.Or(t.ambiguousDate, other.ambiguousDate)
	t.unreadTimes, t.uncounted = t.unreadTimes+other.unreadTimes, t.uncounted+other.uncounted
}

// describeRoles says which names were read for each role, and which roles have none.
func describeRoles(names func(...field) []string) string {
	var parts []string
	for i, r := range roles {
		fields := r.fields
		if i == roleURL {
			fields = append(slices.Clip(fields), fieldPath, fieldQuery)
		}
		if found := names(fields...); len(found) > 0 {
			parts = append(parts, r.name+" from "+quoted(found))
		} else {
			parts = append(parts, fmt.Sprintf("no %s (%s)", r.name, r.flag))
		}
	}
	return strings.Join(parts, "; ")
}

// describe says what the log was read as. It names columns and keys, and no values.
func (t *tally) describe() string {
	parts := slices.Clone(t.tables)
	for _, syntax := range slices.Sorted(maps.Keys(t.keys)) {
		parts = append(parts, syntax+" records: "+describeRoles(func(fields ...field) (names []string) {
			for _, f := range fields {
				names = appendNew(names, t.keys[syntax][f])
			}
			return names
		}))
	}
	if len(t.vendorNames) > 0 {
		part := "a log of " + strings.Join(slices.Sorted(slices.Values(t.vendorNames)), ", ")
		for i, r := range roles {
			if i != roleURL && !t.seen[i] && t.lines[sighted]+t.lines[hostOnly] > 0 {
				part += "; no " + r.name
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; and ")
}

func (t *tally) report(run *record.Run) error {
	var all int64
	for i, n := range t.lines {
		all += n
		if n > 0 && countNames[i] != "" {
			run.Count(countNames[i], n)
		}
	}
	run.Count("log lines", all)
	slices.Sort(t.vendorNames)
	verbose.Log("log read", "lines", all, "vendors", strings.Join(t.vendorNames, ", "))
	t.note(run)
	switch {
	case all == 0 || all > t.lines[unrecognised]+t.lines[tooLong]:
		return nil
	case t.lines[tooLong] > 0:
		return fmt.Errorf("%w, and some are past the limit of %d KiB: expected logs from %s",
			ErrUnrecognised, input.MaxLine>>10, Vendors())
	}
	return fmt.Errorf("%w: expected logs from %s, or a table or records with ordinary names "+
		"(see --url-column, and logs.formats in the config)", ErrUnrecognised, Vendors())
}

func (t *tally) note(run *record.Run) {
	if t.yearAssumed {
		run.Notef("some log times have no year, " +
			"so they are taken to lie in the twelve months before the file was last written")
	}
	if t.uncounted > 0 {
		run.Notef("the hits of %s of an export are no whole number, and count as 1", result.Counted(t.uncounted, "row"))
	}
	if t.cutRows > 0 {
		run.Count("rows cut off inside quotes", t.cutRows)
	}
	if t.unreadTimes > 0 {
		run.Count("log times not understood", t.unreadTimes)
	}
	var words []string
	for _, word := range slices.Sorted(maps.Keys(t.strangeVerdicts)) {
		run.Count("verdicts not known", t.strangeVerdicts[word])
		words = append(words, fmt.Sprintf("%s (%d)", word, t.strangeVerdicts[word]))
	}
	if len(words) > 0 {
		run.Notef("these verdicts are not known, so they count as neither allowed nor blocked: %s; "+
			"give their meaning in the config's logs.actions", strings.Join(words, ", "))
	}
}

// dateError refuses a log whose dates can be read both ways.
func (t *tally) dateError() error {
	if t.ambiguousDate == "" {
		return nil
	}
	return fault.Errorf("the date %.30q %w", t.ambiguousDate, errAmbiguous).WithHint(hintDateOrder)
}
