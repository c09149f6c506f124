package input

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, w io.Writer, s string) {
	t.Helper()
	_, err := io.WriteString(w, s)
	must(t, err)
}

func gz(t *testing.T, s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	put(t, w, s)
	must(t, w.Close())
	return b.String()
}

func zst(t *testing.T, s string) string {
	w, err := zstd.NewWriter(nil)
	must(t, err)
	return string(w.EncodeAll([]byte(s), nil))
}

func zipped(t *testing.T, pairs ...string) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := 0; i < len(pairs); i += 2 {
		w, err := z.Create(pairs[i])
		must(t, err)
		put(t, w, pairs[i+1])
	}
	must(t, z.Close())
	return b.String()
}

func tarred(t *testing.T, name, s string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(s)), Mode: 0o600}))
	put(t, w, s)
	must(t, w.Close())
	return b.String()
}

func read(stdin string, paths ...string) (string, error) {
	var got []string
	err := Each(paths, strings.NewReader(stdin), func(f *File) error {
		b, err := io.ReadAll(f)
		got = append(got, f.Name+"="+string(b))
		return err
	})
	return strings.Join(got, " "), err
}

func TestContainersAreToldByContent(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct{ in, want string }{
		"plain":       {"one", "f=one"},
		"empty":       {"", "f="},
		"gzip":        {gz(t, "one"), "f=one"},
		"joined gzip": {gz(t, "one") + gz(t, "two"), "f=onetwo"},
		"zstd":        {zst(t, "one"), "f=one"},
		"zip":         {zipped(t, "b", "two", "d/", "", "__MACOSX/._a", "x", "a", gz(t, "one")), "f:a=one f:b=two"},
		"tar.gz":      {gz(t, tarred(t, "./a", "one")), "f:./a=one"},
		"zip in gzip": {gz(t, zipped(t, "a", "one")), "f:a=one"},
	} {
		must(t, os.WriteFile("f", []byte(c.in), 0o600))
		if got, err := read("", "f"); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
		if got, err := read(c.in); strings.ReplaceAll(got, Stdin, "f") != c.want || err != nil {
			t.Errorf("%s from a pipe: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b", "d/a/z", "d/.DS_Store", "d/.git/x", "none/.keep"} {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte("x"), 0o600))
	}
	must(t, os.Symlink("..", "d/a/loop"))
	if got, err := read("in", "d", "-"); got != "d/a/z=x d/b=x standard input=in" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for path, want := range map[string]string{"none": "holds no files", "missing": "cannot read missing: no such file"} {
		if got, err := read("", "d", path); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: read %q, then %v; want %q at once", path, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	long := gz(t, strings.Repeat("some text ", 1000))
	for _, c := range []struct{ in, want string }{
		{gz(t, gz(t, gz(t, gz(t, gz(t, "x"))))), "nested more than 4"},
		{long[:len(long)-9], "damaged or cut off"},
		{zipped(t, "a", "one")[:40], "damaged or cut off"},
		{zipped(t), "holds no files"},
		{zipped(t, "[Content_Types].xml", ""), "Save it as CSV"},
		{"\xfd7zXZ\x00", "xz is not read"},
		{gz(t, strings.Repeat(zst(t, strings.Repeat("0", 1<<20)), 2000)), "times its size"},
	} {
		err := Each(nil, strings.NewReader(c.in), func(f *File) error {
			_, err := io.Copy(io.Discard, f)
			return err
		})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"":                      "",
		"a\xff\x00é":            "a\xff\x00é",
		"\xf0raw":               "\xf0raw",
		"\xef\xbb\xbfa\xe9":     "a\xe9",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
	} {
		if got, err := io.ReadAll(Text(strings.NewReader(in))); string(got) != want || err != nil {
			t.Errorf("Text(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
	if _, err := io.ReadAll(Text(iotest.ErrReader(io.ErrClosedPipe))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a read error became %v", err)
	}
}

func TestWildcards(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"b.log", "a.log", ".hidden.log", "a.txt", "[a].txt"} {
		must(t, os.WriteFile(name, []byte("x"), 0o600))
	}
	if got, err := read("", "*.log", "[a].txt"); got != "a.log=x b.log=x [a].txt=x" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := read("", "*.csv"); err == nil || !strings.Contains(err.Error(), "cannot read *.csv") {
		t.Errorf("a pattern without a match gave %v", err)
	}
}
