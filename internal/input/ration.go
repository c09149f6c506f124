package input

import (
	"fmt"
	"io"
)

// Ration keeps a decoder that holds a whole item from growing without bound.
type Ration struct {
	r            io.Reader
	limit, left  int
	item, remedy string
}

// NewRation returns a reader that fails once limit bytes, which are whole MiB, have gone to one item.
func NewRation(r io.Reader, limit int, item, remedy string) *Ration {
	return &Ration{r, limit, limit, item, remedy}
}

// Renew begins the next item.
func (r *Ration) Renew() { r.left = r.limit }

func (r *Ration) Read(p []byte) (int, error) {
	if r.left < 0 {
		return 0, fmt.Errorf("%s is %w of %d MiB\n%s", r.item, ErrLimit, r.limit>>20, r.remedy)
	}
	n, err := r.r.Read(p[:min(len(p), r.left+1)])
	r.left -= n
	return n, err
}
