package pipe

import (
	"bytes"
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/record"
)

func TestEscapedRecordsAreNotEdited(t *testing.T) {
	const title = "Café \u2028 😀 \\u00e9 \x1b"
	r := &record.Record{URL: "https://a.test/", PVI: &record.PVI{}}
	r.PVI.Title = title
	var line, escaped bytes.Buffer
	err := record.Encode(&line, r)
	step, stepErr := json.Marshal(record.Step{Stage: "pvi", Snapshot: record.DigestOf(sha256.Sum256(line.Bytes())), Of: 1})
	if err != nil || stepErr != nil {
		t.Fatal(err, stepErr)
	}
	_, err = (&asciiJSON{w: &escaped}).Write(record.AppendStep(nil, line.Bytes(), step))
	if err != nil || !strings.Contains(escaped.String(), `Caf\u00e9 \u2028 \ud83d\ude00 \\u00e9 \u001b`) {
		t.Fatalf("%v: %s", err, &escaped)
	}
	for text, flags := range map[string]string{
		escaped.String(): "", strings.Replace(escaped.String(), `f\u00e9`, "f?", 1): record.FlagEdited,
	} {
		reader := &record.Reader{Now: time.Unix(1e9, 0)}
		err := record.Each(reader.Read(t.Context(), strings.NewReader(text)), func(*record.Record) error { return nil })
		if got := strings.Join(reader.Flags(), ","); err != nil || got != flags {
			t.Errorf("%s gave %v and the flags %q, want %q", text, err, got, flags)
		}
	}
}
