// Package env holds what a command works with: its streams, the config, the store and the network paths.
package env

import (
	"io"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/harm"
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

// Screen returns what marks a run's records that must not be contacted.
func (e *Env) Screen(run *record.Run) harm.Screen {
	return harm.Screen{Set: e.Harm, Rules: e.Rules, Run: run}
}
