package logs

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// batchKeys hold the records in a batch or a search result of Azure, CloudWatch, Elastic, Splunk or Graylog.
var batchKeys = []string{"records", "logEvents", "events", "hits", "results", "result", "messages", "value"}

// documentStart matches JSON that is not a record a line: an array, an object over several lines,
// or a batch of records.
var documentStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A\s*(\[\s*\{\s*"|\{\s*\n\s*"|\{[^\n]*"hits"\s*:\s*\[|` +
		`\{[^\n{]*"(` + strings.Join(batchKeys, "|") + `)"\s*:\s*\[\s*[{\]])`)
})

func isDocument(head []byte) bool {
	start := bytes.TrimSpace(head[:min(len(head), 2048)])
	return (hasPrefix(start, "[") || hasPrefix(start, "{")) && documentStart().Match(start)
}

// documentLines writes the records of JSON documents to w, one a line.
func documentLines(w io.Writer, r io.Reader) error {
	limited := input.NewItemLimitReader(r, 4*input.MaxLine, "a JSON record", hintLongLine) // pretty JSON is mostly spaces
	d := jsontext.NewDecoder(limited, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var line []byte
	// value appends the next value to the line.
	value := func() error {
		limited.Renew()
		v, err := d.ReadValue()
		if err == nil {
			line, err = jsontext.AppendFormat(line, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		}
		return err
	}
	flush := func() (err error) {
		_, err = w.Write(append(line, '\n'))
		line = line[:0]
		return err
	}
	// container calls each until the array or object that starts here ends.
	container := func(each func() error) error {
		_, err := d.ReadToken()
		for err == nil && d.PeekKind() != ']' && d.PeekKind() != '}' {
			err = each()
		}
		if err == nil {
			_, err = d.ReadToken()
		}
		return err
	}
	element := func() error {
		line = line[:0]
		if err := value(); err != nil {
			return err
		}
		return flush()
	}
	// elasticHits reads a member of the object that holds Elastic's array of hits.
	elasticHits := func() error {
		line = line[:0]
		if err := value(); err != nil {
			return err
		}
		if d.PeekKind() == '[' {
			return container(element)
		}
		return value()
	}
	for {
		var err error
		limited.Renew()
		if d.PeekKind() == '[' {
			err = container(element)
		} else {
			batch := false
			line = line[:0]
			err = container(func() error {
				line = append(line, "{,"[min(len(line), 1)])
				start := len(line)
				if err := value(); err != nil {
					return err
				}
				name := strings.Trim(string(line[start:]), `"`)
				if d.PeekKind() == '[' && slices.Contains(batchKeys, name) {
					batch = true
					return container(element)
				} else if d.PeekKind() == '{' && name == "hits" {
					batch = true
					return container(elasticHits)
				}
				line = append(line, ':')
				return value()
			})
			line = append(line, '}')
			if err == nil && !batch {
				err = flush()
			}
		}
		switch flaw := input.JSONFlaw(err); {
		case limited.Err() != nil:
			return limited.Err()
		case flaw != "":
			return fault.Errorf("the log %s", flaw).WithHint("Export it again")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
