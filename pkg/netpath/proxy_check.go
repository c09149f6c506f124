package netpath

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
