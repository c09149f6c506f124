package app

import (
	"context"
	"strings"

	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// PlanVerify checks a plan's folder. It needs no store, and no clock.
func (a *App) PlanVerify(dir string) error {
	folder, err := plan.Open(dir)
	if err == nil {
		err = folder.Verify()
	}
	if err != nil {
		return err
	}
	return a.answer("intact: plan %s\n%s mode, scope %s, %s, %d files\nflags: %s",
		folder.ID, folder.Mode, folder.Scope, result.Counted(folder.URLs, "URL"), len(folder.Sums), strings.Join(folder.Flags, ", "))
}

// PlanExport writes a stored plan into dir as it was first written, and gives its records.
func (a *App) PlanExport(ctx context.Context, id, dir string) error {
	snap, err := a.Store.Find(a.Config.Scope, id, store.KindPlan)
	if err != nil {
		return err
	}
	receipt, err := a.receiptOf(snap)
	if err != nil {
		return err
	}
	archive, err := a.Store.Open(snap)
	if err != nil {
		return err
	}
	if err := plan.CanWrite(dir, engine.Scripts(1)); err != nil {
		return err
	}
	if _, err := a.openOutput(); err != nil {
		return err
	}
	if err := a.Store.Ready(); err != nil {
		return err
	}
	if err := plan.Write(dir, archive, receipt); err != nil {
		return err
	}
	return a.Pipe(ctx, "plan-export", []string{dir}, func(_ context.Context, in record.Stream, run *record.Run) record.Stream {
		run.Notef("plan %s of %s is in %s", term.ShortID(snap.Snapshot), record.Date(snap.At), dir)
		return in
	})
}

func (a *App) receiptOf(snap store.Snapshot) (plan.Receipt, error) {
	for e, err := range a.Store.Entries() {
		if err != nil || e.Seq == snap.Seq {
			return receipt(snap.Snapshot, &e), err
		}
	}
	return plan.Receipt{}, fault.Errorf("the audit trail has no entry %d, which stored the plan", snap.Seq).
		WithHint("Run `pure audit verify`")
}

func receipt(id string, e *store.Entry) plan.Receipt {
	return plan.Receipt{Plan: id, At: e.At, Operator: e.Operator, AuditHead: plan.AuditHead{Seq: e.Seq, Hash: e.Hash}}
}
