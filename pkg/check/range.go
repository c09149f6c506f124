package check

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const (
	rangeBroken = "range-broken"

	rangeStart, rangeLength = 500, 500
	// minRanged is the size from which clients are likely to resume or seek in a file.
	minRanged = 64 << 10
)

var ranges = Check{
	ID: rangeBroken, Severity: result.SeverityFail,
	Wording: Wording{
		"Range requests fail through the firewall for %s.",
		"let the firewall pass Range headers and partial responses, which updates, video and resumed downloads need",
	},
	Applies: func(t Tools, r *record.Record, v *record.Visit) bool {
		if v.Content == nil || v.Failure != nil || v.Page.Kind != "" || !t.Deep {
			return false
		}
		if t.Firewall {
			before, _ := Observation[partial](r.Baseline(), rangeBroken)
			return before.Status == http.StatusPartialContent && v.FinalURL == r.PVI.FinalURL
		}
		file := v.Size >= minRanged && !fetch.IsHTML(v.ContentType)
		return v.Content.Ranges && file || t.Thorough && (file || v.Content.Ranges && v.Size >= rangeStart+rangeLength)
	},
	Observe: observeRange,
	Judge:   judgeRange,
}

// partial is the answer to a request for a range.
type partial struct {
	Status  int    `json:"status,omitzero"`
	Digest  string `json:"digest,omitzero"`
	Failure string `json:"failure,omitzero"`
}

// observeRange asks twice if the firewall's answer is not the baseline's, as a CDN may ignore a range
// while it fills its cache.
func observeRange(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (any, error) {
	before, _ := Observation[partial](r.Baseline(), rangeBroken)
	seen, err := requestRange(ctx, t, r, v.FinalURL)
	if err == nil && t.Firewall && seen != before {
		return requestRange(ctx, t, r, v.FinalURL)
	}
	return seen, err
}

func requestRange(ctx context.Context, t Tools, r *record.Record, url string) (seen partial, err error) {
	res, err := t.Client.Do(ctx, requestFor(r, url), fetch.Call{
		Header: http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", rangeStart, rangeStart+rangeLength-1)}},
		Read: func(response *http.Response) error {
			data, err := io.ReadAll(io.LimitReader(response.Body, rangeLength+1))
			seen.Digest = fetch.Digest(data)
			return err
		},
	})
	if err != nil {
		return seen, err
	}
	seen.Status, seen.Failure = res.Status, failureOf(&res.Visit)
	return seen, nil
}

func judgeRange(p record.Pair) []record.Finding {
	before, _ := Observation[partial](p.Baseline, rangeBroken)
	now, _ := Observation[partial](&p.Firewall.Visit, rangeBroken)
	var cause, got string
	switch {
	case before.Failure != "", now.Status == 0 && now.Failure == "", now.Status == http.StatusTooManyRequests:
		return nil
	case now.Failure != "":
		cause, got = "refused", now.Failure
	case now.Status == http.StatusOK:
		cause, got = "ignored", "200 and the whole body"
	case now.Status != http.StatusPartialContent:
		cause, got = "refused", fmt.Sprint(now.Status)
	case now.Digest != before.Digest && p.Baseline.Content.Digest == p.Firewall.Content.Digest:
		cause, got = "wrong-bytes", "206 with other bytes"
	default:
		return nil
	}
	return []record.Finding{{Cause: cause, Evidence: "a request for a range gets " + got + "; directly, it gets its 206"}}
}
