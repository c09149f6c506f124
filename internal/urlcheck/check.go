package urlcheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/pvi"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// directDecrypted is one reason why there is no baseline.
const directDecrypted = "the firewall decrypts the direct path too"

// Options holds what check needs besides the config.
type Options struct {
	Format, Out string
	PVI         pvi.Options
	PVP         pvp.Options
}

// checker is one run of check.
type checker struct {
	*paths
	Options
	summary    *summary.Builder
	cas        []*foundCA
	noBaseline string // why some URL has none
}

// Check takes the baseline of the typed URLs, visits them through the firewall, and gives the answer.
func Check(ctx context.Context, e *env.Env, typed []string, o Options) error {
	answer, err := results.OpenAnswer(e, o.Format, o.Out)
	if err != nil {
		return err
	}
	p, err := openPaths(ctx, e, typed, o.PVP.Timeout)
	if err != nil {
		return err
	}
	defer p.close()
	o.PVI.Thorough, o.PVI.Depth, o.PVI.MaxAge = true, pvi.DepthBrowser, 0
	o.PVP.Thorough, o.PVP.IssueRatio = true, 1
	c := &checker{paths: p, Options: o, summary: results.NewSummary(e)}
	var res *result.Result
	held, err := pipe.Hold(ctx, e, pipe.Job{
		Name: record.StageCheck, Produces: true, Stage: c.stage,
		Result: func(step *record.Step) *result.Result {
			step.Ended = e.Now()
			c.summary.SetCheck(*step)
			res = c.result()
			step.Exit = fault.ExitCode(results.VerdictError(res))
			return res
		},
	})
	if err != nil {
		return err
	}
	defer held.Close()
	return answer.Give(held, res, sideBySide(c.records))
}

func (c *checker) stage(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		if err := c.test(ctx, run); err != nil {
			yield(nil, err)
			return
		}
		record.Of(c.records...)(yield)
	}
}

func (c *checker) test(ctx context.Context, run *record.Run) error {
	if err := c.env.LoadThreats(ctx); err != nil {
		return err
	}
	c.firewall.Harm = c.env.Screen(run)
	seen := c.shakeHands(ctx, c.urls())
	for _, h := range seen {
		if err := netpath.RunError(h.err); err != nil {
			return err
		}
	}
	cas := c.firewallCAs(seen)
	c.noBaseline = c.whyNoBaseline(seen, cas)
	c.learn(cas)
	if c.noBaseline == "" {
		if err := c.takeBaselines(ctx, run); err != nil {
			return err
		}
	}
	if len(c.cas) == 0 {
		c.learn(c.firewallCAs(c.shakeHands(ctx, c.redirects())))
	}
	return c.visitThroughFirewall(ctx, run)
}

// learn makes the firewall's client accept the CAs that the handshakes show, unless the config names them.
func (c *checker) learn(cas []*foundCA) {
	c.cas = cas
	if c.firewall.Classifier.KnowsDUT() {
		c.cas = slices.DeleteFunc(c.cas, func(ca *foundCA) bool { return !ca.Configured })
		return
	}
	for _, ca := range c.cas {
		c.firewall.Classifier = c.firewall.Classifier.WithFirewallCA(ca.CA)
	}
}

// whyNoBaseline returns why the direct path cannot serve for comparison, or "".
func (c *checker) whyNoBaseline(seen []*handshakes, cas []*foundCA) string {
	if c.direct == nil {
		return "this machine has one way out"
	}
	for _, ca := range cas {
		if slices.ContainsFunc(seen, func(h *handshakes) bool { return h.direct != nil && h.direct.Issuer == ca.Name }) {
			return directDecrypted
		}
	}
	mayWork := func(h *handshakes) bool { return !h.noPath && (!h.silent || h.chain == nil) }
	if len(seen) > 0 && !slices.ContainsFunc(seen, mayWork) {
		return "the direct path gives no answer"
	}
	return ""
}

