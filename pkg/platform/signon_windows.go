package platform

import (
	"bytes"
	"syscall"

	"github.com/alexbrainman/sspi"
)

// HasSingleSignOn reports whether the system can sign in as the user who is logged on.
const HasSingleSignOn = true

// SingleSignOn begins a login to a service with the scheme Negotiate or NTLM. next turns the server's
// token, which is nil at first, into ours. The library's own packages for these schemes are avoided, as
// they load a DLL at every start of the program.
func SingleSignOn(scheme, service string) (next func([]byte) ([]byte, error), release func(), err error) {
	target, err := syscall.UTF16PtrFromString(service)
	if err != nil {
		return nil, nil, err
	}
	user, err := sspi.AcquireCredentials("", scheme, sspi.SECPKG_CRED_OUTBOUND, nil)
	if err != nil {
		return nil, nil, err
	}
	login := sspi.NewClientContext(user, sspi.ISC_REQ_CONNECTION)
	next = func(challenge []byte) ([]byte, error) {
		const maxToken = 64 << 10
		token := make([]byte, maxToken)
		out := tokenBuffer(token)
		status := login.Update(target, out, tokenBuffer(challenge))
		if status != sspi.SEC_E_OK && status != sspi.SEC_I_CONTINUE_NEEDED {
			return nil, status
		}
		return bytes.Clone(token[:out.Buffers.BufferSize]), nil
	}
	return next, func() { _, _ = login.Release(), user.Release() }, nil
}

// tokenBuffer returns nil for no token, as the first step of a login must have no input.
func tokenBuffer(token []byte) *sspi.SecBufferDesc {
	if len(token) == 0 {
		return nil
	}
	buffers := make([]sspi.SecBuffer, 1)
	buffers[0].Set(sspi.SECBUFFER_TOKEN, token)
	return sspi.NewSecBufferDesc(buffers)
}
