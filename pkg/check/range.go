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
	wrongBytes  = "wrong-bytes"

	// RangeStart is the offset of the bytes that are asked for.
	RangeStart = 500
	// RangeLength is their number.
	RangeLength = 500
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
			before, _ := Observation[Partial](r.Baseline(), rangeBroken)
			return before.Status == http.StatusPartialContent && v.FinalURL == r.PVI.FinalURL
		}
		file := v.Size >= minRanged && !fetch.IsHTML(v.ContentType)
		return v.Content.Ranges && file || t.Thorough && (file || v.Content.Ranges && v.Size >= RangeStart+RangeLength)
	},
	Observe: observeRange,
	Judge:   judgeRange,
}

// Partial is the answer to a request for a range.
type Partial struct {
	Status  int    `json:"status,omitzero"`
	Digest  string `json:"digest,omitzero"`
	Failure string `json:"failure,omitzero"`
}

// observeRange asks twice if the firewall's answer is not the baseline's, as a CDN may ignore a range
// while it fills its cache.
func observeRange(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (any, error) {
	before, _ := Observation[Partial](r.Baseline(), rangeBroken)
	seen, err := requestRange(ctx, t, r, v.FinalURL)
	if err == nil && t.Firewall && seen != before {
		return requestRange(ctx, t, r, v.FinalURL)
	}
	return seen, err
}

// Call returns the request for a range, which fills p.
func (p *Partial) Call() fetch.Call {
	return fetch.Call{
		Header: http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", RangeStart, RangeStart+RangeLength-1)}},
		Read: func(response *http.Response) error {
			data, err := io.ReadAll(io.LimitReader(response.Body, RangeLength+1))
			p.Status, p.Digest = response.StatusCode, fetch.Digest(data)
			return err
		},
	}
}

// Fault returns what is wrong with the answer, or nothing. digest is that of the right bytes.
func (p *Partial) Fault(digest string) (cause, evidence string) {
	const gets = "a request for a range gets "
	switch {
	case p.Failure != "":
		return "refused", gets + p.Failure
	case p.Status == http.StatusOK:
		return "ignored", gets + "200 and the whole body"
	case p.Status != http.StatusPartialContent:
		return "refused", fmt.Sprint(gets, p.Status)
	case p.Digest != digest:
		return wrongBytes, gets + "206 with other bytes"
	}
	return "", ""
}

func requestRange(ctx context.Context, t Tools, r *record.Record, url string) (seen Partial, err error) {
	res, err := t.Client.Do(ctx, requestFor(r, url), seen.Call())
	if err != nil {
		return seen, err
	}
	seen.Status, seen.Failure = res.Status, failureOf(&res.Visit)
	return seen, nil
}

func judgeRange(p record.Pair) []record.Finding {
	before, _ := Observation[Partial](p.Baseline, rangeBroken)
	now, _ := Observation[Partial](&p.Firewall.Visit, rangeBroken)
	if before.Failure != "" || now.Status == 0 && now.Failure == "" || now.Status == http.StatusTooManyRequests {
		return nil
	}
	cause, evidence := now.Fault(before.Digest)
	// A file that has changed has other bytes in the range too.
	if cause == "" || cause == wrongBytes && p.Baseline.Content.Digest != p.Firewall.Content.Digest {
		return nil
	}
	return []record.Finding{{Cause: cause, Evidence: evidence + "; directly, it gets its 206"}}
}