func (c *checker) takeBaselines(ctx context.Context, run *record.Run) error {
	c.direct.Harm = c.firewall.Harm
	chromium, err := browser.New(c.env.Config.Browser, c.direct.Path)
	if err != nil {
		return err
	}
	defer chromium.Close()
	stage, err := pvi.New(c.PVI, pvi.Tools{Client: c.direct, Browser: chromium})
	if err != nil {
		return err
	}
	copies := make([]*record.Record, len(c.records))
	for i, r := range c.records {
		copies[i] = new(*r)
	}
	taken, err := collect(stage(ctx, record.Of(copies...), run))
	if _, refused := errors.AsType[*fault.Refusal](err); refused {
		c.noBaseline = directDecrypted
		return nil
	} else if err != nil {
		return err
	}
	for i, r := range taken {
		withheld := r.PVI != nil && r.PVI.Reason == record.ReasonInternal && len(r.PVI.Hops) == 1
		onlyFirewallReaches := !withheld && r.PVI != nil && closed(r.PVI) && c.answersThroughFirewall(ctx, r)
		if withheld || onlyFirewallReaches {
			c.noBaseline = "the direct path does not reach the site: " + r.PVI.Detail
			continue
		}
		c.records[i] = r
	}
	return nil
}

// closed reports whether a baseline shows nothing of the site, which is down or cannot be reached that way.
func closed(b *record.PVI) bool {
	if f := b.Failure; f != nil {
		return fetch.SafetyReason(f) == "" && b.LastHop().TLS == nil
	}
	return b.ProxyAnswered()
}

// answersThroughFirewall tells a closed direct path from a site that is down.
func (c *checker) answersThroughFirewall(ctx context.Context, r *record.Record) bool {
	res, err := c.firewall.WithShortTimeout().Visit(ctx, fetch.Request{Depth: fetch.DepthFetch, Fresh: true}.For(r))
	return err == nil && res.Failure == nil && res.Page.Kind != record.PageProxyError &&
		res.Status < http.StatusInternalServerError
}

// redirects returns where the baselines went, as the firewall may decrypt only those hosts.
func (c *checker) redirects() (urls []string) {
	for _, r := range c.records {
		if r.PVI != nil && r.PVI.LastHop().Host != r.Host && r.PVI.LastHop().TLS != nil {
			urls = append(urls, r.PVI.LastHop().URL)
		}
	}
	return urls
}

func (c *checker) visitThroughFirewall(ctx context.Context, run *record.Run) error {
	c.PVP.NoBaseline = c.noBaseline != ""
	stage, stop, err := c.env.NewPVP(c.PVP, pvp.Tools{
		Client: c.firewall, Control: c.direct, Direct: c.direct,
		Expect: c.env.Config.Expect, PartialInput: true, Summary: c.summary,
	})
	if err != nil {
		return err
	}
	defer stop()
	c.records, err = collect(stage(ctx, record.Of(c.records...), run))
	return err
}

func collect(in record.Stream) (all []*record.Record, err error) {
	err = record.Each(in, func(r *record.Record) error {
		all = append(all, r)
		return nil
	})
	return all, err
}

// result adds to the stages' findings what check found out about the paths and the CA.
func (c *checker) result() *result.Result {
	res := c.summary.Result(nil)
	// One site that the firewall leaves alone is no fault of its policy.
	res.Findings = slices.DeleteFunc(res.Findings, func(f result.Finding) bool { return f.ID == result.NothingDecrypted })
	var found []result.Finding
	if c.noBaseline != "" {
		found = append(found, result.Finding{
			ID: result.NoBaseline, Severity: result.SeverityWarn, Evidence: c.noBaseline,
			Title:  "There is no clean way out to compare with, so altered content or a hidden bad certificate would not show.",
			Remedy: "name another way out in the config's egress section: a proxy or an interface",
		})
	}
	for _, ca := range c.cas {
		switch {
		case !ca.certain:
			found = append(found, result.Finding{
				ID: result.NoFirewall, Severity: result.SeverityUnproven,
				Title:    "Nothing shows whether the firewall or the site itself chose this certificate.",
				Evidence: fmt.Sprintf("%s is no public CA, and signed no second public site", ca.Name),
				Remedy:   "name a second, unrelated URL too, or pass --dut-ca FILE",
			})
		case !ca.Trusted:
			found = append(found, result.Finding{
				ID: result.ClientLacksCA, Severity: result.SeverityWarn,
				Title:    "This machine does not trust the firewall's CA, so its programs refuse every decrypted site.",
				Evidence: ca.Name + " is not in the system's trust store",
				Remedy:   "get the CA with pure ca --save FILE, compare its fingerprint with the firewall's, and install it",
			})
		}
	}
	res.Conclude(found...)
	return res
}
