// Package pac runs proxy auto-config scripts as Chrome does. A script is foreign code, so it runs in a
// process of its own, with limits on time and memory, and can reach no file and no network.
package pac

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
)

// Direct is the route that uses no proxy.
const Direct = "DIRECT"

const (
	maxTime    = 2 * time.Second // for one call
	maxLookups = 32              // for one URL
)

// Lookup returns the addresses of a name, IPv4 first, or none.
type Lookup func(ctx context.Context, name string) []netip.Addr

// Script is a PAC file. It is safe for concurrent use.
type Script struct {
	source string
	client netip.Addr
	dialer net.Dialer

	mu      sync.Mutex
	worker  *exec.Cmd
	calls   *json.Encoder
	replies *json.Decoder
	err     error // what ended the worker
}

// New returns the script in a file or at a URL, which is read at its first use. A valid client is
// the script's own address.
func New(source string, client netip.Addr, dialer net.Dialer) *Script {
	return &Script{source: source, client: client, dialer: dialer}
}

// String is the script's source without a password or a query, which may be a key.
func (s *Script) String() string {
	if u, remote := s.remote(); remote {
		return u.Scheme + "://" + u.Host + u.EscapedPath()
	}
	return s.source
}

// Find returns the routes for a URL in the script's order: proxy URLs, or Direct. origin has a port.
func (s *Script) Find(ctx context.Context, origin *url.URL, pathAndQuery string, lookup Lookup) ([]string, error) {
	host := origin.Hostname()
	if neverProxied(host) {
		return []string{Direct}, nil
	}
	port := ":80"
	if origin.Scheme == "https" {
		port, pathAndQuery = ":443", "/"
	}
	c := call{
		URL:  origin.Scheme + "://" + strings.TrimSuffix(origin.Host, port) + pathAndQuery,
		Host: host, Names: map[string][]netip.Addr{},
	}
	// The script starts again after each lookup, so that a slow one holds up no other URL.
	for range maxLookups + 1 {
		r, err := s.ask(ctx, c)
		if err != nil {
			return nil, s.failed(err)
		}
		if r.Needs == "" {
			routes, err := parseRoutes(r.Answer)
			return routes, s.failed(err)
		}
		c.Names[r.Needs] = lookup(ctx, r.Needs)
	}
	return nil, s.failed(fmt.Errorf("it looks up more than %d names for one URL", maxLookups))
}

func (s *Script) failed(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf("the PAC file %s failed: %w", s, err).
		WithHint("Correct it, or name the proxy with --proxy; no site is visited directly in its place")
}

func neverProxied(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || addr.IsLinkLocalUnicast() || strings.HasSuffix("."+host, ".localhost")
}

func (s *Script) ask(ctx context.Context, c call) (r reply, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.worker == nil && s.err == nil {
		s.err = s.start(ctx)
	}
	if s.err != nil {
		return r, s.err
	}
	timer := time.AfterFunc(maxTime, func() { _ = s.worker.Process.Kill() })
	err = errors.Join(s.calls.Encode(c), s.replies.Decode(&r))
	inTime := timer.Stop()
	switch {
	case !inTime:
		s.err = fmt.Errorf("it ran for more than %s", maxTime)
	case err != nil:
		s.err = fmt.Errorf("it took more than %d MiB of memory, or its process was ended", maxMemory>>20)
	case r.Error != "":
		return r, fmt.Errorf("%.200q", r.Error)
	default:
		return r, nil
	}
	_ = s.worker.Process.Kill()
	_ = s.worker.Wait()
	return r, s.err
}

// start reads the script and hands it to a worker, which ends when this process does.
func (s *Script) start(ctx context.Context) error {
	text, err := s.read(ctx)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.worker = exec.Command(self)
	s.worker.Env = []string{workerVariable + "=1"}
	if zone, set := os.LookupEnv("TZ"); set {
		s.worker.Env = append(s.worker.Env, "TZ="+zone)
	}
	in, inErr := s.worker.StdinPipe()
	out, outErr := s.worker.StdoutPipe()
	err = errors.Join(inErr, outErr, s.worker.Start())
	if err != nil {
		return err
	}
	s.calls, s.replies = json.NewEncoder(in), json.NewDecoder(out)
	// The worker's first reply shows that it is up, so its start does not count as the script's time.
	return errors.Join(s.calls.Encode(setup{text, s.ownAddress()}), s.replies.Decode(new(reply)))
}

// ownAddress asks the routing table by connecting a UDP socket, which sends nothing.
func (s *Script) ownAddress() netip.Addr {
	if s.client.IsValid() {
		return s.client
	}
	for _, target := range []string{"198.51.100.1:9", "10.0.0.1:9", "172.16.0.1:9", "192.168.0.1:9"} {
		socket, err := s.dialer.Dial("udp", target)
		if err == nil {
			_ = socket.Close()
			return socket.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
		}
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// parseRoutes reads a script's answer. Chrome goes direct after one that it cannot read; this does not.
func parseRoutes(answer string) (routes []string, err error) {
	schemes := map[string]string{"PROXY": "http", "HTTP": "http", "HTTPS": "https"}
	for entry := range strings.SplitSeq(answer, ";") {
		switch words := strings.Fields(entry); {
		case len(words) == 0:
		case len(words) == 1 && strings.EqualFold(words[0], Direct):
			routes = append(routes, Direct)
		case len(words) == 2 && schemes[strings.ToUpper(words[0])] != "":
			routes = append(routes, schemes[strings.ToUpper(words[0])]+"://"+strings.ToLower(words[1]))
		case len(routes) == 0:
			return nil, fmt.Errorf("it answered %.80q, and pure knows only PROXY, HTTPS and DIRECT", answer)
		}
	}
	if len(routes) == 0 {
		return nil, errors.New("it answered with no route")
	}
	return routes, nil
}
