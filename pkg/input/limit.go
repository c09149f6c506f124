package input

import (
	"errors"
	"fmt"
	"io"
)

// ItemLimitReader keeps a decoder that holds a whole item from growing without bound.
type ItemLimitReader struct {
	r            io.Reader
	limit, left  int
	item, remedy string
	err          error
}

// NewItemLimitReader returns a reader that fails once limit bytes, which are whole MiB, have gone to one item.
func NewItemLimitReader(r io.Reader, limit int, item, remedy string) *ItemLimitReader {
	return &ItemLimitReader{r: r, limit: limit, left: limit, item: item, remedy: remedy}
}

// Renew begins the next item.
func (r *ItemLimitReader) Renew() { r.left = r.limit }

func (r *ItemLimitReader) Read(p []byte) (n int, err error) {
	if r.left < 0 {
		err = fmt.Errorf("%s is %w of %d MiB\n%s", r.item, ErrLimit, r.limit>>20, r.remedy)
	} else {
		n, err = r.r.Read(p[:min(len(p), r.left+1)])
	}
	if r.left -= n; err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// Err returns why a read has failed, which a decoder may have taken for a fault of the text.
func (r *ItemLimitReader) Err() error { return r.err }
