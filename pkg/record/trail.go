package record

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Step is one stage's entry in a trail.
type Step struct {
	Stage    string    `json:"stage"`
	Snapshot string    `json:"snapshot"` // of the stage's records before this entry was added
	Of       int64     `json:"of"`       // how many records the stage gave
	At       time.Time `json:"at,omitzero"`
	Scope    string    `json:"scope"`
	Flags    []string  `json:"flags"`
	Exit     int       `json:"exit,omitzero"` // of a stage that wrote its records and still failed
	Shard    *Shard    `json:"shard,omitzero"`

	// Only pvp sets these, so that its result can be worked out again from its records alone.
	Ended         time.Time      `json:"ended,omitzero"`
	UntestedRules []UntestedRule `json:"untested_rules,omitempty"`
}

// UntestedRule is an expect rule that covered no tested URL.
type UntestedRule struct {
	Number   int    `json:"number"` // in the config, from 1
	Rule     string `json:"rule"`
	Untested int    `json:"untested,omitzero"` // the URLs that it matches, and that showed nothing
	Withheld int    `json:"withheld,omitzero"` // those that a safety rule withheld
}

// Shard says which part of its input a stage took.
type Shard struct {
	Index int     `json:"index"`
	Sizes []int64 `json:"sizes"` // of every shard, so that an empty one is not taken for a missing one
}

// Trail is a record's provenance: a JSON array of Steps, or empty. It stays text because a
// million records share a handful of trails, which can then be compared and parsed once each.
type Trail string

// Steps parses the trail.
func (t Trail) Steps() ([]Step, error) {
	var steps []Step
	if t == "" {
		return nil, nil
	}
	err := json.Unmarshal([]byte(t), &steps)
	return steps, err
}

// NewTrail returns the trail that holds steps.
func NewTrail(steps ...Step) (Trail, error) {
	b, err := json.Marshal(steps)
	return Trail(b), err
}

// With returns the trail with one more step.
func (t Trail) With(step Step) (Trail, error) {
	text, err := json.Marshal(step)
	line := AppendStep(nil, []byte(cmp.Or(t, "[]")+"}\n"), text)
	return Trail(line[:len(line)-len("}\n")]), err
}

// MarshalJSONTo writes the trail as it is.
func (t Trail) MarshalJSONTo(enc *jsontext.Encoder) error { return enc.WriteValue(jsontext.Value(t)) }

// UnmarshalJSONFrom keeps the trail's text.
func (t *Trail) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := dec.ReadValue()
	if err != nil || v.Kind() == 'n' {
		return err
	}
	*t = Trail(v)
	return nil
}
