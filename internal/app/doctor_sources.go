package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/sources/api"
)

// checkBrowser starts Chromium. Only some sites need it, so one that nobody has named may be missing.
func (a *App) checkBrowser(ctx context.Context) []finding {
	o := a.Config.Browser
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

// checkSources asks each API that the config sets up for one second of events, and fetches each
// list that it has a server of its own for. It keeps nothing of either.
func (a *App) checkSources(ctx context.Context) (found []finding) {
	check := func(key string, try func(context.Context, *api.Client) error) {
		if !a.Config.Sets(key) {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, a.Config.Piepa.Timeout)
		defer cancel()
		client, err := api.New(a.Config.API, a.newRun())
		if err == nil {
			err = try(ctx, client)
		}
		found = append(found, judged(key, err, "it answers"))
	}
	for _, name := range slices.Sorted(maps.Keys(vendors)) {
		check("api."+name, func(ctx context.Context, client *api.Client) error {
			now := a.now()
			if err := vendors[name](client, ctx, api.Window{From: now.Add(-time.Second), To: now}, satisfied{}); !errors.Is(err, errEnough) {
				return err
			}
			return nil
		})
	}
	for _, name := range CuratedNames() {
		check(curated[name].key, func(ctx context.Context, client *api.Client) error {
			_, err := downloadList(ctx, client, name, "")
			return err
		})
	}
	return found
}

// satisfied ends a download at its first event.
type satisfied struct{}

func (satisfied) Write([]byte) (int, error) { return 0, errEnough }
