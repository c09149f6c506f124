package netpath

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// CheckProxy asks the path's proxy for a name that leads to no host, and signs in if it demands
// that. It returns how the login went, what was left unproven, and an error if no run could use the proxy.
func (p *Path) CheckProxy(ctx context.Context) (login, doubt string, err error) {
	p, err = p.For(ctx, "https", proxyCheckTarget, "/")
	if err != nil {
		return "", "", err
	} else if p.proxy == nil {
		return "", "it sends " + proxyCheckTarget + " direct, so no proxy was tested", nil
	}
	doubt, err = p.checkLogin(ctx)
	offered, scheme := p.proxy.offered.Load(), p.proxy.scheme.Load()
	if offered == nil || scheme == nil {
		return "", doubt, err
	}
	login = "offers " + strings.Join(*offered, ", ")
	switch {
	case err != nil:
		return login, "", fmt.Errorf("%w; it %s, and %s was tried", err, login, *scheme)
	case doubt == "":
		login += "; signed in with " + *scheme
	}
	return login, doubt, nil
}

func (p *Path) checkLogin(ctx context.Context) (doubt string, err error) {
	var t Trace
	conn, err := p.tunnel(ctx, proxyCheckTarget, &t)
	failure, answered := errors.AsType[*Error](err)
	switch {
	case err == nil:
		_ = conn.Close()
	case !answered:
		return "", err
	case t.ProxyStatus == 0:
		return "it takes a connection, but did not answer a request: " + failure.Kind, nil
	}
	switch {
	case p.proxy.user != "" && !t.Authorized:
		return "it asked for no credentials, so the password is untested", nil
	case t.Authorized && t.ProxyStatus != 0 && t.ProxyStatus < http.StatusInternalServerError:
		return fmt.Sprintf("it answered the credentials with %d, which may refuse them or the host", t.ProxyStatus), nil
	}
	return "", nil
}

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
		if _, ofHost := errors.AsType[*Error](err); err != nil && !ofHost {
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
