package netpath

import (
	"context"
	"net/url"
	"strings"
)

// EngineProxyURL returns the proxy's URL for an engine's environment, or nothing without a proxy.
// An engine sends the URL's password unasked, so the URL has one only if the proxy has offered
// Basic. To learn that, it tunnels to hostports, which the engine will visit, until one is
// challenged, and then to a name that leads to no host. A refused login is an error.
func (p *Path) EngineProxyURL(ctx context.Context, hostports ...string) (string, error) {
	x := p.proxy
	if x == nil {
		return "", nil
	}
	for _, hostport := range hostports {
		if x.user == "" || x.scheme.Load() != nil {
			break
		}
		conn, err := p.Dial(ctx, hostport)
		if RunError(err) != nil {
			return "", err
		} else if err == nil {
			_ = conn.Close()
		}
	}
	if x.user != "" && x.scheme.Load() == nil {
		if _, err := p.checkLogin(ctx); err != nil {
			return "", err
		}
	}
	if rejected := x.rejected.Load(); rejected != nil {
		return "", *rejected
	}
	if scheme := x.scheme.Load(); scheme != nil && *scheme == schemeBasic {
		return strings.Replace(x.url, "//", "//"+url.UserPassword(x.user, x.password).String()+"@", 1), nil
	}
	return x.url, nil
}

// NeedsRelay reports whether the path is more than an engine can follow: one proxy, with Basic at most.
// It knows the scheme only after a request has been challenged.
func (p *Path) NeedsRelay() bool {
	if p.proxy == nil {
		return p.router != nil
	}
	scheme := p.proxy.scheme.Load()
	return scheme != nil && *scheme != schemeBasic
}
