package platform

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ownerOnly gives access to this user and the system alone, whatever the parent folder allows. What is made
// inside a folder inherits it.
func ownerOnly() (*windows.SecurityAttributes, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	access, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return nil, err
	}
	attributes := &windows.SecurityAttributes{SecurityDescriptor: access}
	attributes.Length = uint32(unsafe.Sizeof(*attributes))
	return attributes, nil
}

// openPrivate opens a file that no other handle can share. A file that it creates is private.
func openPrivate(path string, how, flags uint32) (*os.File, error) {
	name, nameErr := windows.UTF16PtrFromString(path)
	attributes, err := ownerOnly()
	err = errors.Join(nameErr, err)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, attributes, how, flags, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func tempName(dir, prefix string) string { return filepath.Join(dir, prefix+rand.Text()[:12]) }

// CreateTemp makes a private file in dir, under a new name that starts with prefix.
func CreateTemp(dir, prefix string) (*os.File, error) {
	return openPrivate(tempName(dir, prefix), windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL)
}

// NamelessFile makes a file in dir that nobody else can open, and that goes when it is closed or the
// process ends.
func NamelessFile(dir, prefix string) (*os.File, error) {
	return openPrivate(tempName(dir, prefix), windows.CREATE_NEW, windows.FILE_FLAG_DELETE_ON_CLOSE)
}

// MakePrivateDir makes a folder for this user alone. One that exists is left as it is.
func MakePrivateDir(path string) error {
	path = filepath.Clean(path)
	name, nameErr := windows.UTF16PtrFromString(path)
	attributes, err := ownerOnly()
	err = errors.Join(nameErr, err, os.MkdirAll(filepath.Dir(path), 0o700))
	if err != nil {
		return err
	}
	err = windows.CreateDirectory(name, attributes)
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		return nil
	}
	return &fs.PathError{Op: "mkdir", Path: path, Err: err}
}
