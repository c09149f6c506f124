// Package origin is pure's own test server. Each name under its domain is a case: a sound site, or one
// with a single defect. It opens no connection itself.
package origin

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// The limits that bound the server's memory and the time that one client can hold it.
const (
	MaxConnections = 256 // on each port, unless Server.Connections is changed
	MaxBody        = 1 << 30
	connectionLife = 2 * time.Minute
	headerWait     = 10 * time.Second
	maxHeader      = 16 << 10
	maxStreams     = 4
	maxHello       = 16 << 10
)

// maxDomain leaves room for the longest case in a common name, which holds 64 characters.
const maxDomain = 64 - len("expired-intermediate-twin-12345678.")

var hostName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]([a-z0-9-]*[a-z0-9])?$`)

// ParseDomain returns a domain as the server compares it.
func ParseDomain(typed string) (string, error) {
	domain := strings.Trim(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "*"), ".")
	switch {
	case !hostName.MatchString(domain):
		return "", fmt.Errorf("%q is not a domain name", typed)
	case len(domain) > maxDomain:
		return "", fmt.Errorf("the domain is longer than %d characters, so its names do not fit a certificate", maxDomain)
	}
	return domain, nil
}

// Server serves every name under Domain.
type Server struct {
	Domain      string
	CA          *CA
	Connections int // the most that each port holds open

	token             string
	instance          string // differs with each start
	stranger          *CA    // nobody trusts it
	leafKey, shortKey crypto.Signer
	intermediateKeys  [2]crypto.Signer
	revocations       *revocations
	load              *loadSites

	mu     sync.Mutex
	recent [1024]string // the names of the last hellos
	next   int
}

// New returns a server for a parsed domain. With a token it answers only those who have it.
func New(domain string, ca *CA, token string) (*Server, error) {
	s := &Server{Domain: domain, CA: ca, token: token, instance: rand.Text()[:8], revocations: newRevocations(ca)}
	s.Connections, s.load = MaxConnections, newLoadSites()
	if _, err := s.revocations.crl(); err != nil {
		return nil, fmt.Errorf("the CA cannot sign a CRL: %w", err)
	}
	var group errgroup.Group
	for key, bits := range map[*crypto.Signer]int{
		&s.leafKey: 2048, &s.shortKey: 1024, &s.intermediateKeys[0]: 2048, &s.intermediateKeys[1]: 2048,
	} {
		group.Go(func() (err error) {
			*key, err = rsa.GenerateKey(rand.Reader, bits)
			return err
		})
	}
	group.Go(func() (err error) {
		s.stranger, err = NewCA(domain)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var err error
	s.revocations.others, err = s.intermediateCRLs()
	return s, err
}

// Serve answers on both listeners until ctx ends, and closes them.
func (s *Server) Serve(ctx context.Context, secure, plain net.Listener) error {
	server := &http.Server{
		Handler: s.handler(), ErrorLog: log.New(io.Discard, "", 0),
		ReadHeaderTimeout: headerWait, IdleTimeout: headerWait, MaxHeaderBytes: maxHeader,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReadFrameSize: 16 << 10,
			MaxReceiveBufferPerConnection: 128 << 10, MaxReceiveBufferPerStream: 128 << 10,
		},
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			if secured, ok := c.(*tls.Conn); ok {
				c = secured.NetConn()
			}
			return context.WithValue(ctx, connKey{}, c)
		},
	}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error {
		return server.Serve(tls.NewListener(s.limited(secure), &tls.Config{GetConfigForClient: s.greet}))
	})
	group.Go(func() error { return server.Serve(s.limited(plain)) })
	err := group.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// serves reports whether a name lies under the domain.
func (s *Server) serves(host string) bool {
	return len(host) <= 253 && strings.HasSuffix("."+host, "."+s.Domain) && hostName.MatchString(host)
}

// greet notes a hello, and picks the site for it. A hello with no name gets a sound one, as from most servers.
func (s *Server) greet(info *tls.ClientHelloInfo) (*tls.Config, error) {
	host := strings.ToLower(info.ServerName)
	if host == "" {
		host = s.Domain
	}
	if !s.serves(host) {
		return nil, errors.New("the name is not under the domain")
	}
	config, err := s.configFor(host)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.recent[s.next], s.next = host, (s.next+1)%len(s.recent)
	s.mu.Unlock()
	c := info.Conn.(*conn)
	c.leaf = config.Certificates[0].Certificate[0]
	c.hello = &Hello{
		Name: strings.ToLower(info.ServerName), Versions: info.SupportedVersions, Suites: info.CipherSuites,
		Groups: info.SupportedCurves, Schemes: info.SignatureSchemes, ALPN: info.SupportedProtos,
		Extensions: info.Extensions, Raw: c.start,
	}
	return config, nil
}

func (s *Server) wasGreeted(host string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.recent[:], host)
}
