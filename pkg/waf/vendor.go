package waf

import (
	"bytes"
	"embed"
	"errors"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"pure.example/pure/pkg/record"
)

// Sign is what a proxy's error says, in words that are the same for every vendor.
type Sign string

// The signs.
const (
	SignDenied              Sign = "denied"
	SignDNSFailed           Sign = "dns-failed"
	SignTLSFailed           Sign = "tls-failed"
	SignCertificateRejected Sign = "certificate-rejected"
	SignCertificateExpired  Sign = "certificate-expired"
	SignCertificateName     Sign = "certificate-name"
	SignSiteHungUp          Sign = "site-hung-up"          // in the handshake, with no alert
	SignConnectOrTLSFailed  Sign = "connect-or-tls-failed" // the vendor has one page for both
)

//go:embed vendors/*.yaml
var vendorFiles embed.FS

// vendor is the content of vendors/NAME.yaml: how one firewall or proxy shows itself.
type vendor struct {
	Signatures  []signature           `yaml:"signatures"`
	ErrorHeader string                `yaml:"error_header"` // names the error on each page that it writes
	Detail      string                `yaml:"detail"`       // a regular expression for the reason in such a page
	Via         string                `yaml:"via"`          // in its Via entry; only for one with an ErrorHeader
	Signs       map[Sign]list[string] `yaml:"signs"`        // patterns for the error's name or its detail
	Sinkholes   []netip.Addr          `yaml:"sinkholes"`    // what its DNS filter answers for a blocked name

	name   string
	detail *regexp.Regexp
}

// vendors parses the files at first use, so that commands which visit nothing start quickly.
// A mistake in an embedded file is a bug, so it panics.
var vendors = sync.OnceValue(func() (all []vendor) {
	files, _ := vendorFiles.ReadDir("vendors")
	for _, file := range files {
		data, _ := vendorFiles.ReadFile("vendors/" + file.Name())
		v := vendor{name: strings.TrimSuffix(file.Name(), ".yaml")}
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		err := decoder.Decode(&v)
		for i := range v.Signatures {
			err = errors.Join(err, v.Signatures[i].prepare())
		}
		if err != nil {
			panic(file.Name() + ": " + err.Error())
		}
		v.detail = regexp.MustCompile(v.Detail)
		all = append(all, v)
	}
	return all
})

// ProxyError returns the name that a proxy gives its own error page in a header, or "".
func ProxyError(h http.Header) string {
	for _, v := range vendors() {
		name, _, _ := strings.Cut(h.Get(v.ErrorHeader), " ")
		if len(name) > 64 || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			return "ERR_CUSTOM" // free text could name the user
		} else if name != "" {
			return name
		}
	}
	return ""
}

// ProxyDetail returns the reason that a proxy's own page gives, or "". A vendor with no error header
// is recognised by the page's signature.
func ProxyDetail(page record.Page, h http.Header, body []byte) string {
	for _, v := range vendors() {
		if h.Get(v.ErrorHeader) != "" || v.ErrorHeader == "" && v.name == page.Name {
			return string(v.detail.Find(body))
		}
	}
	return ""
}

// ErrorHeader returns the name of the header that the visit's ProxyError came in, for a message.
func ErrorHeader(visit *record.Visit) string {
	for _, v := range vendors() {
		if v.name == visit.Page.Name && v.ErrorHeader != "" {
			return v.ErrorHeader
		}
	}
	return "the proxy's error"
}

// Shows reports whether the proxy's error in a visit has this sign.
func Shows(visit *record.Visit, sign Sign) bool {
	return slices.ContainsFunc(vendors(), func(v vendor) bool {
		return fitsAny(v.Signs[sign], visit.ProxyError) || fitsAny(v.Signs[sign], visit.ProxyDetail)
	})
}

// FromSite reports whether the answer cannot be the firewall's own: it came under the site's
// certificate, or unmarked through a proxy that marks every page that it writes.
func FromSite(v *record.Visit) bool {
	t := v.LastHop().TLS
	return v.Failure == nil && (t != nil && t.Decrypt == record.ModeBypass || v.ProxyError == "" && viaKnownProxy(v))
}

// SameServer reports whether an answer names the server that the baseline met. A firewall's own page would not.
func SameServer(base, v *record.Visit) bool {
	return base != nil && v.Server != "" && v.Server == base.Server && v.LastHop().Host == base.LastHop().Host &&
		!v.ProxyAnswered()
}

// IsPortal reports whether a page asks the user to sign in to the network.
func IsPortal(p record.Page) bool {
	return p.Kind == record.PageFilterBlock && strings.HasSuffix(p.Name, "-portal")
}

// ViaAdded reports whether the Via header names a proxy that the baseline did not meet.
func ViaAdded(p record.Pair) bool {
	entries := func(via string) int { return strings.Count(via, ",") + min(len(via), 1) }
	if !p.Baseline.Answered() {
		return viaKnownProxy(&p.Firewall.Visit)
	}
	return entries(p.Firewall.Via) > entries(p.Baseline.Via)
}

func viaKnownProxy(visit *record.Visit) bool {
	via := visit.LastVia()
	return via != "" &&
		slices.ContainsFunc(vendors(), func(v vendor) bool { return v.Via != "" && strings.Contains(via, v.Via) })
}
