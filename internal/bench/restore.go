package bench

import (
	"context"
	"fmt"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/platform"
)

// RestoreWait is how long a restore waits for a store that is locked.
const RestoreWait = 2 * time.Second

// Restore is `pure piepa restore`. No signal stops it.
func Restore(ctx context.Context, e *env.Env, r piepa.Request) error {
	if err := piepa.CheckPlatform(); err != nil {
		return err
	}
	platform.CatchSignals(ctx)
	e.Store.Wait = RestoreWait
	j, err := Controller(e).Restore(ctx, r)
	switch {
	case err != nil:
	case j == nil && len(r.Abandon) > 0:
		e.Sayf("piepa: no journal is left")
	case j == nil:
		e.Sayf("piepa: the bench is not isolated%s", whereLooked(e))
	default:
		sayRestored(e, j)
	}
	return err
}

// whereLooked qualifies "not isolated" where no cluster could speak for other hosts.
func whereLooked(e *env.Env) string {
	if len(e.Config.Piepa.Pods.Namespaces) > 0 {
		return ""
	}
	return fmt.Sprintf(" from %s, and the config names no cluster to ask", e.Config.State)
}

func sayRestored(e *env.Env, j *piepa.Journal) {
	e.Sayf("piepa: the bench is restored; isolation %s has ended", j.ID)
}
