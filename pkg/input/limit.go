package input

import (
	"errors"
	"io"

	"pure.example/pure/pkg/fault"
)

// ItemLimitReader keeps a decoder that holds a whole item from growing without bound.
type ItemLimitReader struct {
	r           io.Reader
	limit, left int
	item, hint  string
	err         error
}

// NewItemLimitReader returns a reader that fails once limit bytes, which are whole MiB, have gone to one item.
func NewItemLimitReader(r io.Reader, limit int, item, hint string) *ItemLimitReader {
	return &ItemLimitReader{r: r, limit: limit, left: limit, item: item, hint: hint}
}

// Renew resets the limit for the next item.
func (r *ItemLimitReader) Renew() { r.left = r.limit }

func (r *ItemLimitReader) Read(p []byte) (n int, err error) {
	if r.left < 0 {
		err = fault.Errorf("%s is %w of %d MiB", r.item, ErrLimit, r.limit>>20).WithHint("%s", r.hint)
	} else {
		n, err = r.r.Read(p[:min(len(p), r.left+1)])
	}
	r.left -= n
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// Err returns why a read has failed, which a decoder may have taken for a fault of the text.
func (r *ItemLimitReader) Err() error { return r.err }
