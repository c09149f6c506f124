package doctor

import (
	"context"

	"pure.example/pure/internal/discover"
	"pure.example/pure/internal/env"
)

// checkSources tries each API and list server that the config sets up.
func checkSources(ctx context.Context, e *env.Env) (found []row) {
	for key, err := range discover.TryServers(ctx, e) {
		found = append(found, rowFor(key, err, "it answers"))
	}
	return found
}
