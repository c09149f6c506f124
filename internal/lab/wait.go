package lab

import (
	"net"
	"testing"
	"time"
)

// WaitFor polls until ready returns nil, and fails the test with its last error after two minutes.
func WaitFor(t testing.TB, what string, ready func() error) {
	t.Helper()
	if err := poll(ready); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

// Await is WaitFor outside a test.
func Await(ready func() error) { check(poll(ready)) }

func poll(ready func() error) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := ready(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func listening(addr string) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}
