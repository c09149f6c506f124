package bench

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
)

// Controller returns a controller that uses the config's state directory and the store's audit trail.
func Controller(e *env.Env) *piepa.Controller {
	c := e.Config
	warned := map[string]bool{}
	return &piepa.Controller{
		Dir: c.State, Options: c.Piepa, Prefixes: c.Policy.PersonaPrefixes, Now: e.Now,
		Disarm:  plan.Disarm,
		Unended: func() (*piepa.Journal, error) { return unended(e) },
		Open: func(o piepa.Options, prefixes []netip.Prefix, sameRouters bool) (*piepa.Bench, error) {
			return Open(e, o, prefixes, sameRouters)
		},
		Audit: func(j *piepa.Journal, event piepa.Event) error { return auditTransition(e, j, event) },
		Warnf: func(format string, args ...any) {
			if text := fmt.Sprintf(format, args...); !warned[text] {
				warned[text] = true
				term.Say(e.Stderr, "piepa: %s", text)
			}
		},
	}
}

// transitionDetail is the detail of a transition's audit entry.
type transitionDetail struct {
	Isolation string   `json:"isolation"`
	Items     []string `json:"items,omitempty"`
}

// unended returns the isolation of the newest transition, unless that transition ended it.
func unended(e *env.Env) (*piepa.Journal, error) {
	var detail transitionDetail
	last, err := e.Store.Newest("piepa-", func(entry *store.Entry) bool {
		return json.Unmarshal(entry.Detail, &detail) == nil && detail.Isolation != ""
	})
	if last == nil || last.Event == piepa.EventDropped || last.Event == piepa.EventRestored && last.Exit == 0 {
		return nil, err
	}
	return &piepa.Journal{ID: detail.Isolation, Scope: last.Scope, TestID: last.TestID}, nil
}

// auditTransition records a transition under the isolation's scope and test, whoever makes it.
func auditTransition(e *env.Env, j *piepa.Journal, event piepa.Event) (err error) {
	entry := e.NewEntry(event.Name)
	entry.Scope, entry.TestID = j.Scope, cmp.Or(j.TestID, entry.TestID)
	entry.Flags, entry.Exit = event.Flags, fault.ExitCode(event.Err)
	entry.Detail, err = json.Marshal(transitionDetail{j.ID, event.Items})
	if err != nil {
		return err
	}
	return e.Store.Append(entry)
}
