package fetch

import (
	"strings"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// harmful holds the URLs that the input marks as unsafe to replay, by key without scheme.
type harmful map[string]string

func schemeless(key string) string {
	_, rest, _ := strings.Cut(key, "://")
	return rest
}

// Learn notes whether a record is marked as unsafe, so that no redirect leads to it either.
// It must not be called once visits have begun.
func (c *Client) Learn(r *record.Record) {
	if s := r.Skip; s != nil && s.Reason == record.ReasonUnsafe && s.By != record.StagePVI && s.By != record.StagePVP {
		if key := schemeless(r.Key); !spreads(c.harmful[key]) || harm.Of(s) == harm.Threat {
			c.harmful[key] = s.Detail
			if s.Detail == "" {
				c.harmful[key] = "marked in the input"
			}
		}
	}
}

// IsThreat reports whether u is, or lies under, a known threat that allow_replay does not lift.
func (c *Client) IsThreat(u normalize.URL) bool {
	for _, at := range []normalize.URL{u, u.WithoutQuery(), u.Root()} {
		if c.harmful[schemeless(at.Key())] == harm.Threat.String() {
			return !c.rules.Allowed(u)
		}
	}
	return false
}

// spreads reports whether a mark holds for what lies below its URL: an origin or a path may stand
// in for the URL that the firewall blocked.
func spreads(detail string) bool { return detail == "threat" || detail == "never allowed" }

// detail returns why u must not be requested on a visit that began at asked, or nothing.
func (h harmful) detail(asked, u normalize.URL) string {
	if len(h) == 0 || u.Key() == asked.Key() { // the record has been judged by its own evidence
		return ""
	}
	if detail := h[schemeless(u.Key())]; detail != "" {
		return detail
	}
	for _, above := range []normalize.URL{u.WithoutQuery(), u.Root()} {
		if detail := h[schemeless(above.Key())]; spreads(detail) && (u.Host != asked.Host || above.Path != "/") {
			return detail
		}
	}
	return ""
}

// held is how many records Survey keeps in memory. The rest go to a spool.
const held = 8192

// Survey reads all of in before it gives the first record, since the last may mark the target of
// the first one's redirect as a threat.
func (c *Client) Survey(in record.Stream) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		var first []*record.Record
		var rest *record.Spool
		for r, err := range in {
			if err == nil && len(first) == held && rest == nil {
				if rest, err = record.NewSpool(); err == nil {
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
			c.Learn(r)
		}
		for i, r := range first {
			if first[i] = nil; !yield(r, nil) {
				return
			}
		}
		if rest != nil {
			rest.All()(yield)
		}
	}
}
