package capacity

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/probe"
)

const maxEcho = 128 << 10

// Origin is the server that takes one run's load.
type Origin struct {
	domain, token string
	run           string // makes every name new
}

// NewOrigin returns the origin of a parsed domain, for one run.
func NewOrigin(domain, token string) Origin {
	return Origin{domain, token, strings.ToLower(rand.Text()[:8])}
}

func (o Origin) host(keyType, name string) string {
	return origin.LoadHost(keyType, o.run, name, o.domain)
}
func (o Origin) pass() string   { return origin.Pass(o.token, origin.LoadScope(o.run)) }
func (o Origin) marker() string { return origin.Marker(o.token, origin.LoadScope(o.run)) }

// Arm is a path on which the server has proved to be our origin.
type Arm struct {
	Name    string // of the result's paths
	Options netpath.Options
	Path    *netpath.Path

	Decrypted bool
	Issuer    string     // of the certificate that arrived
	Address   netip.Addr // the origin's, unless only the proxy knows it
	Source    netip.Addr // ours
}

// Prove visits the origin on the arm's path with each key type, which also has the origin make those
// keys. It returns a refusal unless load may go there.
func (o Origin) Prove(ctx context.Context, a *Arm, keyTypes []string) error {
	for i, keyType := range keyTypes {
		before := a.Decrypted
		err := o.visit(ctx, a, o.host(keyType, a.Name))
		if _, failed := errors.AsType[*netpath.Error](err); failed && ctx.Err() == nil {
			err = o.visit(ctx, a, o.host(keyType, a.Name))
		}
		_, refused := errors.AsType[*fault.Refusal](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case refused || errors.Is(err, netpath.ErrProxyAuth):
			return err
		case err != nil:
			return notOurs(a, err.Error(), "Check that pure origin serves "+o.domain+
				", and that the firewall allows it and trusts its CA; pure grade tells which is wrong")
		case i > 0 && a.Decrypted != before:
			return notOurs(a, "it is decrypted with some key types and not with others, such as "+keyType,
				"Give the firewall one rule for the origin's whole domain")
		}
	}
	// Anybody may run an origin without a token, so on the internet that proves too little.
	if o.token == "" && (!a.Address.IsValid() || a.Path.Judge(a.Address) == netpath.Public) {
		where := "the origin's address is known only to the proxy, and may be public"
		if a.Address.IsValid() {
			where = "the origin is on the public address " + a.Address.String()
		}
		return &fault.Refusal{
			Gate: "origin", Figures: where + ", so it must prove that it has our token",
			Hint: "Set PURE_ORIGIN_TOKEN to the same long random value for pure origin and for this command",
		}
	}
	return nil
}

func notOurs(a *Arm, why, hint string) error {
	figures := fmt.Sprintf("on the %s path (%s) the server did not prove to be our origin: %s", a.Name, a.Path, why)
	return &fault.Refusal{Gate: "origin", Figures: figures, Hint: hint}
}

// visit fetches the front page of a name, and notes in a how it came.
func (o Origin) visit(ctx context.Context, a *Arm, host string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*a.Path.Timeout())
	defer cancel()
	var trace netpath.Trace
	conn, err := a.Path.WithOwnHosts(a.Options.Resolver, []string{host}).DialTrace(ctx, host+":443", &trace)
	if err != nil {
		return err
	}
	defer conn.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/", nil)
	if err != nil {
		return err
	}
	request.Header.Set(origin.HeaderPass, o.pass())
	response, err := (&http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, // the marker is the proof
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}).RoundTrip(request)
	if err != nil {
		return netpath.Explain(err, "response")
	}
	defer response.Body.Close()
	var echo origin.Echo
	err = json.UnmarshalRead(io.LimitReader(response.Body, maxEcho), &echo)
	const sameToken = "Set PURE_ORIGIN_TOKEN to the same value for pure origin and for this command"
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return notOurs(a, "it answers 401, as an origin with another token does", sameToken)
	case err != nil || echo.Marker == "":
		return fmt.Errorf("status %d, without the origin's marker", response.StatusCode)
	case echo.Marker != origin.Marker(o.token, host):
		return notOurs(a, "its marker is not made with our token", sameToken)
	case response.Header.Get(origin.HeaderMarker) != o.marker():
		return notOurs(a, "the header "+origin.HeaderMarker+" is missing",
			"Run the same version of pure on both sides, and let that header through the firewall")
	}
	leaf := response.TLS.PeerCertificates[0]
	a.Decrypted, a.Address = !bytes.Equal(leaf.Raw, echo.Leaf), trace.Address
	a.Issuer, _ = probe.Describe(leaf)
	if local, ok := conn.LocalAddr().(*net.TCPAddr); ok {
		a.Source = local.AddrPort().Addr().Unmap()
	}
	if a.Decrypted == origin.IsStaple(response.TLS.OCSPResponse) {
		return notOurs(a, "its stapled OCSP response does not go with its certificate, so k6 could not tell "+
			"what is decrypted", "Turn off the firewall's handling of OCSP stapling for the origin's domain")
	}
	return nil
}
