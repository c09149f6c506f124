package stage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/record"
)

// AuditList lists the audit trail of the scope, or of all scopes, oldest first.
func AuditList(e *env.Env, allScopes bool) error {
	entries := func(yield func(store.Entry, error) bool) {
		for entry, err := range e.Store.Entries() {
			if (err != nil || allScopes || entry.Scope == e.Config.Scope) && !yield(entry, err) {
				return
			}
		}
	}
	header := []string{"seq", "at", "event", "exit", "scope", "operator", "test_id", "output", "flags"}
	return pipe.List(e, entries, header, func(entry store.Entry) []string {
		return []string{
			strconv.FormatUint(entry.Seq, 10), record.Date(entry.At), entry.Event, strconv.Itoa(entry.Exit),
			entry.Scope, entry.Operator, entry.TestID, term.ShortID(entry.Output), strings.Join(entry.Flags, " "),
		}
	})
}

// AuditVerify checks the whole store: its structure, the audit trail, and every item against its hash.
// A head that was quoted earlier must still be in the trail.
func AuditVerify(e *env.Env, quotedHead string) error {
	checked, err := e.Store.Check(quotedHead)
	if err != nil {
		return err
	}
	if checked.Head.Seq == 0 {
		return e.Answer("%s holds no audit trail yet", e.Store.Path())
	}
	own := slices.DeleteFunc(checked.Items, func(s store.Snapshot) bool { return s.Scope != e.Config.Scope })
	var notes strings.Builder
	for _, entry := range checked.Incidents {
		fmt.Fprintf(&notes, "note: entry %d, of %s, is %s\n", entry.Seq, record.Date(entry.At), entry.Event)
	}
	if checked.Lost > 0 {
		fmt.Fprintf(&notes, "note: stand-ins replace %d lost entries, and prove nothing of those before\n", checked.Lost)
	}
	return e.Answer("intact: %d audit entries, %d stored items of scope %s\n%shead %s", checked.Head.Seq, len(own),
		e.Config.Scope, notes.String(), checked.Head.Hash)
}
