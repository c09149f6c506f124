package doctor

import (
	"context"
	"fmt"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/browser"
)

// checkBrowser starts Chromium. Only some sites need it, so one that nobody has named may be missing.
func checkBrowser(ctx context.Context, e *env.Env) []row {
	o := e.Config.Browser
	if _, err := browser.Find(o); err != nil && o.Path == "" {
		return []row{{
			Check: "browser", Result: resultWarning,
			Detail: fmt.Sprintf("%v, so sites that need one are skipped; %s", err, browser.Remedy),
		}}
	}
	b, err := browser.New(o, nil)
	if err != nil {
		return []row{rowFor("browser", err, "")}
	}
	defer b.Close()
	version, err := b.Version(ctx)
	f := rowFor("browser", err, "Chromium %s starts", version)
	if err != nil && o.Path == "" {
		f.Result = resultWarning
	}
	return []row{f}
}
