// Package input opens what users hand to a command: files, folders, standard input and archives.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
)

// The limits on input.
const (
	// MaxLine is the longest line of text that a reader has to take.
	MaxLine = 1 << 20
	// MaxNesting is how many archives and compressions may lie inside each other.
	MaxNesting = 4
	// MaxRatio is how many times its own size an input may unpack to, beyond FreeUnpacked.
	// One gzip layer cannot reach it.
	MaxRatio = 2000
	// FreeUnpacked is how many bytes any input may unpack to.
	FreeUnpacked = 256 << 20
	// MaxHeldZip is the largest zip taken from a pipe or another archive. A zip is read from its
	// end, so it is held in memory: private data is never spooled to disk.
	MaxHeldZip = 256 << 20
	// MaxWindow is the most memory that a zstd stream may ask for.
	MaxWindow = 128 << 20
)

// HeadSize is how much of a file Head shows.
const HeadSize = 64 << 10

// Stdin is the name of standard input.
const Stdin = "standard input"

// Name returns what a path is called in messages.
func Name(path string) string {
	if path == "-" {
		return Stdin
	}
	return path
}

// File is one input, unpacked. It can be read only during the call that it is passed to.
type File struct {
	Name    string    // the path, Stdin, or ARCHIVE:MEMBER
	Size    int64     // as stored, so before decompression; -1 for a pipe
	Written time.Time // its time of modification; zero for a pipe
	*bufio.Reader
}

// Head returns the next HeadSize bytes, or all that are left, without consuming them.
func (f *File) Head() ([]byte, error) { return peek(f.Reader, HeadSize) }

func peek(r *bufio.Reader, n int) ([]byte, error) {
	head, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// Each calls fn for every file in paths, in order. A folder gives its files, sorted, at any depth,
// without hidden ones. "-", or no path at all, is stdin. Compressed files and archives are told by
// their content and unpacked. An error of fn ends the walk and is returned as it is.
func Each(paths []string, stdin io.Reader, fn func(*File) error) error {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	// A mistyped last path should not wait for the gigabytes before it.
	var files []string
	for _, path := range matchWildcards(paths) {
		found, err := expand(path, nil)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fault.Errorf("%s: the folder holds no files", path).
				WithHint("Name a file, or a folder with some that are not hidden")
		}
		files = append(files, found...)
	}
	for _, path := range files {
		if err := open(path, stdin, fn); err != nil {
			return err
		}
	}
	return nil
}

// matchWildcards replaces each pattern that names no file with its matches, as Windows' shells leave that to
// the program.
func matchWildcards(paths []string) (matched []string) {
	for _, path := range paths {
		var matches []string
		if _, err := os.Lstat(path); err != nil {
			matches, _ = filepath.Glob(path)
		}
		matches = slices.DeleteFunc(matches, func(match string) bool { return hidden(filepath.Base(match)) })
		if len(matches) == 0 {
			matches = []string{path}
		}
		matched = append(matched, matches...)
	}
	return matched
}

// expand lists the files at path. Links are followed, except back into one of parents.
func expand(path string, parents []fs.FileInfo) ([]string, error) {
	if path == "-" && parents == nil {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, cannotRead(path, err)
	case info.Mode().IsRegular(), !info.IsDir() && parents == nil:
		return []string{path}, nil
	case !info.IsDir(), slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return nil, nil // a pipe that nobody named could block for ever
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	var files []string
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		found, err := expand(filepath.Join(path, entry.Name()), append(parents, info))
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// hidden reports whether name is one that file managers add and do not show.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") && name != "." && name != ".." || name == "__MACOSX" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

func open(path string, stdin io.Reader, fn func(*File) error) error {
	u := &unpacker{fn: fn}
	if path == "-" {
		return u.unpack(Stdin, -1, countingReader{stdin, &u.packed}, 0)
	}
	f, err := os.Open(path) //nolint:gosec // The user names what to read.
	if err != nil {
		return cannotRead(path, err)
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return cannotRead(path, err)
	}
	if !info.Mode().IsRegular() {
		return u.unpack(path, -1, countingReader{f, &u.packed}, 0)
	}
	u.packed.Store(info.Size())
	u.written = info.ModTime()
	return u.unpack(path, info.Size(), f, 0)
}

func cannotRead(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.Errorf("cannot read %s: %w", name, pathErr.Err).
			WithHint("Check its name, and your right to read it")
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
