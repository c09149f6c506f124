package platform

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
)

// CheckRoom finds out whether so many bytes can be written in a folder. It writes them, since free space
// does not show a quota, and leaves nothing behind.
func CheckRoom(dir string, size int64) error {
	file, err := os.CreateTemp(dir, ".room")
	if err != nil {
		return err
	}
	unlinkErr := os.Remove(file.Name())
	_, err = io.CopyN(file, rand.Reader, size) // a file system may compress zeros away
	err = errors.Join(err, file.Close())
	if unlinkErr != nil { // Windows removes no open file
		return errors.Join(err, os.Remove(file.Name()))
	}
	return err
}
