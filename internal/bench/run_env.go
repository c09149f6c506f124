package bench

import (
	"context"
	"encoding/pem"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
)

// environmentWithoutSecrets returns pure's environment without the variables that the config names as secrets.
func environmentWithoutSecrets(e *env.Env) []string {
	secrets := e.Config.SecretVariables()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(secrets, name)
	})
}

// loadEnvironment returns an environment with the firewall's CA, and with no secret and no proxy of its own.
func loadEnvironment(e *env.Env, t *test) (env []string, cleanUp func(), err error) {
	c, path := e.Config, t.decrypt.Client.Path
	// No setting steers an engine into an inline firewall. With that firewall's CA as its only root,
	// each request that succeeds has proved its own path.
	dutOnly := !path.Proxied() && c.DUT.CA != "" && t.reference.AllDecrypted()
	files := []string{c.DUT.CA}
	if !dutOnly {
		files = append(files, c.Policy.CAFile)
	}
	file, err := writeBundle(!dutOnly, files...)
	if err != nil {
		return nil, nil, err
	}
	env = slices.DeleteFunc(environmentWithoutSecrets(e), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, name)
	})
	if dutOnly {
		env = append(env, "SSL_CERT_DIR="+os.DevNull) // else Go and OpenSSL add the machine's roots
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} {
		env = append(env, name+"="+file)
	}
	return env, func() { _ = os.Remove(file) }, nil
}

// proxyVariables names the firewall's proxy. Call it after the first samples, which show whether
// the proxy may be sent the password.
func proxyVariables(ctx context.Context, path *netpath.Path) ([]string, error) {
	proxy, err := path.EngineProxyURL(ctx)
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
		if err = errors.Join(err, f.Chmod(0o644), f.Close()); err == nil {
			return f.Name(), nil
		}
		_ = os.Remove(f.Name())
	}
	return "", fault.Errorf("cannot write the CA bundle: %w", err).
		WithHint("Free some space, or point TMPDIR at a writable folder")
}
