package pipe

import (
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"pure.example/pure/pkg/platform"
)

// JSON returns the writer for JSON that is on its way to w, in the output's place. Each write must hold
// whole characters.
func (o *Writer) JSON(w io.Writer) io.Writer {
	if platform.PipesKeepOnlyASCII && o.Save == "" {
		return &asciiJSON{w: w}
	}
	return w
}

// asciiJSON writes each character outside ASCII as a \u escape, which leaves the JSON's value as it is.
type asciiJSON struct {
	w   io.Writer
	buf []byte
}

func (a *asciiJSON) Write(text []byte) (int, error) {
	a.buf = a.buf[:0]
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			a.buf = append(a.buf, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			a.buf = fmt.Appendf(a.buf, `\u%04x`, unit)
		}
	}
	_, err := a.w.Write(a.buf)
	if err != nil {
		return 0, err
	}
	return len(text), nil
}
