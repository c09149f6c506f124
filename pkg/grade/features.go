package grade

import (
	"context"
	"errors"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// feature is something that works against the origin when no firewall is in the way.
type feature struct {
	id, what string
	why      string // what its users lose
	site     string // the origin's case
	check    string // the row of the check table whose id, severity and remedy it has, if any
	remedy   string
	test     func(context.Context, *client) error
}

const (
	exclude     = "update the firewall, or exclude from decryption the hosts that need this"
	newClients  = "clients fail or escape inspection whenever TLS gains something new"
	unknownSite = "unknown"
)

var features = []feature{
	{"event-stream", "event streams", "live updates and streamed answers stall",
		origin.Sound, "stream-buffered", "", testEvents},
	{"websocket", "WebSockets", "chat and shared editing need them", origin.Sound, "websocket-broken", "", testWebSocket},
	{"split-hello", "a ClientHello that comes in two parts", "a browser's hello fills two packets",
		"split", "", exclude, testSplitHello},
	{"http2", "HTTP/2", "pages load slower, and sites that have nothing else fail",
		origin.Sound, "", check.WordingOf("grpc-broken", check.NoHTTP2).Remedy, testHTTP2},
	{"grpc", "gRPC", "many cloud tools and agents need it", origin.Sound, "grpc-broken", "", testGRPC},
	{"range", "range requests", "downloads cannot resume", origin.Sound, "range-broken", "", testRange},
	{"large-download", "large downloads", "updates arrive damaged or not at all",
		origin.Sound, "body-changed", "", testDownload},
	{"upload", "uploads", "people cannot attach or save files",
		origin.Sound, "", "raise the firewall's limit on request bodies", testUpload},
	{"client-certificate", "client certificates", "people and devices cannot sign in with one",
		"client-certificate", "", "exclude from decryption the hosts that ask for one", testClientCertificate},
	{"tls13-only", "sites that have only TLS 1.3", "they fail or escape inspection", "tls13-only", "", exclude, testFront},
	{"post-quantum", "sites that have only post-quantum key exchange", "they fail or escape inspection",
		"post-quantum", "", exclude, testLargeHello},
	{"large-hello", "the large ClientHello of today's browsers", "they fail or escape inspection",
		"large", "", exclude, testLargeHello},
	{"unknown-alpn", "a ClientHello that names an unknown protocol", newClients, "alpn", "", exclude, testUnknownALPN},
	{"unknown-suite", "a ClientHello with unknown suites", newClients,
		"suite", "", exclude, testUnknown(addUnknownSuites)},
	{"unknown-extension", "a ClientHello with unknown extensions", newClients,
		unknownSite, "", exclude, testUnknown(addUnknownExtensions)},
}

// breakage is a feature's failure for which the check table has a cause.
type breakage struct{ cause, evidence string }

func (b *breakage) Error() string { return b.evidence }

func (f feature) finding(cause, evidence string) result.Finding {
	found := result.Finding{
		ID: "incompatible", Cause: f.id, Severity: result.SeverityWarn,
		Title: "The firewall breaks " + f.what + ".", Evidence: evidence + "; " + f.why, Remedy: f.remedy,
	}
	for _, c := range check.All {
		if c.ID == f.check {
			found.ID, found.Cause, found.Severity, found.Remedy = c.ID, cause, c.Severity, check.WordingOf(c.ID, cause).Remedy
		}
	}
	return found
}

// tryFeature calls a feature broken only if a sound site still works afterwards.
func (g *grader) tryFeature(ctx context.Context, f feature) (result.CaseOutcome, string) {
	_, broken := twice(ctx, func(ctx context.Context) (bool, error) { return true, f.test(ctx, g.newClient(f.site)) })
	if broken == nil {
		return result.CaseWorks, ""
	}
	if timedOut(broken) {
		return result.CaseUntested, broken.Error()
	}
	if _, err := twice(ctx, g.newClient(origin.Sound).front); err != nil {
		return result.CaseUntested, "a sound site fails too: " + err.Error()
	}
	if known, ok := errors.AsType[*breakage](broken); ok {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.causes[f.id] = known.cause
	}
	return result.CaseBroken, broken.Error()
}
