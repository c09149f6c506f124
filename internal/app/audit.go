package app

import (
	"strconv"
	"strings"

	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/record"
)

// AuditList lists the audit trail of the scope, or of all scopes, oldest first.
func (a *App) AuditList(allScopes bool) error {
	entries := func(yield func(store.Entry, error) bool) {
		for e, err := range a.Store.Entries() {
			if (err != nil || allScopes || e.Scope == a.Config.Scope) && !yield(e, err) {
				return
			}
		}
	}
	header := []string{"seq", "at", "event", "exit", "scope", "operator", "test_id", "output", "flags"}
	return list(a, entries, header, func(e store.Entry) []string {
		return []string{
			strconv.FormatUint(e.Seq, 10), record.Date(e.At), e.Event, strconv.Itoa(e.Exit), e.Scope, e.Operator, e.TestID,
			term.ShortID(e.Output), strings.Join(e.Flags, " "),
		}
	})
}

// AuditVerify checks the whole audit trail, and every stored item of the scope against its hash.
// A head that was quoted earlier must still be in the trail.
func (a *App) AuditVerify(quotedHead string) error {
	head, err := a.Store.VerifyAudit(quotedHead)
	if err != nil {
		return err
	}
	snaps, err := a.Store.List(a.Config.Scope, allKinds...)
	if err != nil {
		return err
	}
	for _, snap := range snaps {
		if err := a.Store.Verify(snap); err != nil {
			return err
		}
	}
	if head.Seq == 0 {
		return a.answer("%s holds no audit trail yet", a.Store.Path())
	}
	return a.answer("intact: %d audit entries, %d stored items of scope %s\nhead %s", head.Seq, len(snaps), a.Config.Scope, head.Hash)
}
