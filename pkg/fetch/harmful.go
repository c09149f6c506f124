package fetch

import (
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// IsThreat reports whether u is, or lies under, a known threat that allow_replay does not lift.
func (c *Client) IsThreat(u normalize.URL) bool {
	kind := c.Harm.Covers(u)
	return kind == harm.ChildAbuse || kind == harm.Threat && !c.rules.Allowed(u)
}

// errForbidden ends a visit at a URL that must not even be written down.
var errForbidden = fail(record.KindUnsafe, record.PhaseGuard, harm.ChildAbuse.String())

// maxHeld is how many records Survey keeps in memory. The rest go to a spool.
const maxHeld = 8192

// Survey reads all of in before it gives the first record, since the last may mark the target of
// the first one's redirect as a threat. It gives them screened.
func (c *Client) Survey(in record.Stream) record.Stream {
	return c.Harm.Apply(func(yield func(*record.Record, error) bool) {
		var first []*record.Record
		var rest *record.Spool
		for r, err := range in {
			if err == nil && len(first) == maxHeld && rest == nil {
				rest, err = record.NewSpool()
				if err == nil {
					defer rest.Close()
				}
			}
			if err == nil && rest != nil {
				err = rest.Add(r)
			} else if err == nil {
				first = append(first, r)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			c.Harm.Learn(r)
		}
		for i, r := range first {
			first[i] = nil
			if !yield(r, nil) {
				return
			}
		}
		if rest != nil {
			rest.All()(yield)
		}
	})
}
