// Package harm says which URLs must not be contacted, and why.
package harm

import "pure.example/pure/pkg/record"

// Kind is a reason not to contact a URL. A greater kind is more severe.
type Kind uint8

// The kinds. Stored marks depend on the numbers of Threat and ChildAbuse.
const (
	None         Kind = iota
	Other             // a GET would act on something, or the skip's detail is unknown
	NeverGET          // the logs show only other methods
	NeverAllowed      // the firewall blocked every request
	Threat            // malware, phishing or the like; only allow_replay lifts it
	ChildAbuse        // never contacted or written; nothing lifts it
)

var details = [...]string{
	Other: "marked in the input", NeverGET: "never seen as GET", NeverAllowed: "never allowed",
	Threat: "threat", ChildAbuse: "forbidden category",
}

// String returns the detail of an unsafe skip of this kind.
func (k Kind) String() string { return details[k] }

// Of returns the kind of a skip, which is None unless its reason is unsafe.
func Of(s *record.Skip) Kind {
	if s == nil || s.Reason != record.ReasonUnsafe {
		return None
	}
	for _, k := range []Kind{NeverGET, NeverAllowed, Threat} {
		if s.Detail == k.String() {
			return k
		}
	}
	return Other
}
