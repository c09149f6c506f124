package record

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
)

// SetURL makes u the record's URL, with the key, host and site that follow from it. What was
// measured for another URL says nothing of this one, and goes.
func (r *Record) SetURL(u normalize.URL) {
	key := u.Key()
	if r.Key != "" && r.Key != key {
		r.PVI, r.PVP, r.Decrypt, r.Cost = nil, nil, nil, nil
	}
	if r.Host != "" && r.Host != u.Host {
		r.Decryption = nil
	}
	r.URL, r.Key, r.Host, r.Site = u.String(), key, u.Host, u.Site()
	r.SchemeGuessed = r.SchemeGuessed || u.SchemeGuessed
}

// decode turns a line that is not blank into a record. Its errors never quote the line, which
// may hold a secret.
func decode(line []byte) (*Record, error) {
	r := new(Record)
	if line[0] != '{' {
		r.URL = string(line)
	} else if err := json.Unmarshal(line, r); err != nil {
		if !isKey(gjson.GetBytes(line, "key").Str) && gjson.ValidBytes(line) && isLogLine(line) {
			return nil, errLogLine
		}
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
			return nil, fault.Errorf("not a record: %s has the wrong type or form", wrong.JSONPointer).
				WithHint("Correct that field: docs/records.md lists them all")
		}
		return nil, fault.Errorf("not one whole JSON record: it %s", cmp.Or(input.JSONFlaw(err), "is not valid JSON")).
			WithHint("Was the stage before this one cut off? After jq, use `jq -c`. Logs, " +
				"captures and HAR files go to `pure discover`")
	}
	return r, nil
}

// isKey reports whether text starts as the key of a record does.
func isKey(text string) bool {
	return strings.HasPrefix(text, "http") || strings.HasPrefix(text, "ws://") || strings.HasPrefix(text, "wss://")
}

// complete fills in what follows from the URL.
func (r *Record) complete(now time.Time) error {
	if r.URL == "" {
		return fault.Errorf("not a record: it has no \"url\"").
			WithHint("Logs, captures and HAR files go to `pure discover`")
	}
	if len(r.Unknown) > 0 && !isKey(r.Key) && isLogLine(r.Unknown) {
		return errLogLine
	}
	u, err := normalize.Parse(r.URL)
	if err != nil {
		return fault.Errorf("neither a record nor a web URL: %w", err).
			WithHint("Logs, captures, HAR files and spreadsheets go to `pure discover`")
	}
	if r.Key == "" && len(r.Sources) == 0 { // typed by hand
		r.Sources, r.Evidence = []Source{SourceManual}, EvidenceList
		if r.AsOf.IsZero() {
			r.AsOf = now
		}
	}
	// The gates trust the host and the site, so they are derived and never taken from the line.
	r.SetURL(u)
	return nil
}
