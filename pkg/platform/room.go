package platform

import (
	"crypto/rand"
	"errors"
	"io"
)

// CheckRoom finds out whether so many bytes can be written in a folder. It writes them, since free space
// does not show a quota, and leaves nothing behind.
func CheckRoom(dir string, size int64) error {
	file, err := NamelessFile(dir, ".room")
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, size) // a file system may compress zeros away
	return errors.Join(err, file.Close())
}
