package env

import (
	"context"
	"errors"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
)

// LoadThreats learns the scope's stored threats. A snapshot that is not in their index is read once, and added.
func (e *Env) LoadThreats(ctx context.Context) error {
	stored, unread, err := e.Store.Threats(e.Config.Scope)
	e.Harm.Restore(stored)
	if err != nil || len(unread) == 0 {
		return err
	}
	var found harm.Set
	for _, snap := range unread {
		if err := e.ReadSnapshot(snap, func(r *record.Record) error { found.Learn(r); return ctx.Err() }); err != nil {
			return err
		}
	}
	e.Harm.Restore(found.Lasting())
	return e.Store.AddThreats(e.Config.Scope, found.Lasting(), unread[len(unread)-1].Seq)
}

// ReadStored gives the records of a snapshot that a trail names, if this store has it.
func (e *Env) ReadStored(id string, take func(*record.Record) error) (found bool, err error) {
	snap, err := e.Store.Find(e.Config.Scope, id, store.KindRecords)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, e.ReadSnapshot(snap, take)
}

// ReadSnapshot gives each record of a snapshot to take.
func (e *Env) ReadSnapshot(snap store.Snapshot, take func(*record.Record) error) error {
	content, err := e.Store.Open(snap)
	if err != nil {
		return err
	}
	return record.Each(record.Stored(content), take)
}
