package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// result concludes a test that ended with err.
func (t *Test) result(err error) *result.Result {
	c := t.capacity
	limits := map[string]**result.Limit{
		result.TestConnections: &c.Connections, result.TestThroughput: &c.Throughput, result.TestMix: &c.Mix,
	}
	for _, curve := range c.Curves {
		if best := limits[curve.Test]; *best == nil || curve.Firewall.Value > (*best).Value {
			*best = new(curve.Firewall)
		}
	}
	for _, step := range c.Steps {
		c.Undecrypted += step.Undecrypted
	}
	res := &result.Result{Capacity: c, Subject: result.Subject{Firewall: record.FirewallName(t.Firewall.Path.String())}}
	if c.Decrypting {
		res.Subject.CA = t.Firewall.Issuer
	} else {
		res.Findings = append(res.Findings, result.Finding{
			ID: result.NoFirewall, Severity: result.SeverityUnproven,
			Title:    "Nothing decrypts the way to the origin, so these are not the figures of inspection.",
			Evidence: "the origin's own certificate arrives",
			Remedy:   "name the firewall with --proxy or --interface, and make it decrypt " + t.Origin.domain,
		})
	}
	if c.Undecrypted > 0 {
		res.Findings = append(res.Findings, undecrypted(c))
	}
	if err != nil {
		res.Findings = append(res.Findings, stopped(err, len(c.Steps)))
	}
	for _, curve := range c.Curves {
		res.Findings = append(res.Findings, t.doubts(curve)...)
	}
	res.Conclude()
	return res
}

func undecrypted(c *result.Capacity) result.Finding {
	f := result.Finding{
		ID: result.UndecryptedUnderLoad, Severity: result.SeverityFail,
		Title:    "The firewall passes traffic undecrypted even without load.",
		Evidence: result.Counted(c.Undecrypted, "connection") + " came with the origin's own certificate",
		Remedy:   "make the firewall block what it has no resources to decrypt, or keep its load below this",
	}
	var lowest *result.LoadStep
	for _, step := range c.Steps {
		if step.Undecrypted > 0 && (lowest == nil || step.Rate < lowest.Rate) {
			lowest = &step
		}
	}
	if lowest != nil {
		f.Title = fmt.Sprintf("The firewall passes traffic undecrypted under a load of %g connections a second.", lowest.Rate)
		f.Evidence += ", at that rate in the test " + result.Curve{Test: lowest.Test, ObjectBytes: lowest.ObjectBytes}.Name()
	}
	return f
}

func stopped(err error, steps int) result.Finding {
	message, hint := fault.Split(err)
	if errors.Is(err, context.Canceled) {
		message = "it was interrupted"
	}
	hint = cmp.Or(hint, "run the test again, to its end")
	return result.Finding{
		ID: result.RunUnproven, Severity: result.SeverityUnproven,
		Title:    "The test stopped after " + result.Counted(steps, "step") + ", before its end.",
		Evidence: strings.ToValidUTF8(message, "?"), Remedy: strings.ToLower(hint[:1]) + hint[1:],
	}
}

// doubts returns what is wrong with a curve, or limits what it shows.
func (t *Test) doubts(c result.Curve) []result.Finding {
	limit := c.Firewall
	f := result.Finding{Severity: result.SeverityWarn, Evidence: result.Ending(limit.EndedBy)}
	switch {
	case limit.EndedBy == result.EndedEarly || limit.EndedBy == result.EndedUndecrypted:
		return nil
	case limit.Value == 0:
		f.ID, f.Severity = result.Overloaded, result.SeverityFail
		if limit.AtLeast {
			f.ID, f.Severity = result.NoLoad, result.SeverityUnproven
		}
		f.Title = fmt.Sprintf("Not even the lowest load was valid (%s).", c.Name())
		f.Remedy = "see whether one such download works with pure grade, or try a smaller --size or a longer --timeout"
	case limit.AtLeast:
		f.ID = result.LimitNotReached
		f.Title = fmt.Sprintf("The firewall's limit was not reached (%s), so what it does there is unknown.", c.Name())
		f.Remedy = "give k6 and the origin more cores, use --runners, or raise the origin's --max-connections"
		if limit.EndedBy == result.EndedMaxRate {
			f.Remedy = "raise --max-rate"
		}
	case !c.Referenced:
		f.ID = result.NoReference
		f.Title = fmt.Sprintf("The limit (%s) may be that of the origin or the network.", c.Name())
		f.Evidence = "no path reaches the origin without the firewall"
		f.Remedy = "give the config an egress path that goes round the firewall"
	default:
		return nil
	}
	return []result.Finding{f}
}
