package check

import (
	"context"
	"fmt"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// The causes of body-changed. Scripts match on these words.
const (
	bodyEmptied  = "emptied"
	bodyCut      = "cut"
	bodyZeroed   = "zeroed"
	bodyReplaced = "replaced"
)

// stableRounds is how often a body must come the same again. A site that picks one of a few bodies at
// random passes that by chance once in hundreds of times.
const stableRounds = 3

const bodyTitle = "The body is altered on the way for %s."

var body = Check{
	ID: "body-changed", Severity: result.SeverityFail, Outcome: record.OutcomeChanged, TakesOver: true,
	Wording: Wording{bodyTitle, "look in the firewall's log for the virus scan, file filter or rewrite rule " +
		"that matched, and exempt the URL from it"},
	ByCause: map[string]Wording{bodyCut: {bodyTitle, "look for a size limit in the firewall's virus scan or " +
		"file filter: raise it, or let larger files pass unscanned"}},
	Applies: func(_ Tools, r *record.Record, v *record.Visit) bool {
		base := r.Baseline()
		return base != nil && base.Content != nil && base.Failure == nil && base.Page.Kind == "" &&
			v.Content != nil && !v.ProxyAnswered() && v.FinalURL == base.FinalURL
	},
	Judge:   judgeBody,
	Confirm: bodyStillChanged,
}

func judgeBody(p record.Pair) []record.Finding {
	base, v := p.Baseline, &p.Firewall.Visit
	before, now := base.Content, v.Content
	found := func(cause, format string, args ...any) []record.Finding {
		return []record.Finding{{Cause: cause, Evidence: fmt.Sprintf(format, args...)}}
	}
	switch {
	case now == nil:
		return nil
	case v.Failure != nil && v.Failure.Kind == record.KindTimeout:
		return nil
	case v.Failure != nil:
		return found(bodyCut, "under a 200, the body breaks off after %d bytes (%s); directly, %d arrive",
			v.Size, v.Failure.Kind, base.Size)
	case v.Size == 0 && base.Size > 0:
		return found(bodyEmptied, "under a 200, the body is empty; directly, it has %d bytes", wholeSize(base))
	case now.Zeros && !before.Zeros:
		return found(bodyZeroed, "under a 200, all %d bytes are zero, and directly they are not", v.Size)
	case before.Version != "" && now.Version != "" && before.Version != now.Version:
		return nil
	case isCut(base, v):
		return found(bodyCut, "under a 200, the body ends after %d bytes; directly, it has %d", wholeSize(v), wholeSize(base))
	// Pages hold nonces and adverts, so their other changes are judged by the title.
	case now.Digest == before.Digest, fetch.IsHTML(base.ContentType), fetch.IsHTML(v.ContentType):
		return nil
	case sameVersion(base, v), !isData(base.ContentType), resized(base, v), base.Size > 1<<10 && now.Start != before.Start:
		return found(bodyReplaced, "under a 200, %d other bytes come in place of the site's %d", v.Size, base.Size)
	}
	return nil
}

func wholeSize(v *record.Visit) int64 { return max(v.Size, v.Content.Length) }

func resized(a, b *record.Visit) bool { return 4*min(a.Size, b.Size) < 3*max(a.Size, b.Size) }

func sameVersion(a, b *record.Visit) bool {
	return a.Content.Version != "" && a.Content.Version == b.Content.Version
}

// isCut reports whether v has only the first part of the baseline's body.
func isCut(base, v *record.Visit) bool {
	before, now := base.Content, v.Content
	switch {
	case now.Closed, v.Truncated && now.Length == 0, wholeSize(v) >= wholeSize(base), v.ContentType != base.ContentType:
		return false
	case before.Closed: // under another title it is another page
		return 10*v.Size < 9*base.Size && (v.Title == base.Title || now.Start != "" && now.Start == before.Start)
	}
	return !fetch.IsHTML(base.ContentType) && now.Start != "" && now.Start == before.Start &&
		(sameVersion(base, v) || base.Size >= largeDownload || resized(base, v))
}

// isData reports whether answers of this type often differ by client, as by its address.
func isData(mediaType string) bool {
	return mediaType == "" || mediaType == "text/plain" || strings.HasPrefix(mediaType, "image/") ||
		strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

// isFile reports whether answers of this type are seldom made anew for each request.
func isFile(mediaType string) bool {
	return !isData(mediaType) && !strings.HasPrefix(mediaType, "text/") && !strings.HasSuffix(mediaType, "script")
}

// bodyStillChanged tells the firewall's work from a body that the site varies, or has replaced since the baseline.
func bodyStillChanged(ctx context.Context, t Tools, r *record.Record, p record.Pair) bool {
	base, v := p.Baseline, &p.Firewall.Visit
	cause := judgeBody(p)[0].Cause
	// No site means to send these, so they need not come byte for byte the same.
	damaged := v.Failure != nil || cause == bodyZeroed || cause == bodyCut && base.Content.Closed
	if damaged {
		return onSecondVisit(judgeBody)(ctx, t, r, p)
	}
	if cause == bodyReplaced && t.Control == nil && !sameVersion(base, v) && !(recent(p) && isFile(base.ContentType)) {
		return false
	}
	for range stableRounds {
		if t.Control != nil {
			direct := revisit(ctx, t, t.Control.WithShortTimeout(), r)
			// The baseline's path may be closed, which shows nothing.
			if direct == nil || direct.Failure != nil || direct.Content == nil {
				t.Control = nil
				return bodyStillChanged(ctx, t, r, p)
			}
			if direct.Content.Digest != base.Content.Digest && (cause == bodyReplaced || resized(base, direct)) {
				return false
			}
		}
		again := revisit(ctx, t, t.Client, r)
		if again == nil || again.Content == nil || again.Content.Digest != v.Content.Digest {
			return false
		}
		if base.Size >= largeDownload { // it is not made anew for each request, and costs the site more
			break
		}
	}
	return true
}
