package input

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"pure.example/pure/pkg/fault"
)

// ErrLimit marks input that is past one of the package's limits.
var ErrLimit = errors.New("past a limit")

var errDamaged = errors.New("the compressed data is damaged or cut off")

// unpacker unpacks one path. Its figures span all layers, as nesting multiplies ratios.
type unpacker struct {
	fn               func(*File) error
	packed, unpacked atomic.Int64
	written          time.Time // of the innermost file that has a time
}

// container names the archive or compression that head begins, if any.
func container(head []byte) string {
	at := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x1f\x8b"):
		return "gzip"
	case at(0, "\x28\xb5\x2f\xfd"), at(0, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		return "zstd"
	case at(0, "BZh") && at(4, "1AY&SY"):
		return "bzip2"
	case at(0, "PK\x03\x04"), at(0, "PK\x05\x06"):
		return "zip"
	case at(257, "ustar\x00"), at(257, "ustar  \x00"):
		return "tar"
	case at(0, "\xfd7zXZ\x00"):
		return "xz"
	case at(0, "7z\xbc\xaf\x27\x1c"):
		return "7z"
	}
	return ""
}

func (u *unpacker) unpack(name string, size int64, src io.Reader, depth int) error {
	r := bufio.NewReaderSize(src, HeadSize)
	head, err := peek(r, 512)
	if err != nil {
		return cannotRead(name, err)
	}
	kind := container(head)
	if kind != "" && depth == MaxNesting {
		return fault.Errorf("%s: %w: archives are nested more than %d deep", name, ErrLimit, MaxNesting).
			WithHint("Unpack it first")
	}
	switch kind {
	case "":
		return u.fn(&File{name, size, u.written, r})
	case "gzip":
		z, err := gzip.NewReader(r)
		if err != nil {
			return cannotRead(name, damaged(err))
		}
		return u.unpack(name, size, ratioLimitReader{z, u}, depth+1)
	case "zstd":
		z, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(MaxWindow))
		if err != nil {
			return cannotRead(name, err)
		}
		defer z.Close()
		return u.unpack(name, size, ratioLimitReader{z, u}, depth+1)
	case "bzip2":
		return u.unpack(name, size, ratioLimitReader{bzip2.NewReader(r), u}, depth+1)
	case "tar":
		return u.tar(name, r, depth+1)
	case "zip":
		if file, ok := src.(io.ReaderAt); ok {
			return u.zip(name, file, size, depth+1)
		}
		held, err := io.ReadAll(
			NewItemLimitReader(r, MaxHeldZip, "a zip from a pipe or an archive", "Save it as a file, and name that"),
		)
		if err != nil {
			return cannotRead(name, err)
		}
		return u.zip(name, bytes.NewReader(held), int64(len(held)), depth+1)
	}
	return fault.Errorf("%s: %s is not read", name, kind).
		WithHint("Unpack it first, or use gzip, zstd, bzip2, zip or tar")
}

func (u *unpacker) zip(name string, r io.ReaderAt, size int64, depth int) error {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return cannotRead(name, damaged(err))
	}
	if slices.ContainsFunc(z.File,
		func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "mimetype" }) {
		return fault.Errorf("%s: this is a spreadsheet or an office document", name).
			WithHint("Save it as CSV or plain text")
	}
	members := slices.DeleteFunc(slices.Clone(z.File),
		func(f *zip.File) bool { return !f.Mode().IsRegular() || hiddenMember(f.Name) })
	if len(members) == 0 {
		return errNoMembers(name)
	}
	slices.SortStableFunc(members, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range members {
		if f.Flags&1 != 0 {
			return fault.Errorf("%s: the zip is encrypted", name).WithHint("Unpack it first")
		}
		member, err := f.Open()
		if err != nil {
			return cannotRead(name, err)
		}
		err = u.member(name, f.Name, f.FileInfo(), member, depth)
		_ = member.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) tar(name string, r io.Reader, depth int) error {
	archive, empty := tar.NewReader(r), true
	for {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && empty:
			return errNoMembers(name)
		case errors.Is(err, io.EOF):
			// The checksum of a compression around the tar lies past its end.
			if _, err := io.Copy(io.Discard, r); err != nil {
				return cannotRead(name, err)
			}
			return nil
		case err != nil:
			return cannotRead(name, damaged(err))
		case h.FileInfo().Mode().IsRegular() && h.Typeflag != tar.TypeXGlobalHeader && !hiddenMember(h.Name):
			empty = false
			if err := u.member(name, h.Name, h.FileInfo(), archive, depth); err != nil {
				return err
			}
		}
	}
}

func (u *unpacker) member(archive, name string, info fs.FileInfo, r io.Reader, depth int) error {
	u.written = info.ModTime()
	u.unpacked.Add(HeadSize) // so that a million empty members are not free
	return u.unpack(archive+":"+name, info.Size(), ratioLimitReader{r, u}, depth)
}

func hiddenMember(name string) bool { return slices.ContainsFunc(strings.Split(name, "/"), hidden) }

func errNoMembers(name string) error {
	return fault.Errorf("%s: the archive holds no files", name).
		WithHint("Pack it again, or name the files themselves")
}

// damaged does not wrap err, so that no reader takes a cut archive for a cut last record.
func damaged(err error) error {
	switch {
	case errors.Is(err, ErrLimit), errors.Is(err, errDamaged):
		return err
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.Errorf("%w: it needs a zstd window of over %d MiB", ErrLimit, MaxWindow>>20).
			WithHint("Unpack it first")
	}
	return fault.Errorf("%w (%s)", errDamaged, err.Error()).
		WithHint("Fetch it again, or unpack what is left of it")
}

// ratioLimitReader reads unpacked data, and fails once it is too large for its packed size.
type ratioLimitReader struct {
	r io.Reader
	u *unpacker
}

func (m ratioLimitReader) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	unpacked := m.u.unpacked.Add(int64(n))
	if unpacked > FreeUnpacked+MaxRatio*m.u.packed.Load() {
		return 0, fault.Errorf("%w: it unpacks to over %d times its size", ErrLimit, MaxRatio).
			WithHint("If you trust it, unpack it into a pipe")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// countingReader adds up what is read from a pipe.
type countingReader struct {
	r io.Reader
	n *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n.Add(int64(n))
	return n, err
}
