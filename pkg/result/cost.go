package result

// Interval is a median with its 95% interval, in milliseconds.
type Interval struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Delays is how much longer one path took than another. Each figure runs from the start of the visit.
type Delays struct {
	Handshake *Interval `json:"handshake_ms,omitzero"`
	FirstByte *Interval `json:"first_byte_ms,omitzero"`
	LastByte  *Interval `json:"last_byte_ms,omitzero"`
	PageLoad  *Interval `json:"page_load_ms,omitzero"`
}

// Cost is what pure cost measured. Its own delays are firewall minus direct, on warm hosts.
type Cost struct {
	Pairs int `json:"pairs"`
	Delays

	Cold       *Delays `json:"cold,omitzero"`       // each host's first visit
	Inspection *Delays `json:"inspection,omitzero"` // decrypted minus undecrypted
	Control    *Delays `json:"control,omitzero"`    // direct minus direct

	Sites      []Payer `json:"sites,omitempty"`      // that pay most, the costliest first
	Categories []Payer `json:"categories,omitempty"` // likewise
}

// Payer is a site or a category, with its own cost.
type Payer struct {
	Name      string   `json:"name"`
	Pairs     int      `json:"pairs"`
	FirstByte Interval `json:"first_byte_ms"`
}
