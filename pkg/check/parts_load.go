package check

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/network"
	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

const (
	maxParts      = 200 // that are recorded of a page
	maxNamedParts = 32  // that are requested without a browser
	partsAtOnce   = 6
	maxSockets    = 4
	maxWords      = 64
)

// PageLoad is what the check part-broken observes.
type PageLoad struct {
	HTMLOnly bool   `json:"html_only,omitzero"` // there was no Chromium, so only what the HTML names was requested
	Failed   bool   `json:"failed,omitzero"`    // the browser did not get the page itself
	Parts    []part `json:"parts,omitempty"`
	Withheld int    `json:"withheld,omitzero"` // parts that a safety rule kept back

	Sockets []string `json:"sockets,omitempty"`
	Errors  int      `json:"errors,omitzero"`
	Look    *look    `json:"look,omitzero"`
}

// part is a script, a style sheet or an API call.
type part struct {
	Host string `json:"host"`
	Path string `json:"path"` // its digest
	Kind string `json:"kind"`
	HTML bool   `json:"html,omitzero"` // the answer was a page

	// These are set only for a part that failed, or got a page.
	URL     string `json:"url,omitzero"`
	Failure string `json:"failure,omitzero"`
	Status  int    `json:"status,omitzero"`
	Meant   bool   `json:"expected,omitzero"` // an expect rule blocks its host
}

// look is what a page showed, without its text.
type look struct {
	Letters  int      `json:"letters"`
	Elements int      `json:"elements"`
	Styles   string   `json:"styles"`
	Words    []uint32 `json:"words,omitempty"` // the lowest checksums of its words, which are a sample of them
	Varies   bool     `json:"varies,omitzero"` // a second load showed other words
}

var partKinds = map[network.ResourceType]string{
	network.ResourceTypeScript: fetch.PartScript, network.ResourceTypeStylesheet: fetch.PartStyle,
	network.ResourceTypeXHR: fetch.PartAPI, network.ResourceTypeFetch: fetch.PartAPI,
	network.ResourceTypeEventSource: fetch.PartAPI,
}

