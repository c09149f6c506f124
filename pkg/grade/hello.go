package grade

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"

	utls "github.com/refraction-networking/utls"

	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// helloFlaw is a weakness of the hello that the firewall sends to sites.
type helloFlaw struct {
	id, what string
	risk
	in func(*origin.Hello) bool
}

const update = "update the firewall, or turn this on in its settings for connections to sites"

var helloFlaws = []helloFlaw{
	{"broken-suites", "offers sites NULL, export, DES or anonymous suites",
		risk{result.GradeF, "such a suite gives no secrecy, or proves no identity", modernTLS}, offers(brokenSuites)},
	{"rc4-offered", "offers sites RC4", weakTLS, offers(rc4Suites)},
	{"no-tls13", "does not offer sites TLS 1.3", risk{result.GradeB, "browsers do", update},
		func(h *origin.Hello) bool { return !slices.Contains(h.Versions, tls.VersionTLS13) }},
	{"no-post-quantum", "offers sites no post-quantum key exchange",
		risk{result.GradeB, "browsers do, against those who record traffic to decrypt it later", update},
		func(h *origin.Hello) bool { return !slices.Contains(h.Groups, tls.X25519MLKEM768) }},
}

// copiesUnknown shows in the hello that the firewall makes of one with unknown values.
var copiesUnknown = helloFlaw{
	"copies-unknown", "offers sites what it does not understand",
	risk{result.GradeB, "RFC 8446 forbids that, as a site may pick it", "update the firewall"},
	func(h *origin.Hello) bool {
		return slices.Contains(h.Suites, privateID) || slices.Contains(h.Extensions, privateID)
	},
}

// These are ranges of ids in IANA's registry of TLS cipher suites, with both ends included.
var (
	brokenSuites = [][2]uint16{
		{0x00, 0x03}, {0x06, 0x06}, {0x08, 0x09}, {0x0b, 0x0c}, {0x0e, 0x0f}, {0x11, 0x12}, {0x14, 0x15}, {0x17, 0x1b},
		{0x2c, 0x2e}, {0x34, 0x34}, {0x3a, 0x3b}, {0x46, 0x46}, {0x6c, 0x6d}, {0x89, 0x89}, {0x9b, 0x9b}, {0xa6, 0xa7},
		{0xbf, 0xbf}, {0xc5, 0xc5}, {0xc001, 0xc001}, {0xc006, 0xc006}, {0xc00b, 0xc00b}, {0xc010, 0xc010},
		{0xc015, 0xc019},
	}
	rc4Suites = [][2]uint16{{0x04, 0x05}, {0xc002, 0xc002}, {0xc007, 0xc007}, {0xc00c, 0xc00c}, {0xc011, 0xc011}}
)

func offers(ranges [][2]uint16) func(*origin.Hello) bool {
	return func(h *origin.Hello) bool {
		return slices.ContainsFunc(h.Suites, func(id uint16) bool {
			return slices.ContainsFunc(ranges, func(r [2]uint16) bool { return r[0] <= id && id <= r[1] })
		})
	}
}

func helloFindings(h *origin.Hello, flaws []helloFlaw) (found []graded) {
	for _, flaw := range flaws {
		if flaw.in(h) {
			evidence := fmt.Sprintf("the origin got a hello with %d suites and the groups %v", len(h.Suites), h.Groups)
			found = append(found, flaw.finding("weak-hello", flaw.id, "The firewall "+flaw.what, evidence))
		}
	}
	return found
}

// judgeHello looks at what the firewall offers for a browser's hello, since some offer no more than the client.
func (g *grader) judgeHello(ctx context.Context) {
	c, hello := g.newClient("large"), g.control.Hello
	c.config.CurvePreferences = nil
	v, err := c.front(ctx)
	if err == nil && v.decrypted() {
		hello = v.Hello
	}
	g.found = append(g.found, helloFindings(hello, helloFlaws)...)

	c = g.newClient(unknownSite)
	c.unknown = func(hello *utls.ClientHelloSpec) {
		addUnknownSuites(hello)
		addUnknownExtensions(hello)
	}
	v, err = c.front(ctx)
	if err == nil && v.decrypted() {
		g.found = append(g.found, helloFindings(v.Hello, []helloFlaw{copiesUnknown})...)
	}
}
