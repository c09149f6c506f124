package netpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/Azure/go-ntlmssp"
	"github.com/jcmturner/gokrb5/v8/client"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/secret"
)

const (
	schemeNegotiate = "Negotiate"
	schemeNTLM      = "NTLM"
	schemeBasic     = "Basic"
)

// credentials are one account's. All proxies of a path share them, and so a refusal by one stops all.
type credentials struct {
	user, password, keytab string
	schemes                []string // those that may be used, the best first
	kerberos               func() (*client.Client, error)

	turn     chan struct{} // held by the one request that tries them
	rejected atomic.Pointer[error]
}

func newCredentials(o Options) (c *credentials, err error) {
	c = &credentials{user: o.ProxyUser, keytab: o.ProxyKeytab, turn: make(chan struct{}, 1)}
	c.kerberos = sync.OnceValues(c.kerberosLogin)
	c.schemes = slices.DeleteFunc([]string{schemeNegotiate, schemeNTLM, schemeBasic}, func(scheme string) bool {
		return o.ProxyAuth != "" && !strings.EqualFold(o.ProxyAuth, scheme)
	})
	hasPassword := o.ProxyPasswordEnv != "" || o.ProxyPasswordFile != ""
	switch {
	case len(c.schemes) == 0:
		return nil, fault.Errorf("proxy_auth is %q", o.ProxyAuth).
			WithHint("Write negotiate, ntlm or basic, or leave it out")
	case c.user == "" && hasPassword:
		return nil, fault.Errorf("a proxy password is set without a user").WithHint("Set proxy_user")
	case c.user == "" && c.keytab != "":
		return nil, fault.Errorf("a proxy keytab is set without a user").WithHint("Set proxy_user")
	case hasPassword || c.user != "" && c.keytab == "":
		c.password, err = secret.Read("proxy_password", o.ProxyPasswordEnv, o.ProxyPasswordFile)
	}
	return c, err
}

// A handshake is one connection's login.
type handshake struct {
	// next returns the token that answers the proxy's, which is nil at first.
	next  func(challenge []byte) ([]byte, error)
	close func()
}

var errNoPassword = errors.New("no password is set")

// begin starts a login to the proxy at host.
func (c *credentials) begin(scheme, host string) (handshake, error) {
	h := handshake{close: func() {}}
	var err error
	switch {
	case scheme != schemeBasic && c.user == "" && platform.HasSingleSignOn:
		h.next, h.close, err = platform.SingleSignOn(scheme, "HTTP/"+host)
	case scheme == schemeNegotiate:
		h.next = func([]byte) ([]byte, error) { return c.kerberosToken(host) }
	case c.password == "":
		err = errNoPassword
	case scheme == schemeNTLM:
		h.next = c.ntlmToken
	default:
		h.next = func([]byte) ([]byte, error) { return []byte(c.user + ":" + c.password), nil }
	}
	return h, err
}

func (c *credentials) ntlmToken(challenge []byte) ([]byte, error) {
	if challenge == nil {
		return ntlmssp.NewNegotiateMessage("", "")
	}
	return ntlmssp.NewAuthenticateMessage(challenge, c.user, c.password, nil)
}

// chooseScheme returns the best offered scheme for which a first token can be made.
func (x *proxy) chooseScheme(offered []string) (string, error) {
	var reasons []string
	for _, scheme := range x.schemes {
		if !slices.Contains(offered, scheme) {
			continue
		}
		h, err := x.begin(scheme, x.host)
		if err == nil {
			_, err = h.next(nil)
			h.close()
		}
		switch {
		case err == nil:
			return scheme, nil
		case errors.Is(err, errKDCRefused): // another scheme would be a second failed login
			return "", fault.Errorf("the proxy %s asks for credentials (%w), and %w", x.url, ErrProxyAuth, err).
				WithHint("Check proxy_user and its password or keytab")
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", scheme, err))
	}
	if len(reasons) > 0 {
		return "", fault.Errorf("the proxy %s asks for credentials (%w); %s", x.url, ErrProxyAuth,
			strings.Join(reasons, "; ")).
			WithHint("Set proxy_user, and proxy_password_env or proxy_password_file, in the config; " +
				"for Negotiate, a ticket from kinit or proxy_keytab will do")
	}
	offer := "no scheme that pure knows"
	if len(offered) > 0 {
		offer = "only " + strings.Join(offered, " and ")
	}
	return "", fault.Errorf("the proxy %s asks for credentials (%w) and offers %s, so no password was sent", x.url,
		ErrProxyAuth, offer).
		WithHint("Allow %s, or exempt this machine from authentication", strings.Join(x.schemes, " or "))
}
