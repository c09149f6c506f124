package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// blockedStems are the parts of words by which any longer verdict is a block.
var blockedStems = []string{
	"block", "bloque", "denied", "deny", "negad", "not allowed", "not permitted", "disallow", "refuse", "reject",
	"forbid", "prohibit", "quarantin", "sinkhol", "gesperrt", "verweigert", "não permitido", "no permitido",
}

// actionOf reads the vendors' words for an action. A warning page is a block until the user
// clicks through it, which is logged as another event. Only a whole word that is listed means allowed.
func actionOf(action []byte) sources.Action {
	var w word
	lower := bytes.TrimSuffix(w.lower(action), []byte("."))
	switch string(lower) {
	case "":
		return sources.ActionUnknown
	case "allow", "allowed", "alert", "pass", "passed", "passthrough", "permit", "accept", "trust", "fastpath",
		"monitor", "monitored", "continue", "override", "exempt", "permitted", "accepted", "inform", "observed",
		"permitido", "permitir", "liberado", "erlaubt":
		return sources.ActionAllowed
	case "redirect", "warn", "warning", "warned", "prevent", "prevented", "override-lockout", "domain not found":
		return sources.ActionBlocked
	}
	if hasPrefix(lower, "drop") || hasPrefix(lower, "reset") {
		return sources.ActionBlocked
	}
	if len(action) > len(w) {
		lower = bytes.ToLower(action[:min(len(action), 256)])
	}
	for _, stem := range blockedStems {
		if contains(lower, stem) {
			return sources.ActionBlocked
		}
	}
	return sources.ActionUnknown
}

// isNoVerdict reports whether a word is known to say neither allowed nor blocked.
func isNoVerdict(action []byte) bool {
	var w word
	switch string(w.lower(action)) {
	case "decrypt", "do not decrypt", "inspect", "bypass", "detect", "detected", "log", "log-only", "info",
		"success", "ok", "noerror", "nxdomain", "proxied":
		return true
	}
	return isPlaceholder(action)
}

// verdictOf is actionOf, and keeps a word that it does not know for the summary.
func (e *event) verdictOf(word []byte) sources.Action {
	action := actionOf(word)
	if action == sources.ActionUnknown && !isNoVerdict(word) {
		e.strangeVerdict = word
	}
	return action
}

// actionNoVerdict stands for a vendor's word that says neither allowed nor blocked. No sighting has it.
const actionNoVerdict sources.Action = 255

// addVerdict takes one of a record's verdicts. The gravest counts.
func (e *event) addVerdict(action sources.Action, word []byte) {
	switch {
	case action == actionNoVerdict:
	case action == sources.ActionUnknown && !isNoVerdict(word):
		e.strangeVerdict = word
	default:
		e.action = max(e.action, action)
	}
}

// discountAllow forgets an "allowed" that is not the firewall's final verdict, such as a handshake's:
// the request itself may still have been blocked.
func (e *event) discountAllow() {
	if e.action == sources.ActionAllowed {
		e.action = sources.ActionUnknown
	}
}

// settleVerdict reads a word that is not known as the user has defined it. Otherwise it counts the word,
// which also outweighs an "allowed" in another field.
func (p *parser) settleVerdict() {
	for _, own := range p.ownVerdicts {
		if matchesWord(p.strangeVerdict, own.word) {
			p.addVerdict(own.action, nil)
			return
		}
	}
	p.discountAllow()
	if p.action == sources.ActionUnknown && !p.threat {
		p.countVerdict(string(p.strangeVerdict), 1)
	}
}
