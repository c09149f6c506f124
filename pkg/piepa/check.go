package piepa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// Broken is the error of an isolation that no longer holds.
type Broken struct{ Findings []Finding }

func (b *Broken) Error() string { return "the isolation is broken:" + Lines(b.Findings) }

var stopFinding = Finding{"journal", errStopRequested.Error()}

// verify compares both layers with a journal. One layer's findings count even if the other cannot be read.
func (b *Bench) verify(ctx context.Context, j *Journal) ([]Finding, error) {
	layers := b.layers(j)
	found, errs := make([][]Finding, len(layers)), make([]error, len(layers))
	var group sync.WaitGroup
	for n, l := range layers {
		if l.layer != nil {
			group.Go(func() { found[n], errs[n] = l.layer.Verify(ctx, *l.changes) })
		} else if len(*l.changes) > 0 {
			errs[n] = errUnconfigured(l.name)
		}
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

func errUnconfigured(layer string) error {
	return fmt.Errorf("the config here does not say how to reach the %s", layer)
}

// inspect returns what is wrong with an isolation, and an error for the parts that it could not read.
func (b *Bench) inspect(ctx context.Context, j *Journal, withDNS bool) ([]Finding, error) {
	findings, err := b.verify(ctx, j)
	if b.Lock != nil {
		switch c, readErr := b.Lock.Read(ctx); {
		case readErr != nil:
			err = cmp.Or(err, readErr)
		case c == nil || c.ID != j.ID:
			findings = append(findings, Finding{"journal", ErrLost.Error()})
		case c.StopRequested:
			findings = append(findings, stopFinding)
		}
	}
	if withDNS {
		verdicts, dnsErr := b.DNSCheck.Check(ctx, j.Local.Hosts)
		findings = append(findings, verdicts.Collisions...)
		if len(verdicts.Collisions) == 0 && dnsErr != nil {
			err = errors.Join(err, errors.New(dnsErr.Error())) // unwrapped, to drop the refusal's exit code
		}
	}
	return findings, err
}

// Check verifies that the isolation holds, and with withDNS asks the resolvers too. Its error has exit 5,
// and wraps a Broken unless the bench could not be read.
func (i *Isolation) Check(ctx context.Context, withDNS bool) error {
	findings, err := i.bench.inspect(ctx, i.Journal, withDNS)
	if i.stopRequestedHere() {
		findings = append(findings, stopFinding)
	}
	verbose.Log("isolation check", "isolation", i.ID, "findings", len(findings), "readable", err == nil)
	return checkError(slices.Compact(findings), err)
}

func checkError(findings []Finding, err error) error {
	switch {
	case len(findings) > 0:
		return fault.Unexpectedf("%w", &Broken{findings}).
			WithHint("Find what changed on the bench, then restore it and isolate it again")
	case err != nil:
		return fault.Unexpectedf("the isolation cannot be proven: %w", err).
			WithHint("Check the way to the cluster, the routers and the resolvers with `pure doctor`")
	}
	return nil
}
