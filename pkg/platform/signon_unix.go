//go:build unix

package platform

import "errors"

// HasSingleSignOn reports whether the system can sign in as the user who is logged on.
const HasSingleSignOn = false

// SingleSignOn is for Windows alone.
func SingleSignOn(_, _ string) (next func([]byte) ([]byte, error), release func(), err error) {
	return nil, nil, errors.ErrUnsupported
}
