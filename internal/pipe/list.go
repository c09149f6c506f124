package pipe

import (
	"io"
	"iter"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
)

// List writes things that are not records, such as audit entries, in the output's form.
func List[T any](e *env.Env, items iter.Seq2[T, error], header []string, cells func(T) []string) error {
	o, err := OpenOutput(e)
	if err != nil {
		return err
	}
	if o.Form == FormURLs {
		return fault.Usagef("this command lists no URLs").WithHint("Use -o ndjson, table or csv")
	}
	return o.To(func(w io.Writer) error {
		rows := o.rows(w, header...)
		for item, err := range items {
			switch {
			case err != nil:
			case o.Form == FormNDJSON:
				err = json.MarshalWrite(o.JSON(w), item, json.Deterministic(true))
				if err == nil {
					_, err = io.WriteString(w, "\n")
				}
			default:
				err = rows.Add(cells(item)...)
			}
			if err != nil {
				return err
			}
		}
		return rows.Flush()
	})
}

// Each returns items as List takes them.
func Each[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
