package sources

// Handshake is what a firewall's log says of its decryption of a connection.
type Handshake uint8

// The outcomes of a handshake. Those from ClientRefused on are failures.
const (
	NotLogged Handshake = iota
	Decrypted
	Bypassed
	ClientRefused // the client's alert against the firewall's certificate for a sound site
	MissingIntermediate
	BadCertificate
	ClientCertificate
	NoCommonCipher // or version
	ShortOfResources
	OtherFailure
)

// Failed reports whether the handshake failed.
func (h Handshake) Failed() bool { return h >= ClientRefused }

// Firewall is a make of firewall whose log tells of decryption.
type Firewall uint8

// The makes.
const (
	PANOS Firewall = iota + 1
	FortiGate
	CiscoFTD
	Zscaler
)

// String returns the make's name in records.
func (f Firewall) String() string {
	return [...]string{"", "panos", "fortigate", "cisco-ftd", "zscaler"}[f]
}
