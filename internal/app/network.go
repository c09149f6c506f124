package app

import (
	"io"
	"log"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/waf"
)

// newClient returns a client on the path that o describes. It reads files, and sends nothing.
func (a *App) newClient(o netpath.Options, timeout time.Duration, baseline bool) (*fetch.Client, error) {
	path, classifier, err := a.newPath(o, timeout, baseline)
	if err != nil {
		return nil, err
	}
	pages, err := waf.Load(a.Config.WAF)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	client := fetch.New(path, classifier, a.Rules, pages)
	client.Harm.Set = a.harm
	return client, nil
}

func (a *App) newPath(o netpath.Options, timeout time.Duration, baseline bool) (*netpath.Path, *probe.Classifier, error) {
	// net/http logs what a broken server sends, which the secrets rule has not seen.
	log.SetOutput(io.Discard)
	c := a.Config
	path, err := netpath.New(o, c.Policy, timeout, a.Rules.Internal)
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
