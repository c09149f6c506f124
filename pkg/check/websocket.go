package check

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/waf"
)

const websocketBroken = "websocket-broken"

// The causes of websocket-broken. Scripts match on these words.
const (
	UpgradeRemoved = "upgrade-removed"
	NoPong         = "no-pong"
	socketBlocked  = "socket-blocked"
)

const websocketTitle = "WebSockets fail through the firewall for %s."

var websocket = Check{
	ID: websocketBroken, Severity: result.SeverityFail, Standalone: true,
	Wording: Wording{websocketTitle, "let the firewall pass the Upgrade header (Squid: " +
		"http_upgrade_request_protocols websocket allow all), or exclude the host from decryption"},
	ByCause: map[string]Wording{
		NoPong: {websocketTitle, "the firewall accepts the upgrade and relays no frames: " +
			"turn on its WebSocket support, or exclude the host from decryption"},
		socketBlocked: {websocketTitle, "allow the socket's host, and WebSockets, on the firewall"},
	},
	Explains: func(base, v *record.Visit) bool {
		cut := v.Failure != nil && v.Failure.Phase == record.PhaseResponse
		return base.Status == http.StatusSwitchingProtocols && v.Status != base.Status &&
			(cut || v.Failure == nil && !refused(v))
	},
	Applies: func(t Tools, r *record.Record, v *record.Visit) bool {
		return isSocket(r.URL) && t.Firewall || len(socketsToOpen(t, r, v)) > 0
	},
	Observe: observeSockets,
	Judge:   judgeSockets,
}

// socket is how far a WebSocket got.
type socket struct {
	URL     string `json:"url"`
	Host    string `json:"host"`
	Status  int    `json:"status,omitzero"`
	Pong    bool   `json:"pong,omitzero"`
	Blocked bool   `json:"blocked,omitzero"` // by a policy, or before the request
	Failure string `json:"failure,omitzero"`
}

func isSocket(url string) bool { return strings.HasPrefix(url, "ws") }

func refused(v *record.Visit) bool {
	return v.ProxyAnswered() || waf.Denies(v.Status)
}

func socketOf(v *record.Visit) socket {
	last := v.LastHop()
	s := socket{URL: last.URL, Host: last.Host, Status: v.Status, Pong: v.Pong, Blocked: refused(v)}
	if v.Failure != nil {
		s.Failure, s.Blocked = v.Failure.String(), v.Failure.Phase != record.PhaseResponse
	}
	return s
}

// socketsToOpen returns the sockets of a page. Through the firewall, they are those that opened in the baseline.
func socketsToOpen(t Tools, r *record.Record, v *record.Visit) (urls []string) {
	page, loaded := PageLoadOf(v)
	if !t.Firewall || !loaded {
		return page.Sockets
	}
	before, _ := Observation[[]socket](r.Baseline(), websocketBroken)
	for _, s := range before {
		if s.Status == http.StatusSwitchingProtocols && (t.MeantToFail == nil || !t.MeantToFail(s.Host)) {
			urls = append(urls, s.URL)
		}
	}
	return urls
}

// observeSockets opens a page's sockets. One that fails through the firewall gets a second try, and so
// does a record's own.
func observeSockets(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (any, error) {
	urls, origin := socketsToOpen(t, r, v), originOf(v.FinalURL)
	sockets := make([]socket, len(urls))
	own := isSocket(r.URL) && !refused(v) && (v.Failure == nil || v.Failure.Phase == record.PhaseResponse)
	if own {
		sockets = append(sockets, socketOf(v))
	}
	open := func(url string, s *socket) error {
		res, err := t.Client.WithShortTimeout().Visit(ctx,
			fetch.Request{URL: url, Depth: fetch.DepthFetch, Origin: origin, Baseline: r.Baseline()})
		// What a safety rule or our own path stopped says nothing, and may have no URL.
		if err == nil && (res.Failure == nil || fetch.SafetyReason(res.Failure) == "" && !fetch.OwnPathFailed(res.Failure)) {
			*s = socketOf(&res.Visit)
		}
		return err
	}
	var group errgroup.Group
	for i, url := range urls {
		group.Go(func() error {
			if err := open(url, &sockets[i]); err != nil || sockets[i].Pong || !t.Firewall {
				return err
			}
			return open(url, &sockets[i])
		})
	}
	if own && !v.Pong {
		group.Go(func() error { return open(r.URL, &sockets[len(urls)]) })
	}
	err := group.Wait()
	return sockets, err
}

func judgeSockets(p record.Pair) (found []record.Finding) {
	before, _ := Observation[[]socket](p.Baseline, websocketBroken)
	if p.Baseline != nil && isSocket(p.Baseline.FinalURL) {
		before = []socket{socketOf(p.Baseline)}
	}
	sockets, _ := Observation[[]socket](&p.Firewall.Visit, websocketBroken)
	for _, now := range sockets {
		base, directly := socket{}, "directly it opens"
		if p.Baseline == nil && p.Firewall.Outcome == record.OutcomeOK { // the URL says that it is a socket
			base, directly = socket{Status: http.StatusSwitchingProtocols, Pong: true}, "there is no baseline"
		}
		for _, s := range before {
			if s.URL == now.URL {
				base = s
			}
		}
		f := record.Finding{Cause: UpgradeRemoved, Hosts: []string{now.Host}}
		if now.Blocked {
			f.Cause = socketBlocked
		}
		switch {
		case now.URL == "", base.Status != http.StatusSwitchingProtocols:
			continue
		case now.Failure != "":
			f.Evidence = fmt.Sprintf("%s fails (%s); %s", now.URL, now.Failure, directly)
		case now.Status != base.Status:
			f.Evidence = fmt.Sprintf("%s gets %d in place of 101; %s", now.URL, now.Status, directly)
		case base.Pong && !now.Pong:
			f.Cause, f.Evidence = NoPong, now.URL+" gets 101, and then no answer to a ping"
		default:
			continue
		}
		found = append(found, f)
	}
	return found
}
