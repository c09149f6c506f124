// Package sources defines what every reader of logs, captures and lists hands to the catalog.
package sources

import (
	"context"
	"io"

	"pure.example/pure/pkg/record"
)

// Action is what the firewall did with a request.
type Action uint8

// The actions.
const (
	ActionUnknown Action = iota // not logged, or only a proxy's 407 challenge
	ActionAllowed
	ActionBlocked    // by policy
	ActionThreat     // blocked or flagged as malware, phishing or the like
	ActionChildAbuse // in such a category, whatever the firewall did
)

// Method is a request's method, as far as a replay cares.
type Method uint8

// The methods.
const (
	MethodUnknown Method = iota // not logged, or CONNECT
	MethodGet                   // or HEAD
	MethodOther                 // POST and the like
)

// Sighting is one event that names a URL or a host, before normalising and redaction.
// Its byte slices may point into the reader's buffer: they are valid only during Emit.
type Sighting struct {
	URL      []byte // with a scheme; the origin alone where only a host is known
	Client   []byte // the user name, else the address; empty if neither is known
	Category []byte // in the source's own words
	At       int64  // Unix seconds; 0 if unknown
	Hits     int32  // a repeat count; 0 counts as 1
	Rank     int32  // in List
	List     *record.List
	Skip     *record.Skip // set where the source knows that the URL must not be replayed
	Source   record.Source
	Evidence record.Evidence
	Action   Action
	Method   Method

	Handshake Handshake
	Firewall  Firewall // whose log tells of Handshake

	Yearless      uint16 // the number of its log, if the year of At is assumed
	SchemeGuessed bool
}

// Emit takes a batch of sightings. It is safe for concurrent use, and its result does not
// depend on the order of its calls.
type Emit func([]Sighting)

// Reader reads one input to its end; text has been decoded by then.
// It counts on run what it read and what it skipped, and
// never puts an identity or a URL in a count's name, a note or an error.
type Reader func(ctx context.Context, r io.Reader, run *record.Run, emit Emit) error
