package record

import "github.com/go-json-experiment/json/jsontext"

// Change is a transition between two PVP results of a URL.
type Change string

// The changes.
const (
	ChangeBlocked     Change = "blocked"
	ChangeAllowed     Change = "allowed" // it works again, whatever stopped it
	ChangeBroken      Change = "broken"  // a TLS error, or another page
	ChangeUnreachable Change = "unreachable"
	ChangeBypassed    Change = "bypassed"
	ChangeDecrypted   Change = "decrypted"
	ChangeSlower      Change = "slower"
	ChangeDowngraded  Change = "downgraded"
	ChangeFinding     Change = "finding" // a failing finding that the outcome does not show
	ChangeGone        Change = "gone"    // the new run did not test it
)

// Diff is what changed for a URL. One that changed in several ways has a record for each.
type Diff struct {
	Change     Change `json:"change"`
	Regression bool   `json:"regression"`
	From       string `json:"from"`
	To         string `json:"to"`

	Unknown jsontext.Value `json:",embed"`
}
