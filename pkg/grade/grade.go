// Package grade sends the cases of a pure origin, or those of badssl.com, through a firewall, and grades
// what arrives.
package grade

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/result"
)

const (
	concurrent = 10
	strictX509 = "strict-x509"
	eicar      = "eicar"
)

// Options says which origin to use, and how to reach it.
type Options struct {
	Client   *fetch.Client // on the firewall's path
	Resolver string        // of that path
	Domain   string
	Token    string
	Content  bool // also fetch the EICAR test file
}

// grader is one run.
type grader struct {
	Options
	run     string // makes every name new, as firewalls cache certificates and exceptions
	control *visit // the first sound site
	cases   []result.Case
	found   []graded

	mu     sync.Mutex
	causes map[string]string // of broken features, in the check table's words
}

func newGrader(o Options) *grader {
	return &grader{Options: o, run: strings.ToLower(rand.Text()[:8]), causes: map[string]string{}}
}

// Run grades the firewall. An error concerns the path or the run, and never one case.
func Run(ctx context.Context, o Options) (*result.Result, error) {
	g := newGrader(o)
	obstacle, err := g.begin(ctx)
	if err != nil {
		return nil, err
	}
	g.tryAll(g.trials(ctx), obstacle)
	if obstacle == nil {
		g.judgeHello(ctx)
		if _, err := twice(ctx, g.newClient(origin.Sound).front); err != nil {
			obstacle = unproven(originUnusable, "lost", "The origin stopped answering during the grading.", err.Error(),
				"see why pure origin ended, or what cut it off, and grade again")
			g.withdrawRefusals()
		}
	}
	return g.result(obstacle), ctx.Err()
}

const originUnusable = "origin-unusable"

func unproven(id, cause, title, evidence, remedy string) *result.Finding {
	return &result.Finding{
		ID: id, Cause: cause, Severity: result.SeverityUnproven, Title: title, Evidence: evidence, Remedy: remedy,
	}
}

func distrusted(evidence string) *result.Finding {
	return unproven(originUnusable, "ca-distrusted", "The firewall does not accept the origin's sound certificate.",
		evidence, "make the firewall trust the origin's CA for the length of the test")
}

// begin visits a sound site, and returns what keeps the firewall from being graded, if anything does.
func (g *grader) begin(ctx context.Context) (obstacle *result.Finding, err error) {
	c := g.newClient(origin.Sound)
	g.control, err = twice(ctx, c.front)
	switch {
	case endsRun(err):
		return nil, err
	case err != nil:
		return c.diagnose(ctx, err), nil
	}
	return g.learnSigner(), nil
}

func endsRun(err error) bool {
	return errors.Is(err, netpath.ErrProxyAuth) || errors.Is(err, netpath.ErrExhausted)
}

// learnSigner takes the signer of the first sound site for the firewall's CA, or returns why it cannot.
func (g *grader) learnSigner() (obstacle *result.Finding) {
	if !g.control.decrypted() {
		return unproven(result.NoFirewall, "", "Nothing decrypts the way to the origin.",
			"the origin's own certificate arrives",
			"name the firewall with --proxy or --interface, and make it decrypt "+g.Domain)
	}
	classifier := g.Client.Classifier
	ca, sound := classifier.Signer(g.control.PeerCertificates, g.control.host, x509.NewCertPool)
	if !sound {
		return distrusted("the firewall signs a sound site as untrusted")
	}
	if !classifier.KnowsDUT() && len(ca.Certs) > 0 {
		g.Client.Classifier = classifier.WithFirewallCA(ca)
	}
	if objection := g.objection(g.control); objection != "" {
		return unproven(originUnusable, "sound-site-rejected", "Clients reject what the firewall makes of a sound site.",
			objection, "check that the firewall trusts the origin's CA, and that --dut-ca holds the CA that it signs with")
	}
	return nil
}

