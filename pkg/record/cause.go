package record

// The causes of findings. Scripts match on these words.
const (
	CausePolicy       = "policy"
	CauseLargeHello   = "large-client-hello"
	CauseIntermediate = "missing-intermediate"
	CauseClientCert   = "client-certificate"
	CauseUntrusted    = "untrusted-origin"
	CauseExpired      = "expired-origin"
	CauseWrongName    = "wrong-name-origin"
	CauseSelfSigned   = "self-signed-origin"
	CauseUnknownRoot  = "unknown-root"
	CauseUnknownCA    = "unknown-ca"
	CauseHandshake    = "handshake"
	CauseDNS          = "dns"
	CauseDropped      = "dropped"
	CauseNoConnection = "no-connection"
	CauseBotDefence   = "bot-defence"
	CauseSite         = "site"
	CauseContent      = "content"
)
