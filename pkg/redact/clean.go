package redact

import (
	"strings"

	"pure.example/pure/pkg/normalize"
)

// Clean applies the secrets rule: it returns u, or its nearest ancestor that holds no credential
// and no personal data. With opaque, for URLs from traffic or a HAR, tokens and addresses count too.
func (r *Rules) Clean(u normalize.URL, opaque bool) (clean normalize.URL, changed bool) {
	kinds := Credential | Personal
	if opaque {
		kinds = All
	}
	clean = u
	clean.Userinfo = ""
	// Cutting the path gives it a new last segment, which is judged by other rules.
	for {
		n, pathKinds := cleanPrefix(clean, kinds)
		if n == len(clean.Path) {
			if clean.Query != "" && (Scan(clean.Query, pathKinds) != 0 || isCallback(clean.Query)) {
				clean = clean.WithoutQuery()
			}
			return clean, clean != u
		}
		clean = clean.WithoutQuery()
		clean.Path = clean.Path[:n]
	}
}

// cleanPrefix returns how much of u's path is clean, and the kinds to look for in what follows it.
func cleanPrefix(u normalize.URL, kinds Kind) (int, Kind) {
	path := u.Path[:secretPathAt(u, kinds&Opaque != 0)]
	afterName := false
	for start := 1; start < len(path); {
		end := len(path)
		if i := strings.IndexByte(path[start:], '/'); i >= 0 {
			end = start + i
		}
		segment, _, hasParams := strings.Cut(path[start:end], ";")
		segmentKinds := kinds
		if end == len(path) && isBundle(segment) {
			segmentKinds &^= Opaque
		}
		if afterName && isCode(segment) || isCookieless(segment) || startsWithCNPJ(path[start:]) ||
			Scan(segment, segmentKinds) != 0 {
			return start, kinds
		}
		if hasParams && Scan(path[start:end], kinds) != 0 {
			if strings.Trim(Decode(segment), ".") == "" {
				return start, kinds // without its parameters it would be a dot segment
			}
			return start + len(segment), kinds
		}
		oneTime := isOneTime(segment)
		afterName = oneTime || Name(segment) == Credential
		if oneTime {
			kinds |= Opaque
		}
		start = end + 1
	}
	return len(path), kinds
}

// isCookieless recognises an ASP.NET session id in the path, /(S(id))/.
func isCookieless(segment string) bool {
	return len(segment) > 5 && segment[0] == '(' && segment[2] == '(' && strings.HasSuffix(segment, "))")
}

// startsWithCNPJ finds the one id whose written form spans two segments.
func startsWithCNPJ(path string) bool {
	const layout = "dd.ddd.ddd/dddd-dd"
	return len(path) >= len(layout) && matchesLayout(path[:len(layout)], layout)
}

// isCode reports whether a segment that follows /token/ or /reset/ is its value, not a page.
func isCode(segment string) bool {
	for i := 0; i < len(segment); i++ {
		end := span(segment, i, isAlnum)
		part := segment[i:end]
		if len(part) >= 6 && !strings.EqualFold(part, "oauth2") && strings.ContainsAny(part, "0123456789") {
			return true
		}
		i = end
	}
	return IsOpaque(segment)
}

// isOneTime reports whether a segment names a page that takes a one-time value.
func isOneTime(segment string) bool {
	var buf [32]byte
	segment, _, _ = strings.Cut(segment, ".")
	switch string(fold(buf[:0], segment)) {
	case "reset", "resetpassword", "passwordreset", "verify", "verifyemail", "verification", "confirm", "confirmemail",
		"confirmation", "activate", "activation", "invite", "invitation", "invitations", "acceptinvite", "magic", "magiclink",
		"approve", "unsubscribe", "redefinirsenha", "recuperarsenha", "confirmar", "ativar", "convite":
		return true
	}
	return false
}

// isCallback recognises an OAuth redirect, however short its values.
func isCallback(query string) bool {
	if !strings.Contains(query, "code=") {
		return false
	}
	query = "&" + query
	return strings.Contains(query, "&code=") && strings.Contains(query, "&state=")
}

// secretPaths are the services whose paths hold a credential. A share link counts only as an
// opaque token does.
var secretPaths = [...]struct {
	domain, prefix string
	share          bool
}{
	{"hooks.slack.com", "/services/", false},
	{"hooks.slack.com", "/workflows/", false}, {"hooks.slack.com", "/triggers/", false},
	{"discord.com", "/api/webhooks/", false}, {"discordapp.com", "/api/webhooks/", false},
	{"api.telegram.org", "/bot", false}, {"api.telegram.org", "/file/bot", false},
	{"webhook.office.com", "/webhookb2/", false}, {"outlook.office.com", "/webhook/", false},
	{"hooks.zapier.com", "/hooks/", false}, {"maker.ifttt.com", "/trigger/", false},
	{"zoom.us", "/j/", true}, {"meet.google.com", "/", true}, {"forms.gle", "/", true}, {"goo.gl", "/", true},
	{"docs.google.com", "/document/d/", true},
	{"docs.google.com", "/spreadsheets/d/", true}, {"drive.google.com", "/file/d/", true},
	{"dropbox.com", "/s/", true}, {"dropbox.com", "/sh/", true}, {"dropbox.com", "/scl/", true}, {"box.com", "/s/", true},
	{"sharepoint.com", "/:", true}, {"sharepoint.com", "/personal/", true}, {"1drv.ms", "/", true}, {"we.tl", "/", true},
	{"wa.me", "/", true}, {"chat.whatsapp.com", "/", true}, {"discord.gg", "/", true},
	{"bit.ly", "/", true}, {"t.co", "/", true}, {"tinyurl.com", "/", true},
}

// secretPathAt returns where a known service's secret starts in u's path, or the path's length.
func secretPathAt(u normalize.URL, shares bool) int {
	host := strings.TrimSuffix(u.Host, ".")
	for i := range secretPaths {
		if p := &secretPaths[i]; (shares || !p.share) && strings.HasPrefix(u.Path, p.prefix) && within(host, p.domain) {
			return strings.LastIndexByte(p.prefix, '/') + 1
		}
	}
	return len(u.Path)
}

// Text applies the secrets rule to free text, such as a page's title: each word that holds
// something sensitive becomes Mask.
func (r *Rules) Text(s string) string {
	var b strings.Builder
	done := 0
	// Shapes come first, since a card or phone number spans words.
	for m := range Find(s, Credential|Personal) {
		b.WriteString(s[done:m.Start])
		b.WriteString(Mask)
		done = m.End
	}
	words := strings.Split(b.String()+s[done:], " ")
	for i, word := range words {
		if Scan(word, All) != 0 || r.isSecretURL(word) {
			words[i] = Mask
		}
	}
	return strings.Join(words, " ")
}

func (r *Rules) isSecretURL(word string) bool {
	if !strings.Contains(word, "/") {
		return false
	}
	u, err := normalize.Parse(word)
	if err != nil {
		return false
	}
	_, changed := r.Clean(u, true)
	return changed
}