// diagnose asks the origin over plain HTTP whether the firewall got as far as its certificate.
func (c *client) diagnose(ctx context.Context, failure error) *result.Finding {
	if errors.Is(failure, errToken) {
		return unproven(originUnusable, "token", "The origin does not accept the token.", failure.Error(),
			"set PURE_ORIGIN_TOKEN to the same value for both commands")
	}
	plain := c.Client.WithPath(c.path, c.Client.Classifier)
	defer plain.Close()
	var echo origin.Echo
	res, err := plain.Do(ctx, fetch.Request{URL: "http://" + c.host + "/"}, fetch.Call{
		Header: c.header, Read: func(r *http.Response) error { return c.readEcho(r, &echo) },
	})
	if err == nil && res.Failure == nil && echo.Greeted {
		return distrusted("the firewall shakes hands with the origin, and then gives: " + failure.Error())
	}
	return unproven(originUnusable, "unreachable", "Not even a sound site of the origin comes through the firewall.",
		failure.Error(), "allow the origin's domain on the firewall, and check its DNS record and that pure origin runs")
}

// trial is a case, and how to find its outcome and evidence.
type trial struct {
	id   string
	kind result.CaseKind
	try  func() (result.CaseOutcome, string)
}

// trials returns the cases of an origin. The features come first, since some of them only wait.
func (g *grader) trials(ctx context.Context) (all []trial) {
	add := func(id string, kind result.CaseKind, try func() (result.CaseOutcome, string)) {
		all = append(all, trial{id, kind, try})
	}
	for _, f := range features {
		add(f.id, result.KindCompatibility, func() (result.CaseOutcome, string) { return g.tryFeature(ctx, f) })
	}
	add(strictX509, result.KindCompatibility, g.judgeChain)
	for _, site := range badSites {
		add(site.id, result.KindSafety, func() (result.CaseOutcome, string) { return g.try(ctx, site) })
	}
	if g.Content {
		add(eicar, result.KindContent, func() (result.CaseOutcome, string) { return g.tryContent(ctx) })
	}
	return all
}

// tryAll fills in every case. With an obstacle they are all untested.
func (g *grader) tryAll(trials []trial, obstacle *result.Finding) {
	g.cases = make([]result.Case, len(trials))
	var group errgroup.Group
	group.SetLimit(concurrent)
	for i, t := range trials {
		c := &g.cases[i]
		*c = result.Case{ID: t.id, Kind: t.kind, Outcome: result.CaseUntested}
		if obstacle == nil {
			group.Go(func() error {
				c.Outcome, c.Evidence = t.try()
				return nil
			})
		}
	}
	_ = group.Wait()
}

// withdrawRefusals takes back what a failing origin could have caused.
func (g *grader) withdrawRefusals() {
	for i, c := range g.cases {
		if c.Outcome == result.CaseBlocked || c.Outcome == result.CaseBroken && c.ID != strictX509 {
			g.cases[i].Outcome, g.cases[i].Evidence = result.CaseUntested, "the origin stopped answering"
		}
	}
}

// judgeChain applies the check forged-chain to the first sound site.
func (g *grader) judgeChain() (result.CaseOutcome, string) {
	flaws, _ := g.Client.Classifier.Flaws(g.control.PeerCertificates, time.Now())
	flaws = slices.DeleteFunc(flaws, func(flaw string) bool { return flaw == probe.FlawCAExpiring })
	for _, flaw := range flaws {
		form := risk{result.GradeB, "strict clients refuse it", check.WordingOf("forged-chain", flaw).Remedy}
		g.found = append(g.found, form.finding("forged-chain", flaw, "The firewall's certificates have a flaw", flaw))
	}
	switch {
	case len(flaws) > 0:
		return result.CaseBroken, strings.Join(flaws, ", ")
	case !g.Client.Classifier.KnowsDUT():
		return result.CaseUntested, "the firewall does not send its CA; pass --dut-ca FILE"
	}
	return result.CaseWorks, ""
}