// loadPage loads the page that the visit v ended at, in Chromium if there is one.
func loadPage(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (*PageLoad, error) {
	engine := record.VerdictBrowser
	if v.Browser != nil {
		engine = v.Browser.Engine
	}
	guard := t.Client.NewBrowserGuard(r, fetch.Request{Depth: fetch.DepthFetch, Baseline: r.Baseline()})
	load, err := t.Browser.Load(ctx, engine, r.URL, guard)
	if errors.Is(err, browser.ErrUnavailable) {
		t.Run.Notef("only the scripts and styles that pages name were checked, as %v; %s", err, browser.Remedy)
		return requestNamedParts(ctx, t, r, v)
	} else if err != nil {
		return nil, err
	}
	res, err := guard.Result(ctx, record.Browser{Engine: engine}, t.Run)
	if err != nil {
		return nil, err
	}
	if !isPage(&res.Visit) {
		return &PageLoad{Failed: true}, nil
	}
	page := &PageLoad{Errors: load.Errors, Look: lookOf(load.Look)}
	for _, request := range load.Requests {
		u, err := normalize.Parse(request.URL)
		if kind := partKinds[request.Type]; err == nil && kind != "" {
			page.addRequest(t, kind, u, request, guard.Refusal(u))
		}
	}
	asked, _ := normalize.Parse(r.URL)
	for _, url := range load.Sockets {
		u, err := normalize.Parse(url)
		if err != nil || !t.Client.MayRequestPart(asked, u) || t.Client.IsThreat(u) {
			page.Withheld++
		} else if len(page.Sockets) < maxSockets {
			page.Sockets = append(page.Sockets, t.Client.WithoutTokens(u).String())
		}
	}
	return page, nil
}

func isPage(v *record.Visit) bool {
	return v.Failure == nil && v.Status == http.StatusOK && v.Page.Kind == "" && fetch.IsHTML(v.ContentType)
}

func (page *PageLoad) addRequest(
	t Tools, kind string, u normalize.URL, request browser.Request, refusal *record.Failure,
) {
	p := part{Kind: kind, Status: request.Status, HTML: fetch.IsHTML(request.MediaType)}
	switch {
	case request.Status >= http.StatusBadRequest:
	case request.Canceled && refusal != nil:
		page.addFailed(t, p, u, refusal)
		return
	case request.Canceled && request.Status == 0: // by the page, or as one request too many
		return
	case request.Error != "" && !request.Canceled:
		p.Failure = strings.TrimPrefix(request.Error, "net::")
	case !request.Ended && (request.Status == 0 || kind != fetch.PartAPI):
		p.Failure = "no answer"
	}
	page.add(t, p, u)
}

// addFailed takes in a part that pure's own client or guard did not get.
func (page *PageLoad) addFailed(t Tools, p part, u normalize.URL, f *record.Failure) {
	switch {
	case f.Kind == record.KindAddress: // as after a DNS filter's answer; the baseline shows whether it is always so
		page.Withheld++
	case fetch.SafetyReason(f) != "", fetch.OwnPathFailed(f), f.Kind == record.KindRateLimited,
		f.Phase == record.PhaseRedirect:
		page.Withheld++
		return
	}
	p.Failure = f.String()
	page.add(t, p, u)
}

func (page *PageLoad) add(t Tools, p part, u normalize.URL) {
	u = t.Client.WithoutTokens(u.WithoutQuery())
	p.Host, p.Path = u.Host, fetch.Digest([]byte(u.Path))
	if p.Status >= http.StatusBadRequest {
		p.Failure = fmt.Sprint("status ", p.Status)
	}
	if p.Failure != "" || p.HTML {
		p.URL, p.Meant = u.String(), t.MeantToFail != nil && t.MeantToFail(u.Host)
	} else {
		p.Status = 0
	}
	if len(page.Parts) < maxParts && !slices.Contains(page.Parts, p) {
		page.Parts = append(page.Parts, p)
	}
}

// requestNamedParts stands in for a browser.
func requestNamedParts(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (*PageLoad, error) {
	page := &PageLoad{HTMLOnly: true}
	asked, _ := normalize.Parse(r.URL)
	base, _ := normalize.Parse(v.FinalURL)
	named := fetch.NamedParts(base, t.Body)
	named = named[:min(len(named), maxNamedParts)]
	results := make([]*fetch.Result, len(named))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i, n := range named {
		if t.Client.MayRequestPart(asked, n.URL) {
			group.Go(func() (err error) {
				results[i], err = t.Client.Visit(ctx, fetch.Request{URL: n.URL.String(), Depth: fetch.DepthFetch})
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, res := range results {
		switch p := (part{Kind: named[i].Kind}); {
		case res == nil:
			page.Withheld++
		case res.Failure != nil:
			page.addFailed(t, p, named[i].URL, res.Failure)
		default:
			p.Status, p.HTML = res.Status, fetch.IsHTML(res.ContentType)
			page.add(t, p, named[i].URL)
		}
	}
	return page, nil
}

func lookOf(seen *browser.Look) *look {
	if seen == nil {
		return nil
	}
	l := &look{Elements: seen.Elements, Styles: fetch.Digest([]byte(seen.Styles))}
	for word := range strings.FieldsSeq(strings.ToLower(seen.Text)) {
		if !strings.ContainsFunc(word, unicode.IsDigit) { // times, counts and nonces
			l.Letters += len(word)
			l.Words = append(l.Words, crc32.ChecksumIEEE([]byte(word)))
		}
	}
	slices.Sort(l.Words)
	l.Words = slices.Compact(l.Words)
	l.Words = slices.Clone(l.Words[:min(len(l.Words), maxWords)])
	return l
}

// otherWords reports whether more than a quarter of the words of two looks are in only one of them.
func (l *look) otherWords(other *look) bool {
	all := slices.Concat(l.Words, other.Words)
	slices.Sort(all)
	all = slices.Compact(all)
	all = all[:min(len(all), maxWords)]
	unshared := 0
	for _, word := range all {
		if !slices.Contains(l.Words, word) || !slices.Contains(other.Words, word) {
			unshared++
		}
	}
	return 4*unshared > len(all)
}
