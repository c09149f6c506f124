package origin

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Bytes returns the body of a given size. Its byte at offset n is n modulo 251, a prime, so that a block
// in the wrong place shows.
func Bytes(size int64) *io.SectionReader { return io.NewSectionReader(pattern{}, 0, size) }

const period = 251

// periods holds whole periods of the pattern, so that a body is made by copying.
var periods = sync.OnceValue(func() []byte {
	b := make([]byte, 64*period)
	for i := range b {
		b[i] = byte(i % period)
	}
	return b
})

type pattern struct{}

func (pattern) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], periods()[(offset+int64(n))%period:])
	}
	return n, nil
}

// Digest returns the SHA-256 of all that r gives, in hex.
func Digest(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func serveBytes(w http.ResponseWriter, r *http.Request) {
	size, err := strconv.ParseInt(r.PathValue("size"), 10, 64)
	if err != nil || size < 0 || size > MaxBody || strings.Contains(r.Header.Get("Range"), ",") {
		http.Error(w, "ask for at most 1 GiB, and one range", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, Bytes(size))
}
