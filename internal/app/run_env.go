package app

import (
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
)

// loadEnvironment returns the environment that sends an engine through the firewall, and by no other way.
func (a *App) loadEnvironment(path *netpath.Path) (env []string, cleanUp func(), err error) {
	c := a.Config
	file, err := writeBundle(c.Policy.CAFile, c.DUT.CA)
	if err != nil {
		return nil, nil, err
	}
	env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, name)
	})
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} {
		env = append(env, name+"="+file)
	}
	if proxy := path.ProxyURL(); proxy != "" {
		env = append(env, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "http_proxy="+proxy, "https_proxy="+proxy)
	}
	return env, func() { _ = os.Remove(file) }, nil
}

// writeBundle writes the public roots and the certificates of files into a temporary file.
func writeBundle(files ...string) (string, error) {
	certs, err := netpath.ReadCerts(files...)
	if err != nil {
		return "", fault.Usagef("%w", err)
	}
	var text []byte
	add := func(der []byte) {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	for root := range bundle.Roots() {
		add(root.Certificate)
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
	return "", fmt.Errorf("cannot write the CA bundle: %w\nFree some space, or point TMPDIR at a writable folder", err)
}
