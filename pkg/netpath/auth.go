package netpath

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// ErrProxyAuth is wrapped by the error of every dial after a 407 that cannot be answered.
var ErrProxyAuth = errors.New("407 Proxy Authentication Required")

// proxyCheckTarget is what a proxy is asked for where only its own answer matters. The name is
// reserved, so it leads to no host.
const proxyCheckTarget = "proxy-check.invalid:443"

// maxLoginSteps is how many requests one connection's login may take. Negotiate with NTLM inside takes three.
const maxLoginSteps = 4

// auth is what a path has learnt of one proxy's authentication.
type auth struct {
	*credentials
	offered  atomic.Pointer[[]string] // the schemes of its last 407
	scheme   atomic.Pointer[string]   // the one that was chosen
	optional atomic.Bool              // the last request without credentials got no 407
	accepted atomic.Bool              // every request carries the credentials
}

// Attempt is how one request goes to the proxy.
type Attempt struct {
	Authorization  string // the value of Proxy-Authorization, if there is one
	SameConnection bool   // it answers a challenge, and is valid only on the connection that brought it
	Binds          bool   // the login is the connection's, which cannot take another
}

// Send makes one request to the proxy. It returns the status and the header of the reply, or 0 if there was none.
type Send func(Attempt) (status int, header http.Header, err error)

// Authorize runs send without credentials and, if the proxy answers with a scheme that we can use, again
// with them, starting on a new connection. Once they are accepted, every request carries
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
	unsettled := func() bool { return x.user != "" && !x.accepted.Load() && !x.optional.Load() }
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
		signs := challenged || x.accepted.Load()
		status, header, err := x.request(signs, send)
		if verbose.On() {
			verbose.Log("proxy request", "proxy", x.url, "credentials", signs, "status", status)
		}
		if status != 0 {
			p.link.noteSuccess("")
		}
		if !signs {
			x.optional.Store(status != http.StatusProxyAuthRequired)
		} else if status/100 == 2 { // a denial or a redirect may be how a proxy refuses a password
			x.accepted.Store(true)
		}
		if status != http.StatusProxyAuthRequired {
			return err
		}
		if err := x.challenge(header, signs); err != nil {
			return err
		}
	}
}

// request sends one request, with as many steps as its login takes. A 407 that it returns is final.
func (x *proxy) request(signs bool, send Send) (status int, header http.Header, err error) {
	if !signs {
		return send(Attempt{})
	}
	scheme := *x.scheme.Load()
	h, err := x.begin(scheme, x.host)
	if err != nil {
		return 0, nil, x.cannotSignIn(scheme, err)
	}
	defer h.close()
	var challenge []byte
	for step := range maxLoginSteps {
		var token []byte
		token, err = h.next(challenge)
		if err != nil {
			return 0, nil, x.cannotSignIn(scheme, err)
		}
		status, header, err = send(Attempt{
			Authorization:  scheme + " " + base64.StdEncoding.EncodeToString(token),
			SameConnection: step > 0, Binds: scheme != schemeBasic,
		})
		challenge = challengeToken(header, scheme)
		// A token that proves the password is sent once, whatever the proxy answers to it.
		proof := bytes.Contains(token, []byte("NTLMSSP\x00\x03")) || !bytes.Contains(token, []byte("NTLMSSP\x00"))
		if status != http.StatusProxyAuthRequired || challenge == nil || proof {
			break
		}
	}
	return status, header, err
}

func (x *proxy) cannotSignIn(scheme string, cause error) error {
	err := fault.Errorf("the proxy %s asks for credentials (%w), and %s failed: %w", x.url, ErrProxyAuth,
		scheme, cause).WithHint("Renew the ticket, or choose another scheme with proxy_auth")
	x.rejected.CompareAndSwap(nil, &err)
	return err
}

// challengeToken returns the token that a 407 holds for a scheme, or nil.
func challengeToken(header http.Header, scheme string) []byte {
	for item := range strings.SplitSeq(strings.Join(header.Values("Proxy-Authenticate"), ","), ",") {
		if words := strings.Fields(item); len(words) == 2 && strings.EqualFold(words[0], scheme) {
			token, err := base64.StdEncoding.DecodeString(words[1])
			if err == nil {
				return token
			}
		}
	}
	return nil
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
	err := fault.Errorf("the proxy %s refused the credentials (%w), so the run stopped before the account "+
		"could be locked", x.url, ErrProxyAuth).
		WithHint("Check proxy_user and its password, or choose another scheme with proxy_auth")
	if !hadCredentials {
		if x.scheme.Load() != nil {
			return nil
		}
		offered, scheme := offeredSchemes(header), ""
		x.offered.Store(&offered)
		scheme, err = x.chooseScheme(offered)
		if err == nil {
			x.scheme.Store(&scheme)
			return nil
		}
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
