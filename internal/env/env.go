// Package env holds what a command works with: its streams, the config, the store and the network paths.
package env

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// Env holds what one command works with.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Clock          func() time.Time

	Output Output
	Shard  Shard

	// Set by Configure.
	Config *config.Config
	Rules  *redact.Rules
	Store  *store.Store
	Harm   *harm.Set // what the input and the store mark as harmful
}

// Configure loads the settings. It touches neither the store nor the network.
func (e *Env) Configure(file string, flags map[string]any) (err error) {
	e.Config, err = config.Load(file, flags)
	if err != nil {
		return err
	}
	e.Store, e.Harm = store.New(e.Config.State), new(harm.Set)
	e.Store.NewEntry = e.NewEntry
	e.Rules, err = redact.New(e.Config.Redact)
	return err
}

// Now returns the time as records and the audit trail carry it.
func (e *Env) Now() time.Time { return e.Clock().UTC().Truncate(time.Second) }

// NewRun begins a run in the config's scope.
func (e *Env) NewRun() *record.Run { return &record.Run{Scope: e.Config.Scope, Now: e.Now()} }

// NewEntry begins an audit entry.
func (e *Env) NewEntry(event string) *store.Entry {
	c := e.Config
	return &store.Entry{
		At:       e.Now(),
		Event:    event,
		Operator: c.Operator,
		TestID:   c.TestID,
		Scope:    c.Scope,
		Labels:   c.LabelMap(),
	}
}

// Sayf tells the user something that --quiet may hide.
func (e *Env) Sayf(format string, args ...any) {
	if !e.Config.Quiet {
		term.Say(e.Stderr, format, args...)
	}
}

// Screen returns what marks a run's records that must not be contacted.
func (e *Env) Screen(run *record.Run) harm.Screen {
	return harm.Screen{Set: e.Harm, Rules: e.Rules, Run: run}
}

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

// Printf writes our own text to standard output.
func (e *Env) Printf(format string, args ...any) error {
	_, err := fmt.Fprintf(e.Stdout, format, args...)
	return StdoutError(err)
}

// Answer writes a command's result for people to standard output, escaped for a terminal.
func (e *Env) Answer(format string, args ...any) error {
	var text strings.Builder
	term.Say(&text, format, args...)
	return e.Printf("%s", &text)
}

// StdoutError explains a failed write. A reader that stops early, as head does, is no failure.
func StdoutError(err error) error {
	switch {
	case platform.IsErrno(err, syscall.EPIPE):
		return nil
	case platform.IsErrno(err, syscall.ENOSPC), platform.IsErrno(err, syscall.EDQUOT):
		return fault.Errorf("%w", err).WithHint("Free some space, or send the output elsewhere")
	}
	return err
}
