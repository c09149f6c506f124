package pvi

import (
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

// minHandshakes is how many handshakes are needed to judge a majority before the input has ended.
const minHandshakes = 20

func firewallOnPath(format string, args ...any) error {
	return &fault.Refusal{
		Gate:    "clean-baseline",
		Figures: fmt.Sprintf(format, args...),
		Hint: "A baseline must not pass through the firewall. Give pvi another way out with --interface, --proxy " +
			"or the config's egress section. Where the firewall is the only way out, " +
			"leave pvi out and run pvp --no-baseline.",
	}
}

// firewallSeen refuses a visit that showed the firewall's key, or the name that the operator gave for it.
func firewallSeen(v *record.Visit, ownPattern bool) error {
	for _, hop := range v.Hops {
		if t := hop.TLS; t != nil && (probe.SignedByDUT(t.Basis) || ownPattern && probe.NamedLikeDUT(t.Basis)) {
			return firewallOnPath("%s showed a certificate from the firewall's CA %q (path: %s)", hop.Host, t.Issuer, v.Path)
		}
	}
	return nil
}

// vendorNames counts issuers that only bear a vendor's name. One proves nothing, as appliances
// on the open internet show such certificates; most of a run does.
type vendorNames struct {
	handshakes, named int
	issuer            string
}

func (n *vendorNames) add(v *record.Visit) {
	for _, hop := range v.Hops {
		if hop.TLS == nil {
			continue
		}
		n.handshakes++
		if probe.NamedLikeDUT(hop.TLS.Basis) {
			n.named, n.issuer = n.named+1, hop.TLS.Issuer
		}
	}
}

// check refuses if most of at least so many handshakes named a vendor.
func (n *vendorNames) check(atLeast int) error {
	if n.handshakes < atLeast || 2*n.named <= n.handshakes {
		return nil
	}
	return firewallOnPath("%d of %d handshakes showed an issuer with a firewall vendor's name, such as %q",
		n.named, n.handshakes, n.issuer)
}
