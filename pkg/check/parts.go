package check

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/waf"
)

const partBroken = "part-broken"

// The causes of part-broken. Scripts match on these words.
const (
	pageThrows    = "page-throws"
	pageDiffers   = "page-differs"
	pageUnchanged = "page-unchanged"
	effectUnknown = "effect-unknown"
)

const partRemedy = "allow the part's host on the firewall or, if TLS fails there, exclude it from decryption"

var parts = Check{
	ID: partBroken, Severity: result.SeverityFail, Standalone: true,
	Wording: Wording{"The page loads without a part that it needs for %s.", partRemedy},
	ByCause: map[string]Wording{
		pageUnchanged: {
			"A part fails, and the page looks the same, for %s.",
			"if the block is meant, as for adverts, add an expect rule with outcome: blocked; if not, " + partRemedy,
		},
		effectUnknown: {"A part fails, with an effect that could not be seen, for %s.", partRemedy},
	},
	Applies: func(t Tools, r *record.Record, v *record.Visit) bool {
		base, observed := Observation[PageLoad](r.Baseline(), partBroken)
		return t.Page && isPage(v) && (r.PVI == nil || observed && !base.Failed)
	},
	Observe: observeParts,
	Judge:   judgeParts,
}

// PageLoadOf returns what a visit saw when it loaded its page whole. The visit may be nil.
func PageLoadOf(v *record.Visit) (PageLoad, bool) { return Observation[PageLoad](v, partBroken) }

// observeParts loads a page again if parts are broken, and keeps only the failures of both loads.
func observeParts(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (any, error) {
	if !fetch.MayHaveParts(t.Body, v.Size) {
		return PageLoad{}, nil
	}
	first, err := loadPage(ctx, t, r, v)
	if err != nil || !t.Firewall || !first.Failed && len(brokenParts(r.Baseline(), first)) == 0 {
		return first, err
	}
	second, err := loadPage(ctx, t, r, v)
	if err != nil || second.Failed {
		return first, err
	}
	brokeBefore, brokeNow := brokenParts(r.Baseline(), first), brokenParts(r.Baseline(), second)
	second.Parts = slices.DeleteFunc(second.Parts, func(p part) bool {
		return slices.Contains(brokeNow, p) &&
			!slices.ContainsFunc(brokeBefore, func(q part) bool { return q.Host == p.Host })
	})
	second.Errors = min(first.Errors, second.Errors)
	if first.Look != nil && second.Look != nil {
		second.Look.Varies = second.Look.otherWords(first.Look)
	}
	return second, nil
}

// brokenParts returns the parts that fail in now, and worked in the baseline. A part with a new path
// counts only if all of its host's parts worked then, and none does now.
func brokenParts(baseline *record.Visit, now *PageLoad) (broken []part) {
	base, observed := PageLoadOf(baseline)
	for _, p := range now.Parts {
		ofHost := func(q part) bool { return q.Host == p.Host }
		same := func(q part) bool { return ofHost(q) && q.Path == p.Path }
		var is bool
		switch before := filter(base.Parts, same); {
		case p.Meant, p.Failure == "" && !p.HTML, p.Status == http.StatusTooManyRequests:
		case !observed:
			is = p.refused()
		case len(before) > 0:
			is = !slices.ContainsFunc(before, func(q part) bool { return q.Failure != "" || p.Failure == "" && q.HTML })
		default:
			before = filter(base.Parts, ofHost)
			is = len(before) > 0 && !slices.ContainsFunc(before, part.suspect) && p.Status != http.StatusNotFound &&
				!slices.ContainsFunc(now.Parts, func(q part) bool { return ofHost(q) && !q.suspect() })
		}
		if is {
			broken = append(broken, p)
		}
	}
	return broken
}

func (p part) suspect() bool { return p.Failure != "" || p.HTML }

// refused reports whether a part's failure looks like a firewall's, where there is nothing to compare with.
func (p part) refused() bool {
	return waf.Denies(p.Status) || p.Status == 0 && !strings.HasPrefix(p.Failure, record.KindAddress) ||
		p.Status == http.StatusOK && p.Kind != fetch.PartAPI
}

func filter(parts []part, keep func(part) bool) []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !keep(p) })
}

var partNames = map[string]string{fetch.PartScript: "script", fetch.PartStyle: "style sheet", fetch.PartAPI: "API call"}

func judgeParts(p record.Pair) []record.Finding {
	now, _ := PageLoadOf(&p.Firewall.Visit)
	broken := brokenParts(p.Baseline, &now)
	if now.Failed && p.Baseline != nil {
		evidence := "a plain client gets the page and Chromium does not, so its parts are untested; directly, both do"
		return []record.Finding{{Severity: result.SeverityWarn, Cause: effectUnknown, Evidence: evidence}}
	}
	if len(broken) == 0 {
		return nil
	}
	var f record.Finding
	var named []string
	for _, b := range broken {
		if slices.Contains(f.Hosts, b.Host) {
			continue
		}
		f.Hosts = append(f.Hosts, b.Host)
		if b.Failure == "" {
			b.Failure = "an HTML page came in its place"
		}
		named = append(named, fmt.Sprintf("the %s %s fails (%s)", partNames[b.Kind], b.URL, b.Failure))
	}
	const maxNamed = 3
	if more := len(named) - maxNamed; more > 0 {
		named = append(named[:maxNamed], "so do parts on "+result.Counted(more, "more host"))
	}
	var effect string
	f.Cause, effect = effectOf(p, &now, broken)
	if f.Cause == pageUnchanged || f.Cause == effectUnknown {
		f.Severity = result.SeverityWarn
	}
	f.Evidence = strings.Join(named, ", ") + "; " + effect
	return []record.Finding{f}
}

// effectOf says what the broken parts do to the page.
func effectOf(p record.Pair, now *PageLoad, broken []part) (cause, effect string) {
	base, observed := PageLoadOf(p.Baseline)
	switch {
	case now.HTMLOnly || base.HTMLOnly:
		return effectUnknown, "without Chromium, only the scripts and styles that the HTML names were compared"
	case !observed:
		return effectUnknown, "there is no baseline to compare the page with"
	case now.Errors > base.Errors:
		return pageThrows, "the page then throws an error"
	case now.Look == nil || base.Look == nil:
		return effectUnknown, "the page did not tell what it shows"
	}
	before, after := base.Look, now.Look
	lostStyle := slices.ContainsFunc(broken, func(b part) bool { return b.Kind == fetch.PartStyle })
	switch {
	case lostStyle && before.Styles != after.Styles:
		return pageDiffers, "the page then has other styles"
	case 2*after.Letters < before.Letters, 2*after.Elements < before.Elements:
		return pageDiffers, "the page then shows less than half of its content"
	case recent(p) && !after.Varies && after.otherWords(before):
		return pageDiffers, "the page then shows other text"
	}
	return pageUnchanged, "the page looks the same"
}
