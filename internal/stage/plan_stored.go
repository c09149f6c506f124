package stage

import (
	"context"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// PlanVerify checks a plan's folder. It needs no store, and no clock.
func PlanVerify(e *env.Env, dir string) error {
	folder, err := plan.Open(dir)
	if err == nil {
		err = folder.Verify()
	}
	if err != nil {
		return err
	}
	return e.Answer("intact: plan %s\n%s mode, scope %s, %s, %d files\nflags: %s", folder.ID, folder.Mode, folder.Scope,
		result.Counted(folder.URLs, "URL"), len(folder.Sums), strings.Join(folder.Flags, ", "))
}

// PlanExport writes a stored plan into dir as it was first written, and gives its records.
func PlanExport(ctx context.Context, e *env.Env, id, dir string) error {
	snap, err := e.Store.Find(e.Config.Scope, id, store.KindPlan)
	if err != nil {
		return err
	}
	receipt, err := receiptOf(e, snap)
	if err != nil {
		return err
	}
	archive, err := e.Store.Open(snap)
	if err != nil {
		return err
	}
	if err := plan.CanWrite(dir, engine.Scripts(1)); err != nil {
		return err
	}
	if _, err := pipe.OpenOutput(e); err != nil {
		return err
	}
	if err := e.Store.Ready(); err != nil {
		return err
	}
	if err := plan.Write(dir, archive, receipt); err != nil {
		return pipe.Failed(e, "plan-export", e.NewRun(), err)
	}
	passOn := func(_ context.Context, in record.Stream, run *record.Run) record.Stream {
		run.Notef("plan %s of %s is in %s", term.ShortID(snap.Snapshot), record.Date(snap.At), dir)
		return in
	}
	return pipe.Run(ctx, e, pipe.Job{Name: "plan-export", Files: []string{dir}, Stage: passOn})
}

func receiptOf(e *env.Env, snap store.Snapshot) (plan.Receipt, error) {
	for entry, err := range e.Store.Entries() {
		if err != nil || entry.Seq == snap.Seq {
			return receipt(snap.Snapshot, &entry), err
		}
	}
	return plan.Receipt{}, fault.Errorf("the audit trail has no entry %d, which stored the plan", snap.Seq).
		WithHint("Run `pure audit verify`")
}

func receipt(id string, entry *store.Entry) plan.Receipt {
	return plan.Receipt{
		Plan:      id,
		At:        entry.At,
		Operator:  entry.Operator,
		AuditHead: plan.AuditHead{Seq: entry.Seq, Hash: entry.Hash},
	}
}
