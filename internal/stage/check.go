package stage

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/urlcheck"
)

// Check runs both stages on a few typed URLs, with the config's options for each.
func Check(ctx context.Context, e *env.Env, urls []string, format, out string) error {
	return urlcheck.Check(ctx, e, urls,
		urlcheck.Options{Format: format, Out: out, PVI: pviOptions(e.Config), PVP: pvpOptions(e.Config)})
}

// FindCA shows the firewall's CA, and writes it to the file that save names, if any.
func FindCA(ctx context.Context, e *env.Env, urls []string, save string) error {
	return urlcheck.FindCA(ctx, e, urls, save, pvpOptions(e.Config).Timeout)
}
