package run

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/verbose"
)

// environmentWithoutSecrets returns pure's environment without the variables that the config names as secrets.
func environmentWithoutSecrets(e *env.Env) []string {
	secrets := e.Config.SecretVariables()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(secrets, func(secret string) bool { return platform.SameVariable(secret, name) })
	})
}

// Environment returns pure's environment for a load: without secrets and the user's own proxy variables.
func Environment(e *env.Env) []string {
	return slices.DeleteFunc(environmentWithoutSecrets(e), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, name)
	})
}

// setEnvironment gives the load's command the firewall's CA and a file for its summary, and removes
// secrets and the user's own proxy variables.
func (t *test) setEnvironment() (err error) {
	c, path := t.env.Config, t.decrypt.Client.Path
	// An engine cannot be pointed at an inline firewall. If that firewall's CA is its only root, each request
	// that succeeds must have gone through it.
	dutOnly := !path.Proxied() && c.DUT.CA != "" && t.reference.AllDecrypted()
	files := []string{c.DUT.CA}
	if !dutOnly {
		files = append(files, c.Policy.CAFile)
	}
	verbose.Log("load roots", "firewall_ca_only", dutOnly)
	t.caBundle, err = writeBundle(!dutOnly, files...)
	if err != nil {
		return err
	}
	t.environ = Environment(t.env)
	if dutOnly {
		t.environ = append(t.environ, "SSL_CERT_DIR="+os.DevNull) // else Go and OpenSSL add the machine's roots
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} {
		t.environ = append(t.environ, name+"="+t.caBundle)
	}
	for _, name := range summaryVariables {
		t.environ = append(t.environ, name+"="+t.summaryFile)
	}
	return nil
}

// proxyVariables names the firewall's proxy. Call it after the first samples, which show whether
// the proxy may be sent the password. A relay that it starts ends with ctx.
func (t *test) proxyVariables(ctx context.Context) ([]string, error) {
	path := t.decrypt.Client.Path
	proxy, err := path.EngineProxyURL(ctx)
	if err == nil && path.NeedsRelay() {
		fmt.Fprintln(t.env.Stderr, "run: the load goes through a relay in pure, which chooses the proxy and signs in; "+
			"the relay's delay and its logins are in the figures")
		proxy, err = StartRelay(ctx, path.WithEmptyDNSCache())
	}
	if err != nil || proxy == "" {
		return nil, err
	}
	return []string{"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "http_proxy=" + proxy, "https_proxy=" + proxy}, nil
}

// writeBundle writes the certificates of files, and the public roots if asked, into a temporary file.
func writeBundle(publicRoots bool, files ...string) (string, error) {
	certs, err := netpath.ReadCerts(files...)
	if err != nil {
		return "", fault.Usagef("%w", err)
	}
	var text []byte
	add := func(der []byte) {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	if publicRoots {
		for root := range bundle.Roots() {
			add(root.Certificate)
		}
	}
	for _, cert := range certs {
		add(cert.Raw)
	}
	f, err := os.CreateTemp("", "pure-ca-*.pem")
	if err == nil {
		_, err = f.Write(text)
		// Certificates are public, and the engine may run as another user.
		err = errors.Join(err, f.Chmod(0o644), f.Close())
		if err == nil {
			return f.Name(), nil
		}
		_ = os.Remove(f.Name())
	}
	return "", fault.Errorf("cannot write the CA bundle: %w", err).
		WithHint("Free some space, or point TMPDIR at a writable folder")
}
