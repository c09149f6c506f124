package fetch

import (
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

// Begin leaves the audit flags of the client's path on a stage's run.
func (c *Client) Begin(run *record.Run) {
	c.Path.Roots() // parsed now, so that the first visits are not timed beside that work
	for _, flag := range c.Path.Flags() {
		run.Flag(flag)
	}
}

// Advise tells the operator what to do about a visit that a setting of theirs may have stopped.
func (c *Client) Advise(v *record.Visit, run *record.Run) {
	switch f := v.Failure; {
	case f == nil:
	case f.Kind == record.KindPersona:
		run.Notef("a real host led to a persona, so plan and apply will refuse these records: " +
			"remove the URLs skipped as persona, or move the personas")
	case f.Kind == record.KindAddress && len(v.Hops) == 1:
		run.Notef("addresses that are not public were not contacted; --allow-net CIDR lets a range of your own pass")
	case f.Detail == netpath.DetailNoLocalRoute:
		run.Notef("this machine has no route to some addresses, which says nothing about those sites")
	case f.Kind == record.KindSinkhole:
	case f.Phase == record.PhaseDNS && f.Kind != record.KindNXDomain && f.Kind != record.KindNoAddress:
		if c.Path.Proxied() {
			run.Notef("the resolver failed for some names; set --resolver HOST:PORT, " +
				"or --resolver proxy where only the proxy can resolve")
		} else {
			run.Notef("the resolver failed for some names, which says nothing about those sites; " +
				"check it, or set --resolver HOST:PORT")
		}
	}
}
