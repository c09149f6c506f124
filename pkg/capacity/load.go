package capacity

import (
	"context"
	_ "embed"
	"time"

	"github.com/go-json-experiment/json"
)

//go:embed k6.js
var script string

// Generator has k6 make one load on an arm's path.
type Generator func(context.Context, *Arm, *Load) (Output, error)

// Output is what k6 left of one load.
type Output struct {
	Logs []string // of each runner that ended
	CPU  float64  // k6's share of this machine's cores, if it ran here
}

// Load is one step, as the script reads it.
type Load struct {
	Rate      float64 `json:"rate"`
	WarmUpMS  int64   `json:"warm_up_ms"`
	SustainMS int64   `json:"sustain_ms"`
	SampleMS  int64   `json:"sample_ms"` // zero for no samples
	TimeoutMS int64   `json:"timeout_ms"`
	SlowMS    int64   `json:"slow_ms"` // zero for no limit
	MaxFailed int64   `json:"max_failed"`
	MaxSlow   int64   `json:"max_slow"`
	VUs       int     `json:"vus"`
	Requests  int     `json:"requests"` // on each connection
	Sizes     []int   `json:"sizes"`    // taken in turn

	Host     string            `json:"host"`      // with KEY and NUMBER for those of a name
	IdleHost string            `json:"idle_host"` // for the request before the load
	Hosts    map[string]string `json:"hosts"`     // k6's table of addresses
	Pass     string            `json:"pass"`
	Marker   string            `json:"marker"`

	StapleSeconds int64 `json:"staple_seconds"`
	Decrypted     bool  `json:"decrypted"` // how each connection must arrive

	names []name
}

// Files returns the script k6.js, and the files that it reads.
func (l *Load) Files() (map[string]string, error) {
	step, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	pairs := make([][2]any, len(l.names))
	for i, n := range l.names {
		pairs[i] = [2]any{n.key, float32(n.until)}
	}
	names, err := json.Marshal(pairs)
	return map[string]string{"k6.js": script, "step.json": string(step), "names.json": string(names)}, err
}

// Longest is the time after which k6 must have ended, not counting its start.
func (l *Load) Longest() time.Duration {
	const recovery = 30 * time.Second // as in the script
	return recovery + time.Duration(l.WarmUpMS+l.SustainMS+3*l.TimeoutMS)*time.Millisecond
}

// planned is the number of connections in the sustain phase.
func (l *Load) planned() float64 { return l.Rate * float64(l.SustainMS) / 1000 }
