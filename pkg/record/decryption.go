package record

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// The causes of the failures in a firewall's log. Scripts match on these words.
const (
	LogPinned              = "pinned"
	LogClientLacksCA       = "client-lacks-ca"
	LogClientRefused       = "client-refused" // too few clients, or too scattered, to be one of the two above
	LogMissingIntermediate = "missing-intermediate"
	LogBadCertificate      = "bad-certificate"
	LogClientCertificate   = "client-certificate"
	LogHandshake           = "handshake"
	LogResources           = "firewall-resources"
	LogOther               = "other"
)

// Decryption is what a firewall's own log says of a host. The host's busiest record has it.
type Decryption struct {
	Decrypted int64        `json:"decrypted,omitzero"`
	Bypassed  int64        `json:"bypassed,omitzero"`
	Failed    []LogFailure `json:"failed,omitempty"`
	Last      time.Time    `json:"last,omitzero"`   // the newest of the host's events
	Vendor    string       `json:"vendor,omitzero"` // of the log with the failures

	// ClientsLackingCA is of the whole log, since most hosts that those clients refuse are withheld.
	ClientsLackingCA int `json:"clients_lacking_ca,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// LogFailure counts a host's failed handshakes that have one cause.
type LogFailure struct {
	Cause   string `json:"cause"`
	Count   int64  `json:"count"`
	Clients int    `json:"clients"`

	Unknown jsontext.Value `json:",embed"`
}

// Failure returns the failures with this cause, or the zero LogFailure. d may be nil.
func (d *Decryption) Failure(cause string) LogFailure {
	for i := 0; d != nil && i < len(d.Failed); i++ {
		if d.Failed[i].Cause == cause {
			return d.Failed[i]
		}
	}
	return LogFailure{}
}

// Mostly reports whether the host fails by this cause for several clients, and more often than it is decrypted.
// d may be nil.
func (d *Decryption) Mostly(cause string) bool {
	const several = 3
	f := d.Failure(cause)
	return f.Clients >= several && f.Count > d.Decrypted
}
