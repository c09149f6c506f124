package report

import (
	"bytes"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const maxResultFile = 64 << 20

// IsResult reports whether a file that starts with head is a result or a run's result.json.
func IsResult(head []byte) bool {
	head = bytes.TrimSpace(head)
	has := func(key string) bool { return gjson.GetBytes(head, key).Exists() }
	return bytes.HasPrefix(head, []byte("{")) && has("verdict") && (has("headline") || has("exit")) && !has("url")
}

// ReadResult reads a result, or a run's result.json, which it then returns too.
func ReadResult(r io.Reader) (*result.Result, *record.TestResult, error) {
	text, err := io.ReadAll(input.NewItemLimitReader(r, maxResultFile, "a result", "Give the file as pure wrote it"))
	if err != nil {
		return nil, nil, err
	}
	res, test := new(result.Result), (*record.TestResult)(nil)
	if gjson.GetBytes(text, "exit").Exists() {
		test = new(record.TestResult)
		err = json.Unmarshal(text, test)
		if test.Result == nil {
			test.AddTo(res)
		} else {
			res = test.Result
		}
	} else {
		err = json.Unmarshal(text, res)
	}
	// The verdict follows from the findings, so one that does not has been edited or cut.
	claimed := res.Verdict
	res.Conclude()
	ungraded := func(f result.Finding) bool { return !f.Severity.Valid() }
	if err != nil || res.Verdict != claimed || slices.ContainsFunc(res.Findings, ungraded) {
		return nil, nil, fault.Errorf("not one whole result as pure writes it").
			WithHint("Give the file unedited, or the records behind it")
	}
	return res, test, nil
}
