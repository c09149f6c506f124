package result

// Capacity is what pure capacity measured. A limit is present only if its test ran.
type Capacity struct {
	Connections *Limit `json:"connections_per_second,omitzero"`
	Throughput  *Limit `json:"throughput_mbps,omitzero"`
	Mix         *Limit `json:"mix_per_second,omitzero"`

	Steps []LoadStep `json:"steps"` // in the order in which they ran
}

// Limit is the highest valid load of one test.
type Limit struct {
	Value   float64 `json:"value"`
	AtLeast bool    `json:"at_least"` // something else than the firewall ended the search
	EndedBy string  `json:"ended_by"`
}

// LoadStep is one steady load. The steps of one test, path and size make one curve.
type LoadStep struct {
	Test        string  `json:"test"`                  // connections, throughput or mix
	Path        string  `json:"path"`                  // firewall, bypass or direct
	ObjectBytes int     `json:"object_bytes,omitzero"` // unless the sizes are mixed
	Rate        float64 `json:"rate"`                  // the connections a second that were asked for
	Achieved    float64 `json:"achieved"`              // and those that ended well
	Mbps        float64 `json:"mbps"`
	DurationMS  Spread  `json:"duration_ms"` // of a request, with its handshake
	Valid       bool    `json:"valid"`
	Why         string  `json:"why,omitzero"` // it is not valid
}
