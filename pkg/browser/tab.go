package browser

import (
	"context"
	_ "embed"
	"fmt"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// tab is the Chromium tab of one visit.
type tab struct {
	guard    BrowserGuard
	relay    *relay
	recorder *recorder // nil unless the page is loaded whole
	setup    Setup
	timeout  time.Duration
	frame    cdp.FrameID
	steps    chan step
	arrived  atomic.Bool // at the site's own page, which may lead nowhere else
}

func (b *Browser) visit(
	ctx context.Context, p *process, setup Setup, url string, guard BrowserGuard, r *recorder,
) error {
	scope, cancel := context.WithCancel(p.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	relay, err := startRelay(scope, b.path)
	if err != nil {
		return err
	}
	defer relay.server.Close()
	t := &tab{guard: guard, relay: relay, setup: setup, timeout: b.path.Timeout(), steps: make(chan step, 64)}
	t.recorder = r
	tabCtx, closeTab := chromedp.NewContext(scope,
		chromedp.WithNewBrowserContext(func(c *target.CreateBrowserContextParams) {
			c.ProxyServer, c.ProxyBypassList = relay.url, "<-loopback>"
		}),
		chromedp.WithRuntimeDisabled(), // a page can notice it
		chromedp.WithChildTargets(func(ctx context.Context, child *chromedp.Target, info *target.Info) error {
			if info.Type == "iframe" {
				_ = t.applySetup(ctx, child)
			}
			if r != nil {
				_ = r.attach(ctx, child)
			}
			_ = replaceSockets(ctx, child, info.Type != "iframe")
			return t.intercept(ctx, child)
		}))
	defer closeTab()
	stuck := time.AfterFunc(chromiumTimeout, cancel)
	err = chromedp.Do(tabCtx, chromedp.Func(t.prepare))
	stuck.Stop()
	if err != nil {
		return fmt.Errorf("%w could open a tab: %w", ErrUnavailable, err)
	}
	go func() {
		res, err := chromedp.Call(tabCtx, page.Navigate, page.NavigateParams{URL: url})
		if err == nil && res.ErrorText != "" {
			t.report(tabCtx, step{kind: stepEnded})
		}
	}()
	t.wait(tabCtx, b.options.Wait)
	if r != nil && t.arrived.Load() {
		r.finish(tabCtx)
		r.freeze()
	}
	if fatal := relay.fatal.Load(); fatal != nil {
		return *fatal
	}
	if p.ctx.Err() != nil {
		return fmt.Errorf("%w stayed up for the whole visit", ErrUnavailable)
	}
	return nil
}

func (t *tab) prepare(ctx context.Context, s *chromedp.Target) error {
	t.frame = cdp.FrameID(s.TargetID)
	loads, dialogs := cdp.Events(ctx, s, page.LoadEventFired), cdp.Events(ctx, s, page.JavascriptDialogOpening)
	go func() {
		for range loads {
			t.report(ctx, step{kind: stepLoaded})
		}
	}()
	go func() {
		for range dialogs {
			_, _ = cdp.Call(ctx, s, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{})
		}
	}()
	_, err := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	if err == nil {
		_, err = cdp.Call(ctx, s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: t.setup.Width, Height: t.setup.Height, ScreenWidth: t.setup.Width, ScreenHeight: t.setup.Height,
		})
	}
	if err == nil {
		err = t.applySetup(ctx, s)
	}
	if err == nil && t.recorder != nil {
		err = t.recorder.attach(ctx, s)
	}
	if err == nil {
		err = replaceSockets(ctx, s, false)
	}
	if err != nil {
		return err
	}
	return t.intercept(ctx, s)
}

//go:embed sockets.js
var socketsScript string

// replaceSockets keeps a page, a frame or a worker from opening WebSockets, which the guard cannot see.
func replaceSockets(ctx context.Context, s *chromedp.Target, worker bool) (err error) {
	if worker {
		_, err = cdp.Call(ctx, s, runtime.Evaluate, runtime.EvaluateParams{Expression: socketsScript})
	} else {
		_, err = cdp.Call(ctx, s, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: socketsScript})
	}
	return err
}

// applySetup applies the setup to a page or a frame.
func (t *tab) applySetup(ctx context.Context, s *chromedp.Target) error {
	if t.setup.UserAgent == "" {
		return nil
	}
	hints := &emulation.UserAgentMetadata{Platform: t.setup.Platform, Architecture: "x86", Bitness: "64"}
	for _, b := range t.setup.Brands {
		hints.Brands = append(hints.Brands, &emulation.UserAgentBrandVersion{Brand: b.Brand, Version: b.Version})
	}
	hints.FullVersionList = hints.Brands
	_, err := cdp.Call(ctx, s, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{
		UserAgent: t.setup.UserAgent, AcceptLanguage: t.setup.Locale, UserAgentMetadata: hints,
	})
	if err == nil {
		_, err = cdp.Call(ctx, s, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: t.setup.Script})
	}
	return err
}
