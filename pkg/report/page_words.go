package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// plainWords has the page's words for the fixed words of records and results.
var plainWords = map[string]string{
	"pass": "Pass", "fail": "Fail", "unproven": "Unproven", "warn": "Warning", "note": "Note",

	"active": "decrypted", "bypass": "not decrypted", "mixed": "partly decrypted", "unclassified": "unclear",
	"offline": "no handshake",

	"ok": "works", "blocked": "blocked", "tls-error": "TLS error", "unreachable": "no answer", "changed": "another page",

	"unsafe": "unsafe to request", "internal": "internal name", "ech": "name hidden by ECH",
	"address": "not a public address", "persona": "answered by a test server", "waf": "bot defence",
	"login": "sign-in needed", "status": "error status", "parked": "parked domain", "error-page": "error page",
	"no-browser": "needs a browser", "tls": "bad certificate or handshake", "issue-ratio": "too much of the run failed",
	"not-checked": "not sent through the firewall", "own-path": "our own network failed", "left-out": "not in the input",
	"not-website": "not a website", "site-down": "down without the firewall too", "portal": "sign-in portal",

	"passed-on": "passed on",

	"discover": "Found the URLs", "pvi": "Direct check", "pvp": "Firewall check", "plan": "Load plan",
	"run": "Load test", "check": "Spot check", "grade": "Grading", "cost": "Cost test", "capacity": "Capacity test",
}

func plainWord(word any) string { return cmp.Or(plainWords[fmt.Sprint(word)], fmt.Sprint(word)) }

// tone is a colour of the page, and the name of its style.
type tone string

const (
	toneBad     tone = "bad"
	toneCaution tone = "caution"
	toneGood    tone = "good"
	toneNeutral tone = "neutral"
)

// tones is keyed by verdict, severity, grade and the outcome of a grading's case.
var tones = map[string]tone{
	"pass": toneGood, "fail": toneBad, "unproven": toneCaution, "warn": toneCaution,
	"A": toneGood, "B": toneCaution, "C": toneBad, "F": toneBad,
	"blocked": toneGood, "works": toneGood, "passed-on": toneGood, "hidden": toneBad, "broken": toneBad,
	"bypassed": toneCaution,
}

func toneOf(word any) tone { return cmp.Or(tones[fmt.Sprint(word)], toneNeutral) }

var bareCommand = regexp.MustCompile(`(^| )(?:pure )?(pvi|pvp)\b`)

// advice turns a remedy into a sentence, in which a command's name reads as a command.
func advice(remedy string) string {
	if remedy == "" {
		return ""
	}
	remedy = record.Escape(bareCommand.ReplaceAllString(remedy, "${1}pure $2"))
	if strings.HasPrefix(remedy, "pure ") {
		return remedy
	}
	first, size := utf8.DecodeRuneInString(remedy)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(remedy[size:], ".") + "."
}

func pageDate(t time.Time) string {
	if t.IsZero() {
		return "unknown"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

func withCommas[N int | int64](n N) string {
	text := fmt.Sprint(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func countedWithCommas(n int, noun string) string {
	return withCommas(n) + strings.TrimPrefix(result.Counted(n, noun), strconv.Itoa(n))
}

// shortFigure writes a measurement with no more digits than a reader needs.
func shortFigure(v float64) string {
	scale := 10.0
	if math.Abs(v) >= 100 {
		return withCommas(int64(math.Round(v)))
	} else if math.Abs(v) < 1 {
		scale = 100
	}
	return strconv.FormatFloat(float64(int64(math.Round(v*scale)))/scale, 'f', -1, 64) // an integer has no minus zero
}

func signedFigure(v float64) string {
	if v > 0 {
		return "+" + shortFigure(v)
	}
	return shortFigure(v)
}

// intervalText gives no bounds for a rough figure, as they are no 95% interval.
func intervalText(i result.Interval) string {
	if i.Rough {
		return "rough"
	}
	return shortFigure(i.Low) + " to " + shortFigure(i.High)
}
