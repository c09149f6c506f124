package main

import (
	"bytes"
	"cmp"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/record"
)

var recordSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	return compiler.Compile("../../docs/record.schema.json")
})

func validate(line []byte) error {
	schema, err := recordSchema()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(line))
	return cmp.Or(err, schema.Validate(value))
}

// validateStored holds every record that a script's commands have given against the published schema.
func validateStored(t testscript.T, dir string) {
	s := store.New(dir)
	snaps, _ := s.List("default", store.KindRecords) // some scripts damage their store
	for _, snap := range snaps {
		content, err := s.Open(snap)
		if err != nil {
			continue
		}
		step, _ := json.Marshal(snap.Step)
		for line, err := range record.Lines(content) {
			if err == nil {
				err = validate(record.AppendStep(nil, line, step))
			}
			if err != nil {
				t.Fatal(snap.Stage, " gave ", string(line), err)
			}
		}
	}
}

func TestTheSchemaRefusesWhatIsNoRecord(t *testing.T) {
	const start = `{"url":"https://a.test/","key":"https://a.test/","host":"a.test","site":"a.test","trail":[]`
	if err := validate([]byte(start + `,"own":1}`)); err != nil {
		t.Error(err)
	}
	for _, rest := range []string{`,"hits":"1"}`, `,"sources":["rumour"]}`, `,"as_of":"today"}`, `,"pvi":{}}`} {
		if validate([]byte(start+rest)) == nil {
			t.Errorf("it takes %s", rest)
		}
	}
}
