package redact

import (
	"strings"
	"sync"

	"pure.example/pure/pkg/normalize"
)

// What a GET would do. These are the details of a skip, so they quote nothing of the URL.
const (
	logout      = "logout"
	unsubscribe = "unsubscribe"
	change      = "changes state"
	oneTimeLink = "one-time link"
	mailLink    = "tracked mail link"
	adClick     = "ad click"
	beacon      = "beacon"
	share       = "share button"
)

// Unsafe reports whether a GET of u acts on something, and on what, unless u is on the allow list.
func (r *Rules) Unsafe(u normalize.URL) (detail string, unsafe bool) {
	detail = Effect(u)
	if detail == "" || r.Allowed(u) {
		return "", false
	}
	return detail, true
}

// Effect returns what a GET of u would do besides reading, or nothing. It knows no allow list.
func Effect(u normalize.URL) string {
	if u.Path == "/" && u.Query == "" {
		return ""
	}
	path := Unescape(u.Path)
	if effect := endpointEffect(strings.TrimSuffix(u.Host, "."), strings.ToLower(path)); effect != "" {
		return effect
	}
	previous := ""
	for segment := range strings.SplitSeq(path[1:], "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if effect := verbEffect(segment); effect != "" {
			return effect
		}
		if isCart(previous) && isEdit(segment) {
			return change
		}
		if isOneTime(segment) && hasCode(u.Query) || isOneTime(previous) && isCode(segment) {
			return oneTimeLink
		}
		previous = segment
	}
	return queryEffect(u.Query)
}

func byWord(lists map[string]string) map[string]string {
	m := map[string]string{}
	for effect, words := range lists {
		for word := range strings.FieldsSeq(words) {
			m[word] = effect
		}
	}
	return m
}

// verbs holds the words that make a GET act. They count when they are a whole segment, a parameter's name
// or the value of an action parameter.
var verbs = sync.OnceValue(func() map[string]string {
	return byWord(map[string]string{
		logout: `logout logoff signout signoff disconnect deconnexion dconnexion endsession slo singlelogout revoke sair salir
			cerrarsesion abmelden ausloggen deslogar specialuserlogout wsignout10 logoutall`,
		unsubscribe: `unsubscribe unsub optout descadastrar descadastro desinscrever abbestellen`,
		change: `delete remove destroy cancel excluir remover apagar cancelar checkout addtocart removeitem removefromcart
			addtowishlist emptycart markread addsubscription deletecookies deletecomment deleteaccount cancelorder
			cancelsubscription deactivate upvote downvote unfollow wpcron`,
		adClick: `aclk aclick adclick pagead`,
	})
})

func verbEffect(segment string) string {
	var buf [40]byte
	stem := segment
	if dot := strings.LastIndexByte(segment, '.'); dot > 0 {
		switch strings.ToLower(segment) {
		case "vote.php", "cron.php", "subscription.php":
			return change
		case "__utm.gif":
			return beacon
		}
		switch extension := strings.ToLower(segment[dot+1:]); extension {
		case "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "js", "css":
			return "" // an image of the button is harmless
		default:
			if len(extension) <= 4 && span(extension, 0, isLetter) > 0 || extension == "action" {
				stem = segment[:dot]
			}
		}
	}
	if effect := verbs()[string(fold(buf[:0], stem))]; effect != "" {
		return effect
	}
	// One more word may stand beside the unmistakable verbs: doLogout, unsubscribe_user.
	if first, rest := nextWord(stem); rest != "" {
		second, after := nextWord(rest)
		for _, verb := range [...]string{rest, first} {
			if effect := verbs()[string(fold(buf[:0], verb))]; len(verb) >= 6 && (effect == logout || effect == unsubscribe) {
				return effect
			}
			if second == "" || after != "" {
				break
			}
		}
	}
	return ""
}

func isCart(segment string) bool {
	return equalsAny(segment, "cart", "basket", "bag", "carrinho", "wishlist")
}

func isEdit(segment string) bool {
	segment, _, _ = strings.Cut(segment, ".")
	return equalsAny(segment, "add", "update", "change", "clear", "adicionar")
}

func equalsAny(s string, words ...string) bool {
	for _, word := range words {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}

func hasCode(query string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		if isCode(Unescape(pair[strings.IndexByte(pair, '=')+1:])) {
			return true
		}
	}
	return false
}

// markers are the parameters whose presence tells what a request is for.
var markers = sync.OnceValue(func() map[string]string {
	return byWord(map[string]string{
		change:      `wpnonce csrf csrftoken sesskey formkey`,
		oneTimeLink: `oobcode resetpasswordtoken confirmationtoken otp samlresponse`,
		adClick:     `gclid dclid gbraid wbraid fbclid msclkid ttclid`,
	})
})

func queryEffect(query string) string {
	if query == "" {
		return ""
	}
	var buf [40]byte
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name = Unescape(name)
		folded := fold(buf[:0], name)
		effect := markers()[string(folded)]
		switch string(folded) {
		case "checkout": // as a parameter it is a hotel's departure date
		case "action", "do", "op", "cmd", "mode", "act", "task", "method", "wa", "acao", "title", "route", "r":
			value = Unescape(value)
			effect = verbEffect(value[strings.LastIndexByte(value, '/')+1:])
			if name == "_method" || name == "action" && equalsAny(value, "add", "vote", "trash", "approve") {
				effect = change
			}
		default:
			if effect == "" {
				effect = verbs()[string(folded)]
			}
		}
		if effect != "" {
			return effect
		}
	}
	if isCallback(query) {
		return oneTimeLink
	}
	return ""
}

// endpoints holds the URLs on which any GET acts. An empty domain is any host; a path matches whole segments.
var endpoints = [...]struct{ domain, path, effect string }{
	{"", "/ls/click", mailLink}, {"", "/wf/click", mailLink}, {"", "/wf/open", mailLink},
	{"", "/track/click", mailLink}, {"", "/track/open", mailLink},
	{"ct.sendgrid.net", "", mailLink}, {"awstrack.me", "", mailLink}, {"list-manage.com", "/track", mailLink},
	{"safelinks.protection.outlook.com", "", mailLink},
	{"urldefense.com", "", mailLink}, {"urldefense.proofpoint.com", "", mailLink},
	{"", "/pcs/click", adClick}, {"doubleclick.net", "/ddm", adClick}, {"doubleclick.net", "/clk", adClick},
	{"adclick.g.doubleclick.net", "", adClick}, {"googleadservices.com", "", adClick},
	{"", "/g/collect", beacon},
	{"", "/r/collect", beacon}, {"", "/j/collect", beacon}, {"google-analytics.com", "/collect", beacon},
	{"doubleclick.net", "/activity", beacon},
	{"doubleclick.net", "/activityi", beacon}, {"pixel.quantserve.com", "", beacon},
	{"facebook.com", "/tr", beacon}, {"bat.bing.com", "/action", beacon},
	{"facebook.com", "/sharer", share}, {"twitter.com", "/intent", share}, {"x.com", "/intent", share},
}

func endpointEffect(host, path string) string {
	for i := range endpoints {
		e := &endpoints[i]
		if rest, ok := strings.CutPrefix(path, e.path); ok && (rest == "" || !isToken(rest[0])) &&
			(e.domain == "" || within(host, e.domain)) {
			return e.effect
		}
	}
	return ""
}
