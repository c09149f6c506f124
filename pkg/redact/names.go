package redact

import (
	"bytes"
	"strings"
	"sync"
)

// Kind is a set of kinds of sensitive data.
type Kind uint8

// The kinds.
const (
	Credential Kind = 1 << iota // passwords, tokens, keys, session ids, signatures
	Personal                    // e-mail addresses, user names, phones, cards, national ids, places
	Address                     // an IP or MAC address, which may be a client's
	Opaque                      // a random-looking token, which may be a share link

	All = Credential | Personal | Address | Opaque
)

type nameRule struct {
	kind    Kind
	anyWord bool // also as one word of a longer name
	byValue bool // only with a value that is no ordinary word
}

var nameRules = sync.OnceValue(func() map[string]nameRule {
	rules := map[string]nameRule{}
	for rule, names := range map[nameRule]string{
		{kind: Credential, anyWord: true}: `password passwd pwd passcode passphrase senha contrasena secret token apikey
			jwt otp totp credential credentials signature sig hmac session sess sid csrf xsrf nonce wpnonce auth
			authorization bearer cookie assertion saml samlrequest samlresponse samlart sesskey hdnts hdnea hdntl dpop`,
		{kind: Credential}: `pass pw psw pswd pin relaystate wresult wctx codeverifier oobcode keypairid cfid rlkey
			resourcekey devicecode usercode accesscode resetcode verificationcode confirmationcode activationcode
			invitecode recoverycode securitycode smscode mfacode authenticationinfo wwwauthenticate proxyauthenticate`,
		{kind: Credential, byValue: true}: `key code state ticket tk tok hash sign appid invite chave codigo`,
		{kind: Personal, anyWord: true}: `email username cpf cnpj ssn cvv cvc iban passport imei idfa gaid upn
			latitude longitude birthdate birthday dob surname telefone celular msisdn`,
		{kind: Personal}: `user usr userid uid usuario loginhint loginname loginid logonid firstname lastname fullname
			givenname familyname sobrenome dateofbirth nascimento phonenumber telephone address streetaddress endereco
			lat lon lng latlng latlon cardnumber creditcard ccnum ccnumber accountnumber accountid customerid
			employeeid deviceid machineid machinename computername nationalid taxid rg`,
		{kind: Personal, byValue: true}: `phone tel mobile mail login account card`,
		{kind: Address}: `ip ipaddr ipaddress clientip userip srcip sourceip remoteip remoteaddr uip macaddress
			forwarded xforwardedfor xrealip trueclientip cfconnectingip`,
	} {
		for name := range strings.FieldsSeq(names) {
			rules[name] = rule
		}
	}
	return rules
})

// Name returns what a parameter, header or field of this name holds, whatever its value.
// It matches whole words, so that design is not sig.
func Name(name string) Kind {
	if rule := ruleFor(name); !rule.byValue {
		return rule.kind
	}
	return 0
}

// Pair is Name for a known value. It clears values that hold nothing, and it judges the names
// that have a harmless use too: state=Texas is no secret, state=af0ifjsldkj is one.
func Pair(name, value string) Kind {
	switch value {
	case "", "true", "false", "null", "0", "1", Mask:
		return 0
	}
	rule := ruleFor(name)
	if rule.byValue && isPlainWord(value) {
		return 0
	}
	return rule.kind
}

func ruleFor(name string) nameRule {
	var buf [96]byte
	rules := nameRules()
	whole := fold(buf[:0], name)
	if rule, ok := rules[string(whole)]; ok {
		return rule
	}
	for _, end := range [...]string{"token", "password", "passwd", "secret", "sessid"} {
		if bytes.HasSuffix(whole, []byte(end)) {
			return nameRule{kind: Credential}
		}
	}
	if bytes.Contains(whole, []byte("sessionid")) || isKeyName(whole) {
		return nameRule{kind: Credential}
	}
	var found nameRule
	for word, rest := nextWord(name); word != "" && len(word) < len(name); word, rest = nextWord(rest) {
		if rule := rules[string(fold(buf[:0], word))]; rule.anyWord && found.kind != Credential {
			found = rule
		}
	}
	return found
}

// isKeyName tells api_key from sort_key.
func isKeyName(folded []byte) bool {
	owner, ok := bytes.CutSuffix(bytes.TrimSuffix(folded, []byte("id")), []byte("key"))
	if !ok {
		return false
	}
	for _, word := range [...]string{
		"api", "access", "secret", "private", "license", "licence", "subscription", "auth", "app", "application", "client",
		"consumer", "form", "session", "encryption", "signing", "master", "account", "shared", "user", "functions", "reset",
	} {
		if bytes.HasSuffix(owner, []byte(word)) {
			return true
		}
	}
	return false
}

// isPlainWord reports whether value is a short code or a plain word or two.
func isPlainWord(value string) bool {
	if len(value) <= 5 {
		return true
	}
	for i := range len(value) {
		if isDigit(value[i]) || i > 0 && isUpper(value[i]) && isLetter(value[i-1]) {
			return false
		}
	}
	return len(value) < 16
}
