package input

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSONFlaw says what is wrong with a text that gave a syntax error, and returns nothing for any
// other error. The error's own words would quote the text, which may hold a secret.
func JSONFlaw(err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	flaw := "is not valid JSON"
	switch {
	case !ok:
		return ""
	case errors.Is(err, io.ErrUnexpectedEOF):
		flaw = "is cut off"
	case strings.HasSuffix(syntax.Err.Error(), "max depth"): // the library's limit, whose error has no name
		flaw = "is nested more than 10,000 deep"
	}
	return fmt.Sprintf("%s at byte %d", flaw, syntax.ByteOffset)
}
