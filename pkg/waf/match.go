package waf

import (
	"bytes"
	"net/http"
	"path"
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// Response is what a signature can look at.
type Response struct {
	Asked    normalize.URL // where the visit began
	Status   int
	Header   http.Header
	Location string // a redirect's target, as an absolute URL
	Title    string
	Body     []byte
	Cut      bool // Body is only the start
}

// Denies reports whether a status is one with which filters refuse a request.
func Denies(status int) bool {
	return status == http.StatusForbidden || status == http.StatusUnavailableForLegalReasons
}

// Redirects reports whether a client goes on from a response to its Location.
func Redirects(status int, h http.Header) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
		http.StatusPermanentRedirect:
		return h.Get("Location") != ""
	}
	return false
}

const largePage = 8 << 10

// subject is a response, with what is worked out once for all signatures.
type subject struct {
	*Response
	title, location string
	shape           shape
}

// Match returns the first signature that r fits, or the zero Page for an ordinary answer.
func (t *Table) Match(r *Response) record.Page {
	s := &subject{Response: r, title: strings.ToLower(r.Title), location: strings.ToLower(r.Location)}
	for i := range t.rows {
		row := &t.rows[i]
		switch {
		case !row.fits(s):
		case row.Kind == kindOK:
			return record.Page{}
		case row.Kind == record.PageLogin && r.Status < http.StatusBadRequest && t.loginIsHarmless(s):
		default:
			return record.Page{Kind: row.Kind, Name: row.Name}
		}
	}
	return record.Page{}
}

var loginWords = strings.Fields("login log-in logon signin sign-in sign_in entrar wp-login servicelogin")

// loginIsHarmless reports whether a sign of a login is harmless: the hop is a silent one that leads back
// to the content, or the login page is what was asked for.
func (t *Table) loginIsHarmless(s *subject) bool {
	if strings.Contains(s.location, "prompt=none") {
		return true
	}
	for segment := range strings.SplitSeq(strings.ToLower(s.Asked.Path), "/") {
		if slices.Contains(loginWords, strings.TrimSuffix(segment, path.Ext(segment))) {
			return true
		}
	}
	asked := strings.ToLower(s.Asked.String())
	return slices.ContainsFunc(t.rows, func(row signature) bool {
		return row.Kind == record.PageLogin && fitsAny(row.Location, asked)
	})
}

// fits tries the cheap conditions first.
func (row *signature) fits(s *subject) bool {
	switch {
	case len(row.Status) > 0 && !slices.Contains(row.Status, s.Status),
		len(row.Location) > 0 && (s.location == "" || !fitsAny(row.Location, s.location)),
		len(row.Title) > 0 && !fitsAny(row.Title, s.title),
		row.MaxSize > 0 && len(s.Body) > row.MaxSize,
		// A long page whose text comes late would pass for a thin one.
		row.MaxText > 0 && s.Cut && s.Status < http.StatusBadRequest,
		// Nobody sees the body of a redirect.
		row.MaxText > 0 && s.location != "" && len(row.Location) == 0:
		return false
	}
	for _, h := range row.headers {
		wanted := func(value string) bool { return fitsAny(h.patterns, strings.ToLower(value)) }
		if !slices.ContainsFunc(s.Header[h.name], wanted) {
			return false
		}
	}
	// One look at a large page's text rules out most signatures, which is cheaper than their searches.
	if len(s.Body) > largePage && s.hasTooMuchText(row) {
		return false
	}
	for _, text := range row.Body {
		if !s.bodyContains(text) {
			return false
		}
	}
	if len(row.Any) > 0 && !slices.ContainsFunc(row.Any, s.bodyContains) ||
		row.Password && !s.bodyContains("assword") && !s.bodyContains("ASSWORD") {
		return false
	}
	return !s.hasTooMuchText(row) && (!row.Password || s.shape.read(s.Body, len(s.Body)).passwords == 1)
}

func (s *subject) hasTooMuchText(row *signature) bool {
	return row.MaxText > 0 && len(s.Body) > row.MaxText && s.shape.read(s.Body, row.MaxText).text > row.MaxText
}

func (s *subject) bodyContains(text string) bool { return bytes.Contains(s.Body, []byte(text)) }

func fitsAny(patterns []string, text string) bool {
	for _, pattern := range patterns {
		if fits(pattern, text) {
			return true
		}
	}
	return false
}

// fits reports whether all of text fits pattern, in which * stands for any run of characters.
func fits(pattern, text string) bool {
	part, pattern, more := strings.Cut(pattern, "*")
	if !more {
		return text == part
	}
	text, ok := strings.CutPrefix(text, part)
	for ok {
		part, pattern, more = strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
