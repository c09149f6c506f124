package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// ErrUnavailable is wrapped by the error of a visit for which there was no working Chromium.
var ErrUnavailable = errors.New("no Chromium")

// Remedy says what to do about ErrUnavailable.
const Remedy = "install chromium-headless-shell, or name one with --browser"

// programs are the names that Chromium is looked for under. The headless shell costs a quarter.
var programs = append([]string{
	"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "chromium", "chromium-browser",
	"google-chrome", "google-chrome-stable",
}, platform.Browsers()...)

// maxLaunches allows for a page that brings Chromium down.
const maxLaunches = 4

// BrowserGuard judges and records a visit's requests. *fetch.BrowserGuard is one.
type BrowserGuard interface {
	Admit(ctx context.Context, method string, u normalize.URL, page bool) (instead string, ok bool)
	Document(u normalize.URL, status int, header http.Header, body []byte) record.Page
	Fail(kind string)
}

// Browser is the one Chromium of a run. It starts at the first visit, and is safe for concurrent use.
type Browser struct {
	options Options
	path    *netpath.Path
	tabs    chan struct{}

	mu       sync.Mutex
	running  *process
	launches int
	broken   error
}

// Find returns the Chromium that the options name, or the first on PATH.
func Find(o Options) (string, error) {
	if o.Path != "" {
		return exec.LookPath(o.Path)
	}
	for _, name := range programs {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%w is on PATH", ErrUnavailable)
}

// NoteUntried tells the operator of the URLs whose visit failed with ErrUnavailable.
func NoteUntried(run *record.Run, urls int, why error) {
	run.Notef("%s went untried in a browser, as %v; %s", result.Counted(urls, "URL"), why, Remedy)
}

// Version starts Chromium, which contacts nothing, and returns its version.
func (b *Browser) Version(ctx context.Context) (string, error) {
	p, err := b.process(ctx)
	if err != nil {
		return "", err
	}
	return p.version, nil
}

// New returns a browser on a network path. Close it after use.
func New(o Options, path *netpath.Path) (*Browser, error) {
	if o.Tabs < 1 {
		return nil, fault.Usagef("browser.tabs is %d", o.Tabs).WithHint("Give 1 or more")
	}
	if o.Path != "" {
		if _, err := Find(o); err != nil {
			return nil, fault.Usagef("browser.path: %w", err).
				WithHint("Name Chromium's program, or leave it empty to look on PATH")
		}
	}
	return &Browser{options: o, path: path, tabs: make(chan struct{}, o.Tabs)}, nil
}

// Close ends Chromium and removes its profile.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running != nil {
		b.running.stop()
	}
	b.broken = ErrUnavailable
}

func (b *Browser) process(ctx context.Context) (*process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken != nil || b.running != nil && b.running.ctx.Err() == nil {
		return b.running, b.broken
	}
	if b.running != nil {
		b.running.stop()
	}
	b.launches++
	program, err := Find(b.options)
	switch {
	case err != nil:
		b.broken = err
	case b.launches > maxLaunches:
		b.broken = fmt.Errorf("%w stays up: %s has crashed %d times", ErrUnavailable, program, maxLaunches)
	default:
		b.running, err = launch(ctx, program)
		if err != nil {
			reason := strings.Join(strings.Fields(err.Error()), " ")
			b.broken = fmt.Errorf("%w could be started: %s: %.300s", ErrUnavailable, program, reason)
		}
	}
	return b.running, b.broken
}

// Visit loads url in a new, empty profile, as record.VerdictBrowser or record.VerdictStealth
// sets it up, and waits for a challenge to pass. What came of it is with the guard.
func (b *Browser) Visit(
	ctx context.Context, engine record.Verdict, url string, guard BrowserGuard,
) (record.Browser, error) {
	return b.open(ctx, engine, url, guard, nil)
}

// open makes a visit once a tab is free. r may be nil.
func (b *Browser) open(
	ctx context.Context, engine record.Verdict, url string, guard BrowserGuard, r *recorder,
) (record.Browser, error) {
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return record.Browser{}, context.Cause(ctx)
	}
	p, err := b.process(ctx)
	if err == nil {
		err = b.visit(ctx, p, SetupFor(engine, p.version), url, guard, r)
	}
	if ctx.Err() != nil {
		return record.Browser{}, context.Cause(ctx)
	} else if err != nil {
		return record.Browser{}, err
	}
	return record.Browser{Engine: engine, Version: p.version}, nil
}
