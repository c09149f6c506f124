package plan

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// stagingDir, inside a plan's folder, holds the new files until all are on the disk. It is left behind
// only if pure is killed.
const stagingDir = ".pending"

// CanWrite reports why a plan with these scripts may not go into dir. It changes nothing.
func CanWrite(dir string, scripts []File) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fault.Usagef("%s is not a folder", dir).WithHint("Give --out a folder, or a name that is free")
	}
	if exists(filepath.Join(dir, FileArmed)) {
		return &fault.Refusal{
			Gate:    "isolation",
			Figures: fmt.Sprintf("the plan in %s is armed, so a test may be running from it", dir),
			Hint:    "Run `pure piepa restore` first, or give another --out",
		}
	}
	if _, err := Open(dir); err == nil || exists(filepath.Join(dir, stagingDir)) {
		return nil
	}
	names := []string{FileManifest, FileTargets, FileRecords, FileSums, FileReceipt}
	for _, script := range scripts {
		names = append(names, script.Name)
	}
	for _, name := range names {
		if exists(filepath.Join(dir, name)) {
			return fault.Usagef("%s holds a %s that is not part of a plan", dir, name).
				WithHint("Move it away, or give another --out")
		}
	}
	return nil
}

// RemoveResult removes the result and the report of a run from dir, so that they cannot be taken for those
// of a later run. The store keeps the result.
func RemoveResult(dir string) error { return remove(dir, record.FileReport, record.FileResult) }

func remove(dir string, names ...string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write unpacks a plan's archive into dir. No file is replaced until all are written, and files
// that are not the plan's stay.
func Write(dir string, archive io.Reader, receipt Receipt) error {
	fresh := !exists(dir)
	if err := write(dir, archive, receipt); err != nil {
		if fresh {
			_ = os.Remove(dir)
		}
		return fault.Errorf("cannot write the plan: %w", err).
			WithHint("Give --out a folder that you can write to and that has room")
	}
	return nil
}

func write(dir string, archive io.Reader, receipt Receipt) error {
	if err := platform.MakePrivateDir(dir); err != nil {
		return err
	}
	// The lock keeps out a second plan. Some network disks have no locks, so a failure is ignored.
	if lock, err := platform.LockDir(dir); err == nil {
		defer lock.Close()
	}
	staged, replaces := filepath.Join(dir, stagingDir), IsFolder(dir)
	defer os.RemoveAll(staged)
	names, err := unpack(staged, archive, receipt)
	if err == nil && replaces {
		err = RemoveResult(dir)
	}
	// The old manifest is removed first and the new one is moved in last, so that no engine starts on a mix of
	// two plans.
	if err == nil {
		err = remove(dir, FileManifest)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == FileManifest })
	for _, name := range append(names, FileManifest) {
		if err == nil {
			err = platform.Rename(filepath.Join(staged, name), filepath.Join(dir, name))
		}
	}
	return err
}

// unpack writes the archive's files and the receipt into dir, and returns their names.
func unpack(dir string, archive io.Reader, receipt Receipt) (names []string, err error) {
	add := func(name string, content io.Reader) error {
		names = append(names, name)
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		return cmp.Or(err, f.Sync(), f.Close())
	}
	if err := platform.MakePrivateDir(dir); err != nil {
		return nil, err
	}
	files := tar.NewReader(archive)
	for header, err := files.Next(); !errors.Is(err, io.EOF); header, err = files.Next() {
		if err == nil {
			err = add(filepath.Base(header.Name), files)
		}
		if err != nil {
			return nil, err
		}
	}
	text, err := indentedJSON(receipt)
	if err == nil {
		err = add(FileReceipt, bytes.NewReader(text))
	}
	return names, err
}
