package result

import "time"

// Line is a stored result in short, as the history lists it. A figure is present only if it was measured.
type Line struct {
	At       time.Time `json:"at"`
	Command  string    `json:"command"`
	Verdict  Verdict   `json:"verdict"`
	Headline string    `json:"headline"`
	Firewall string    `json:"firewall"`

	Wanted    int       `json:"wanted"`
	Tested    int       `json:"tested"`
	Share     float64   `json:"share"`              // of what was asked for
	Decrypted *float64  `json:"decrypted,omitzero"` // the share of the hosts that work over TLS
	FirstByte *Interval `json:"cost_first_byte_ms,omitzero"`
	Grade     Letter    `json:"grade,omitzero"`
	Open      int       `json:"open"` // the findings that are no notes

	Result string `json:"result"` // the snapshot that holds it whole
}
