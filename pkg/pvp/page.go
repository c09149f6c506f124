package pvp

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// minSizeRatio is the least ratio of two sizes of one page.
const minSizeRatio = 0.7

// otherPage says how two answers with the same status class differ in content, or nothing.
// Pages vary from one visit to the next, so a new size or a reworded title alone is no change.
func otherPage(base, v *record.Visit) string {
	if base.ContentType != v.ContentType && base.ContentType != "" &&
		fetch.IsHTML(v.ContentType) != fetch.IsHTML(base.ContentType) {
		return fmt.Sprintf("the content is %q where the baseline had %q", v.ContentType, base.ContentType)
	}
	if base.Depth != fetch.DepthFetch {
		return ""
	}
	resized := resized(base, v)
	switch {
	case base.Title != v.Title && (resized || !related(base.Title, v.Title, finalHost(v))):
		return fmt.Sprintf("the title is %q where the baseline had %q", v.Title, base.Title)
	case v.Title == "" && resized && fetch.IsHTML(v.ContentType):
		return fmt.Sprintf("a page of %d bytes where the baseline had %d", v.Size, base.Size)
	}
	return ""
}

func resized(base, v *record.Visit) bool {
	return float64(min(base.Size, v.Size)) < minSizeRatio*float64(max(base.Size, v.Size))
}

// related reports whether two titles have most words in common. The host's name does not count,
// since block pages quote it.
func related(a, b, host string) bool {
	words := func(title string) []string {
		title = strings.ReplaceAll(strings.ToLower(title), host, " ")
		return strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) })
	}
	x, y := words(a), words(b)
	shared := 0
	for _, word := range x {
		if slices.Contains(y, word) {
			shared++
		}
	}
	return 2*shared >= max(len(x), len(y))
}

// maxWarning is the size of the largest page that is taken for a firewall's warning.
const maxWarning = 64 << 10

var warningWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)access (is |has been |was )?(denied|blocked)|(page|site|request|connection) ` +
		`(is |has been |was )?(blocked|denied)|verif(y|ication) failed|(could not|cannot|unable to) (be )?(verif|validat)|` +
		`certificate (error|problem)|not (valid|trusted)|administrator|firewall|gateway|proxy`)
})

// markCertificateWarning recognises the page that a firewall with no signature shows for a bad certificate.
func markCertificateWarning(base *record.Visit, res *fetch.Result) {
	if !base.BadCertificate() || res.Page.Kind != "" || res.Size > maxWarning || waf.FromSite(&res.Visit) {
		return
	}
	if text := bytes.ToLower(res.Body); bytes.Contains(text, []byte("certificate")) && warningWords().Match(text) {
		res.Page, res.Title = record.Page{Kind: record.PageProxyError, Name: "certificate-warning"}, ""
	}
}

var blockWords = sync.OnceValue(func() *regexp.Regexp {
	const refusal = `(blocked|denied|not (allowed|permitted)|restricted|prohibited)`
	const author = `(polic(y|ies)|administrator|category|organi[sz]ation|(web|content) filter|firewall|help ?desk)`
	return regexp.MustCompile(`(?is)` + refusal + `.{0,300}` + author + `|` + author + `.{0,300}` + refusal)
})

// markBlockWording recognises the block page of a firewall with no signature, even under the site's own title.
func markBlockWording(base *record.Visit, res *fetch.Result) {
	if !base.Answered() || base.Depth != fetch.DepthFetch || res.Page.Kind != "" || res.Size > maxWarning ||
		!fetch.IsHTML(res.ContentType) || !resized(base, &res.Visit) && base.Title == res.Title ||
		waf.FromSite(&res.Visit) || res.Status >= http.StatusBadRequest && waf.SameServer(base, &res.Visit) {
		return
	}
	if blockWords().Match(waf.ThinText(res.Body)) {
		res.Page, res.Title = record.Page{Kind: record.PageFilterBlock, Name: "block-wording"}, ""
	}
}
