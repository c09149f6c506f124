package grade

import (
	"context"
	"crypto/tls"
	"net"
	"slices"

	utls "github.com/refraction-networking/utls"
)

// privateID is kept for private use among both suites and extensions, so no firewall knows it. A firewall
// may have learnt to pass over browsers' GREASE values (RFC 8701) alone, so the hello has both kinds.
const privateID = 0xff70

// unknownValue adds to a hello something that a server must ignore.
type unknownValue func(*utls.ClientHelloSpec)

func addUnknownSuites(hello *utls.ClientHelloSpec) {
	hello.CipherSuites = slices.Insert(hello.CipherSuites, 0, utls.GREASE_PLACEHOLDER, privateID)
}

func addUnknownExtensions(hello *utls.ClientHelloSpec) {
	hello.Extensions = slices.Insert[[]utls.TLSExtension, utls.TLSExtension](hello.Extensions, 0,
		&utls.UtlsGREASEExtension{}, &utls.GenericExtension{Id: privateID, Data: []byte("pure")})
}

// handshakeWithUnknown uses uTLS, since crypto/tls sends only what it knows. The rest of the hello is ordinary.
func (c *client) handshakeWithUnknown(ctx context.Context, raw net.Conn) (net.Conn, error) {
	hello := &utls.ClientHelloSpec{
		CipherSuites: []uint16{
			utls.TLS_AES_128_GCM_SHA256, utls.TLS_AES_256_GCM_SHA384, utls.TLS_CHACHA20_POLY1305_SHA256,
			utls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, utls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
			utls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, utls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
			utls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, utls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
		},
		Extensions: []utls.TLSExtension{
			&utls.SNIExtension{},
			&utls.ExtendedMasterSecretExtension{},
			&utls.RenegotiationInfoExtension{},
			&utls.SupportedCurvesExtension{Curves: []utls.CurveID{utls.X25519, utls.CurveP256, utls.CurveP384}},
			&utls.SupportedPointsExtension{SupportedPoints: []byte{0}},
			&utls.SignatureAlgorithmsExtension{SupportedSignatureAlgorithms: []utls.SignatureScheme{
				utls.ECDSAWithP256AndSHA256, utls.PSSWithSHA256, utls.PKCS1WithSHA256,
				utls.ECDSAWithP384AndSHA384, utls.PSSWithSHA384, utls.PKCS1WithSHA384,
			}},
			&utls.ALPNExtension{AlpnProtocols: c.config.NextProtos},
			&utls.SupportedVersionsExtension{Versions: []uint16{utls.VersionTLS13, utls.VersionTLS12}},
			&utls.KeyShareExtension{KeyShares: []utls.KeyShare{{Group: utls.X25519}}},
		},
	}
	c.unknown(hello)
	conn := utls.UClient(raw, &utls.Config{ServerName: c.host, InsecureSkipVerify: true}, utls.HelloCustom)
	if err := conn.ApplyPreset(hello); err != nil {
		return nil, err
	}
	err := conn.HandshakeContext(ctx)
	state := conn.ConnectionState()
	c.state = tls.ConnectionState{
		Version: state.Version, CipherSuite: state.CipherSuite, PeerCertificates: state.PeerCertificates,
	}
	return conn, err
}
