package netpath

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/secret"
	"pure.example/pure/pkg/verbose"
)

// ErrProxyAuth is wrapped by the error of every dial after a 407 that cannot be answered.
var ErrProxyAuth = errors.New("407 Proxy Authentication Required")

// proxyCheckTarget is what a proxy is asked for where only its own answer matters. The name is
// reserved, so it leads to no host.
const proxyCheckTarget = "proxy-check.invalid:443"

// auth is what a path has learnt of its proxy's authentication.
type auth struct {
	authorization string        // the Basic credentials, if the config has any
	turn          chan struct{} // held by the one request that tries them

	optional atomic.Bool // the last request without credentials got no 407
	offered  atomic.Bool // the proxy has offered Basic
	accepted atomic.Bool // every request carries the credentials
	rejected atomic.Pointer[error]
}

// setCredentials prepares the login for the proxy at u, if the options name a user.
func (x *proxy) setCredentials(o Options, u *url.URL) error {
	password, err := o.proxyPassword()
	x.login = &url.URL{Scheme: u.Scheme, Host: u.Host}
	if o.ProxyUser != "" {
		x.login.User = url.UserPassword(o.ProxyUser, password)
		x.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(o.ProxyUser+":"+password))
	}
	return err
}

// proxyPassword reads the password of ProxyUser. It is empty where there is no user.
func (o Options) proxyPassword() (string, error) {
	switch {
	case o.ProxyUser == "" && o.ProxyPasswordEnv == "" && o.ProxyPasswordFile == "":
		return "", nil
	case o.ProxyUser == "":
		return "", fault.Errorf("a proxy password is set without a user").
			WithHint("Set proxy_user")
	}
	return secret.Read("proxy_password", o.ProxyPasswordEnv, o.ProxyPasswordFile)
}

// Send makes one request to the proxy, with the given Proxy-Authorization value if there is one.
// It returns the status and the header of the reply, or 0 if there was none.
type Send func(authorization string) (status int, header http.Header, err error)

// Authorize runs send without credentials and, if the proxy answers by offering Basic, once more
// with them, for which send needs a new connection. Once they are accepted, every request carries
// them from the start. Until then they go one at a time, and after a refusal nothing goes at all,
// so that a wrong password locks no account.
func (p *Path) Authorize(ctx context.Context, send Send) error {
	x, held := p.proxy, false
	release := func() {
		if held {
			held = false
			<-x.turn
		}
	}
	defer release()
	unsettled := func() bool { return x.authorization != "" && !x.accepted.Load() && !x.optional.Load() }
	for challenged := false; ; challenged = true {
		if !held && (challenged || unsettled()) {
			select {
			case x.turn <- struct{}{}:
				held = true
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if x.accepted.Load() || !challenged && !unsettled() {
			release()
		}
		if rejected := x.rejected.Load(); rejected != nil {
			return *rejected
		}
		authorization := ""
		if challenged || x.accepted.Load() {
			authorization = x.authorization
		}
		status, header, err := send(authorization)
		if verbose.On() {
			verbose.Log("proxy request", "proxy", x.url, "credentials", authorization != "", "status", status)
		}
		if status != 0 {
			p.link.noteSuccess("")
		}
		if authorization == "" {
			x.optional.Store(status != http.StatusProxyAuthRequired)
		} else if status/100 == 2 { // a denial or a redirect may be how a proxy refuses a password
			x.accepted.Store(true)
		}
		if status != http.StatusProxyAuthRequired {
			return err
		}
		if err := x.challenge(header, authorization != ""); err != nil {
			return err
		}
	}
}

// Challenged takes in a 407 that a decrypting proxy sent inside the tunnel that t describes. It
// returns nil if a new tunnel, which will carry the credentials, is worth a try.
func (p *Path) Challenged(header http.Header, t *Trace) error {
	if err := p.proxy.challenge(header, t.Authorized); err != nil {
		return err
	}
	p.proxy.accepted.Store(true)
	return nil
}

// challenge returns nil for a 407 that the credentials may answer. Any other closes the path.
func (x *proxy) challenge(header http.Header, hadCredentials bool) error {
	var err error
	switch schemes := offeredSchemes(header); {
	case hadCredentials:
		err = fault.Errorf("the proxy %s refused the credentials (%w), so the run stopped before the account could "+
			"be locked", x.url, ErrProxyAuth).
			WithHint("Check proxy_user and its password")
	case !slices.Contains(schemes, "Basic"):
		offer := "no scheme that pure knows"
		if len(schemes) > 0 {
			offer = "only " + strings.Join(schemes, " and ")
		}
		err = fault.Errorf("the proxy %s asks for credentials (%w) and offers %s, so no password was sent", x.url,
			ErrProxyAuth, offer).
			WithHint("Allow Basic, which is the scheme that pure speaks, or exempt this machine from " +
				"authentication")
	case x.authorization == "":
		err = fault.Errorf("the proxy %s asks for credentials (%w)", x.url, ErrProxyAuth).
			WithHint("Set proxy_user, and proxy_password_env or proxy_password_file, in the config")
	default:
		x.offered.Store(true)
		return nil
	}
	x.rejected.CompareAndSwap(nil, &err)
	return err
}

var (
	quotedString = regexp.MustCompile(`"(\\.|[^"\\])*("|$)`)
	// knownSchemes are the only ones that a message names, as the proxy's own text could hold anything.
	knownSchemes = []string{"Negotiate", "Kerberos", "NTLM", "Digest", "Bearer", "Basic"}
)

// offeredSchemes returns the known schemes of a 407. One line may list several, between parameters.
func offeredSchemes(header http.Header) []string {
	offered := map[string]bool{}
	for _, line := range header.Values("Proxy-Authenticate") {
		for item := range strings.SplitSeq(quotedString.ReplaceAllString(line, `""`), ",") {
			words := strings.Fields(strings.ToLower(item))
			if len(words) == 1 || len(words) > 1 && !strings.HasPrefix(words[1], "=") {
				offered[words[0]] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(knownSchemes), func(s string) bool { return !offered[strings.ToLower(s)] })
}

// CheckProxy asks the path's proxy for a name that leads to no host, and signs in if it demands
// that. It returns what was left unproven, if anything, and an error if no run could use the proxy.
func (p *Path) CheckProxy(ctx context.Context) (doubt string, err error) {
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
	case p.proxy.authorization != "" && !t.Authorized:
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
		if x.authorization == "" || x.offered.Load() {
			break
		}
		conn, err := p.Dial(ctx, hostport)
		if _, ofHost := errors.AsType[*Error](err); err != nil && !ofHost {
			return "", err
		} else if err == nil {
			_ = conn.Close()
		}
	}
	if x.authorization != "" && !x.offered.Load() {
		if _, err := p.CheckProxy(ctx); err != nil {
			return "", err
		}
	}
	if rejected := x.rejected.Load(); rejected != nil {
		return "", *rejected
	}
	if x.offered.Load() {
		return x.login.String(), nil
	}
	return x.url, nil
}
