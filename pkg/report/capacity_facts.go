package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/result"
)

// CapacityFacts returns each limit and what ended it, whether decryption held, and the method.
func CapacityFacts(c *result.Capacity) (facts []Fact) {
	if c == nil {
		return nil
	}
	facts = append(facts, Fact{"decryption under load", decryptionUnderLoad(c)})
	for _, curve := range c.Curves {
		facts = append(facts, Fact{"capacity (" + curve.Name() + ")", curveText(curve)})
	}
	if s := c.Shape; s != nil {
		var keys []string
		for _, key := range slices.Sorted(maps.Keys(s.Keys)) {
			keys = append(keys, fmt.Sprintf("%s %.0f%%", key, 100*s.Keys[key]))
		}
		text := fmt.Sprintf("%s; objects of %d bytes at the median and %d on average; keys %s",
			result.Counted(s.Names, "name"), s.MedianBytes, s.MeanBytes, strings.Join(keys, ", "))
		if s.KeysAssumed > 0 {
			text += fmt.Sprintf(", assumed for %.0f%%", 100*s.KeysAssumed)
		}
		facts = append(facts, Fact{"mix", text})
	}
	if c.Method != "" {
		facts = append(facts, Fact{"method", fmt.Sprintf("%s, in steps of %g s. Deviations: %s",
			c.Method, c.StepSeconds, strings.Join(c.Deviations, "; "))})
	}
	return facts
}

func decryptionUnderLoad(c *result.Capacity) string {
	var answered int64
	for _, step := range c.Steps {
		if step.Path == result.PathFirewall {
			answered += step.Connections - step.Failed
		}
	}
	switch {
	case c.Undecrypted > 0:
		return "the firewall passed traffic undecrypted"
	case !c.Decrypting || answered == 0:
		return "not shown"
	}
	return "it held on each of " + result.Counted(answered, "answered connection")
}

func curveText(c result.Curve) string {
	text := c.Firewall.Text(c.Test) + "; then " + result.Ending(c.Firewall.EndedBy)
	if c.Bypass == nil {
		return text
	}
	text += ". Undecrypted: " + c.Bypass.Text(c.Test)
	switch {
	case c.DecryptionCost == nil:
	case c.Bypass.AtLeast:
		text += fmt.Sprintf(", so decryption costs at least %g%%", *c.DecryptionCost)
	default:
		text += fmt.Sprintf(", so decryption costs %g%%", *c.DecryptionCost)
	}
	return text
}
