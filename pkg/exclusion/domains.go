package exclusion

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
)

// sharedCDNs holds domains whose hosts serve unrelated tenants. The Public Suffix List has more.
var sharedCDNs = strings.Fields(`akamai.net akamaiedge.net akamaihd.net akamaized.net akamaitechnologies.com
	edgekey.net edgesuite.net akadns.net amazonaws.com cloudfront.net on.aws awsglobalaccelerator.com
	azure.com azureedge.net azurefd.net azurewebsites.net cloudapp.net trafficmanager.net windows.net msecnd.net
	sharepoint.com cloudflare.net cloudflare-ech.com cloudflarestorage.com workers.dev pages.dev r2.dev
	trycloudflare.com fastly.net fastlylb.net googleapis.com googleusercontent.com appspot.com run.app web.app
	firebaseio.com firebaseapp.com githubusercontent.com github.io jsdelivr.net unpkg.com herokuapp.com netlify.app
	vercel.app b-cdn.net cdn77.org kxcdn.com llnwd.net edgecastcdn.net stackpathcdn.com cachefly.net incapdns.net
	azioncdn.net alicdn.com aliyuncs.com myqcloud.com digitaloceanspaces.com backblazeb2.com`)

func parentOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return parent
}

// isPublicSuffix reports whether the domain's subdomains have different owners.
func isPublicSuffix(domain string) bool {
	return domain == "" || normalize.Site("a."+domain) == "a."+domain
}

func isSharedCDN(domain string) bool {
	for ; domain != ""; domain = parentOf(domain) {
		if slices.Contains(sharedCDNs, domain) {
			return true
		}
	}
	return false
}

// depth is how far a wildcard reaches.
type depth struct {
	labels int // below its domain
	apex   bool
}

var (
	exact      = depth{apex: true}
	oneLabel   = depth{labels: 1}
	anyDepth   = depth{labels: maxHostName}
	withApex   = depth{labels: maxHostName, apex: true}
	fiveLabels = depth{labels: 5, apex: true}
)

func (d depth) covers(domain, host string) bool {
	if host == domain {
		return d.apex
	}
	below, ok := strings.CutSuffix(host, "."+domain)
	return ok && strings.Count(below, ".") < d.labels
}
