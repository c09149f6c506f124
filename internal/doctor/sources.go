package doctor

import (
	"context"
	"fmt"

	"pure.example/pure/internal/discover"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/browser"
)

// checkBrowser starts Chromium. Only some sites need it, so one that nobody has named may be missing.
func checkBrowser(ctx context.Context, e *env.Env) []finding {
	o := e.Config.Browser
	if _, err := browser.Find(o); err != nil && o.Path == "" {
		return []finding{{"browser", resultWarning, fmt.Sprintf("%v, so sites that need one are skipped; %s", err, browser.Remedy)}}
	}
	b, err := browser.New(o, nil)
	if err != nil {
		return []finding{judged("browser", err, "")}
	}
	defer b.Close()
	version, err := b.Version(ctx)
	f := judged("browser", err, "Chromium %s starts", version)
	if err != nil && o.Path == "" {
		f.Result = resultWarning
	}
	return []finding{f}
}

// checkSources tries each API and list server that the config sets up.
func checkSources(ctx context.Context, e *env.Env) (found []finding) {
	for key, err := range discover.TryServers(ctx, e) {
		found = append(found, judged(key, err, "it answers"))
	}
	return found
}
