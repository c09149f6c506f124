//go:build lab

// Package capacity runs capacity with the real k6, through relays whose limit is known. Its checks hold
// on a busy machine; test/bench measures how close the limits come.
package capacity

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

const (
	capacity = "pure capacity --origin " + lab.PureOriginDomain + " --mode lab --step 1s "
	target   = lab.PureOriginAddress + ":443"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

func start(t *testing.T) (*lab.Internet, *lab.Shell) {
	n := lab.StartSealed(t)
	lab.StartPureOrigin(t, n, lab.PureOriginAddress, "")
	return n, lab.NewShell(t, "")
}

// wide returns a relay that decrypts, and has no limit that a test reaches.
func wide(t *testing.T, n *lab.Internet) *lab.LimitedRelay {
	return lab.StartLimitedRelay(t, target, lab.Limit{Rate: 1e6, CA: n.DUT.CA})
}

// measured runs a line, and holds its result against the schema.
func measured(t *testing.T, sh *lab.Shell, exit int, line string) *result.Result {
	t.Helper()
	r := sh.Run(exit, line)
	t.Log(r.Stderr)
	lab.WriteFile(sh.Dir, "last.json", r.Stdout)
	schema, err := jsonschema.NewCompiler().Compile("../../docs/result.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(r.Stdout))
	if err == nil {
		err = schema.Validate(value)
	}
	res := new(result.Result)
	if err == nil {
		err = json.Unmarshal([]byte(r.Stdout), res)
	}
	if err != nil {
		t.Fatal(err, r.Stdout)
	}
	return res
}

func has(res *result.Result, id string) bool {
	return slices.ContainsFunc(res.Findings, func(f result.Finding) bool { return f.ID == id })
}
