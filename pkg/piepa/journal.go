package piepa

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Format is the version of the journal.
const Format = 1

// FileName is the journal's name in the state directory.
const FileName = "piepa.json"

// Phase says how far an isolation has come.
type Phase string

// The phases.
const (
	PhaseApplying  Phase = "applying"
	PhaseIsolated  Phase = "isolated"
	PhaseRestoring Phase = "restoring"
)

// Journal holds all that a restore needs. A change is added before it is made, and removed once it is
// undone.
type Journal struct {
	Format   int       `json:"format"`
	ID       string    `json:"id"`
	Phase    Phase     `json:"phase"`
	Began    time.Time `json:"began"`
	Operator string    `json:"operator"`
	TestID   string    `json:"test_id,omitzero"`
	Scope    string    `json:"scope"`
	Host     string    `json:"host"`
	Worker   Worker    `json:"worker,omitzero"`

	Prefixes []netip.Prefix `json:"persona_prefixes"`
	For      int64          `json:"for_seconds,omitzero"` // how long a plan stays armed, where the operator has said so
	Armed    []Armed        `json:"armed,omitempty"`
	Pods     []Change       `json:"pods,omitempty"`
	Routes   []Change       `json:"routes,omitempty"`

	Local Local `json:"local,omitzero"`
}

// Local is the part of a journal that the cluster never gets: host names are private, and nobody
// who can write to the cluster may choose the command that a restore runs.
type Local struct {
	Bench    Options  `json:"bench"`
	Snapshot string   `json:"snapshot,omitzero"` // of the records that apply passed on
	Hosts    []Target `json:"hosts,omitempty"`   // those that passed the DNS check
}

// Worker is the process that is at work on an isolation.
type Worker struct {
	Command string `json:"command"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	State   string `json:"state"` // the directory whose lock it holds
}

func (w Worker) String() string {
	return fmt.Sprintf("`pure %s` (process %d on %s)", w.Command, w.PID, w.Host)
}

// Armed is a plan's folder that holds armed.json, or is about to.
type Armed struct {
	Dir     string    `json:"dir"`
	Plan    string    `json:"plan,omitzero"`
	Expires time.Time `json:"expires"`
}

// String says whose isolation it is.
func (j *Journal) String() string {
	return fmt.Sprintf("isolation %s, by %s on %s since %s", j.ID, j.Operator, j.Host, j.Began.Format(time.RFC3339))
}

// Changes returns those of the pods, and then those of the routes.
func (j *Journal) Changes() []Change { return slices.Concat(j.Pods, j.Routes) }

// ReadJournal reads a journal's file. It returns nil where there is none.
func ReadJournal(path string) (*Journal, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var j *Journal
	if err == nil {
		j, err = decode(text)
	}
	if err != nil {
		return nil, fmt.Errorf("journal %s: %w", path, err)
	}
	return j, nil
}

func decode(text []byte) (*Journal, error) {
	j := &Journal{}
	err := json.Unmarshal(text, j)
	switch {
	case j.Format > Format:
		return nil, fault.Errorf("it has format %d, and this pure reads up to %d", j.Format, Format).
			WithHint("To read it, upgrade pure")
	case err != nil || j.Format < 1 || j.ID == "" || slices.Contains(j.Prefixes, netip.Prefix{}):
		return nil, errors.New("it is damaged")
	}
	return j, nil
}

func (j *Journal) encode() ([]byte, error) { return json.Marshal(j, jsontext.AllowInvalidUTF8(true)) }

// shared encodes the journal for the cluster, without its Local part.
func (j *Journal) shared() ([]byte, error) {
	c := *j
	c.Local = Local{}
	return c.encode()
}

func (j *Journal) write(path string) error {
	text, err := j.encode()
	if err == nil {
		err = platform.WriteState(path, append(text, '\n'))
	}
	if err == nil {
		err = platform.SyncParent(path)
	}
	if err != nil {
		return fault.Errorf("cannot write the journal: %w", err).
			WithHint("Free some space in the state directory, or give another --state")
	}
	return nil
}

func removeJournal(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return platform.SyncParent(path)
}
