package stage

import (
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
			strconv.FormatUint(entry.Seq,
				10), record.Date(entry.At), entry.Event, strconv.Itoa(entry.Exit), entry.Scope, entry.Operator, entry.TestID,
			term.ShortID(entry.Output), strings.Join(entry.Flags, " "),
		}
	})
}

// AuditVerify checks the whole audit trail, and every stored item of the scope against its hash.
// A head that was quoted earlier must still be in the trail.
func AuditVerify(e *env.Env, quotedHead string) error {
	head, err := e.Store.VerifyAudit(quotedHead)
	if err != nil {
		return err
	}
	snaps, err := e.Store.List(e.Config.Scope, allKinds...)
	if err != nil {
		return err
	}
	for _, snap := range snaps {
		if err := e.Store.Verify(snap); err != nil {
			return err
		}
	}
	if head.Seq == 0 {
		return e.Answer("%s holds no audit trail yet", e.Store.Path())
	}
	return e.Answer("intact: %d audit entries, %d stored items of scope %s\nhead %s", head.Seq, len(snaps),
		e.Config.Scope, head.Hash)
}
