package record

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// The reasons why cost did not measure a URL, besides those of skips and pvp's outcomes.
const (
	CostSiteLimit       = "site-limit"       // busier URLs of its site stand for it
	CostCached          = "cached"           // a cache on the firewall's path answered
	CostDirectDecrypted = "direct-decrypted" // the firewall is on the direct path too
)

// Cost is a URL's timed visits, from which the result's figures are worked out.
type Cost struct {
	At       time.Time `json:"at"`
	Path     string    `json:"path"`              // through the firewall
	Direct   string    `json:"direct"`            // the path that it is compared with
	Bypass   string    `json:"bypass,omitzero"`   // the path through the firewall undecrypted
	Issuer   string    `json:"issuer,omitzero"`   // of the firewall's certificates
	Weight   float64   `json:"weight,omitzero"`   // its hits, and its share of those that it stands for
	Untested string    `json:"untested,omitzero"` // why it has no warm round
	Withheld bool      `json:"withheld,omitzero"` // by a safety rule or the limit for a site
	Detail   string    `json:"detail,omitzero"`

	BudgetMS    float64 `json:"budget_ms,omitzero"`
	PagesWanted bool    `json:"pages_wanted,omitzero"`
	Expected    bool    `json:"expected,omitzero"` // an expect rule wants the host undecrypted

	AddedMS     *float64    `json:"added_ms,omitzero"`     // to the first byte: the median of the warm rounds
	Differences []string    `json:"differences,omitempty"` // between the direct visits and the firewall's
	Lost        int         `json:"lost,omitzero"`         // rounds that failed through the firewall alone
	Rounds      []Round     `json:"rounds,omitempty"`
	Pages       []PageRound `json:"pages,omitempty"`

	Unknown jsontext.Value `json:",embed"`
}

// Round is one visit on each path, in random order.
type Round struct {
	Cold     bool   `json:"cold,omitzero"`    // the run's first visit to the host
	Decrypt  Mode   `json:"decrypt,omitzero"` // of the timed connections through the firewall
	Direct   Times  `json:"direct"`
	Firewall Times  `json:"firewall"`
	Control  *Times `json:"control,omitzero"` // a second direct visit
	Bypass   *Times `json:"bypass,omitzero"`  // only where it proved to be undecrypted
}

// Decrypted reports whether the firewall decrypted any connection of the round's visit.
func (r Round) Decrypted() bool { return r.Decrypt == ModeActive || r.Decrypt == ModeMixed }

// Times are the milliseconds from the start of a visit to the end of its first handshake, and to the
// first and the last byte of its last response.
type Times struct {
	Handshake float64 `json:"handshake"`
	FirstByte float64 `json:"first_byte"`
	LastByte  float64 `json:"last_byte"`
}

// PageRound is the milliseconds to a page's load event on each path.
type PageRound struct {
	Direct   float64 `json:"direct"`
	Firewall float64 `json:"firewall"`
}
