// Package app joins the stages to the store, the config and the user's streams.
package app

import (
	"io"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// App is one command's surroundings.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Now            func() time.Time

	Output Output
	Shard  Shard

	// Set by Configure.
	Config *config.Config
	Rules  *redact.Rules
	Store  *store.Store
	harm   *harm.Set // what the input and the store mark as harmful
}

// Configure loads the settings. It touches neither the store nor the network.
func (a *App) Configure(file string, flags map[string]any) (err error) {
	if a.Config, err = config.Load(file, flags); err != nil {
		return err
	}
	a.Store, a.harm = store.New(a.Config.State), new(harm.Set)
	a.Rules, err = redact.New(a.Config.Redact)
	return err
}

// now returns the time as records and the audit trail carry it.
func (a *App) now() time.Time { return a.Now().UTC().Truncate(time.Second) }

func (a *App) newRun() *record.Run { return &record.Run{Scope: a.Config.Scope, Now: a.now()} }

// entry begins an audit entry.
func (a *App) entry(event string) *store.Entry {
	c := a.Config
	return &store.Entry{At: a.now(), Event: event, Operator: c.Operator, TestID: c.TestID, Scope: c.Scope, Labels: c.LabelMap()}
}

// sayf tells the user something that --quiet may hide.
func (a *App) sayf(format string, args ...any) {
	if !a.Config.Quiet {
		term.Say(a.Stderr, format, args...)
	}
}
