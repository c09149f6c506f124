package env

import (
	"io"
	"log"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
	"pure.example/pure/pkg/watch"
)

// NewClient returns a client on the path that o describes. It reads files, and sends nothing.
func (e *Env) NewClient(o netpath.Options, timeout time.Duration, baseline bool) (*fetch.Client, error) {
	path, classifier, err := e.NewPath(o, timeout, baseline)
	if err != nil {
		return nil, err
	}
	pages, err := waf.Load(e.Config.WAF)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	client := fetch.New(path, classifier, e.Rules, pages)
	client.Harm.Set = e.Harm
	return client, nil
}

// NewPath opens a network path, with the classifier that tells who signed the chains seen on it.
func (e *Env) NewPath(
	o netpath.Options, timeout time.Duration, baseline bool,
) (*netpath.Path, *probe.Classifier, error) {
	// net/http logs what a broken server sends, which the secrets rule has not seen.
	log.SetOutput(io.Discard)
	c := e.Config
	path, err := netpath.New(o, c.Policy, timeout, e.Rules.Internal)
	if err != nil {
		return nil, nil, fault.Usagef("%w", err)
	}
	trust, err := probe.LoadTrust(c.DUT, c.Policy, path.Roots)
	if err != nil {
		return nil, nil, fault.Usagef("%w", err)
	}
	if baseline {
		trust = trust.ForBaseline()
	}
	classifier, err := probe.NewClassifier(c.Probe, trust)
	if err != nil {
		return nil, nil, fault.Usagef("%w", err)
	}
	return path, classifier, nil
}

// NewProber returns what samples a path for decryption. With own, the operator named the hosts.
func (e *Env) NewProber(path netpath.Options, expect string, own bool) (*watch.Prober, error) {
	c := e.Config
	client, err := e.NewClient(path, c.Probe.Timeout, false)
	if err != nil {
		return nil, err
	}
	p := watch.Prober{
		Options: c.Probe, Client: client, Guarded: client, Own: own, Compare: pvp.Judge,
		Expect: record.Mode(expect), Rules: c.Expect, Now: e.Clock,
	}
	if own {
		p.Client = client.Unguarded(c.DUT.Resolver)
	}
	return watch.New(p)
}
