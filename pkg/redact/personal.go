package redact

import "strings"

func isMailbox(c byte) bool { return isDotted(c) || c == '+' || c >= 0x80 }

// email returns the bounds of the address around the @ at s[at], or zeros.
func email(s string, at int) (start, end int) {
	start = spanBack(s, at, isMailbox)
	domain := strings.TrimRight(s[at+1:span(s, at+1, func(c byte) bool { return isDotted(c) || c >= 0x80 })], ".-_")
	first, rest, _ := strings.Cut(domain, ".")
	if start == at || first == "" || len(rest) < 2 {
		return 0, 0
	}
	// logo@2x.png, react@18.2.0 and lib@latest.js are not mailboxes.
	if isDigit(rest[0]) && isDigit(first[len(first)-1]) || !isLetter(rest[0]) && !strings.Contains(rest, ".") ||
		isFileType(rest) {
		return 0, 0
	}
	return start, at + 1 + len(domain)
}

func isFileType(extension string) bool {
	switch strings.ToLower(extension) {
	case "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "js", "min.js", "css", "min.css", "json", "html",
		"htm", "php", "aspx", "pdf":
		return true
	}
	return false
}

// phone returns the end of a number written as +55 11 91234-5678 or (415) 555-0100 at s[i].
func phone(s string, i int) int {
	if i+1 == len(s) || !isDigit(s[i+1]) || i > 0 && isAlnum(s[i-1]) {
		return 0
	}
	digits, end := 0, 0
	for j := i + 1; j < min(len(s), i+24) && (isDigit(s[j]) || strings.IndexByte(" +-.()", s[j]) >= 0); j++ {
		if isDigit(s[j]) {
			digits, end = digits+1, j+1
		}
	}
	if digits < 10 || digits > 15 || s[i] == '(' && !strings.Contains(s[i:i+5], ")") {
		return 0
	}
	return end
}

// personalNumber returns the length of the card number, national id or IBAN that s starts with.
func personalNumber(s string) int {
	if len(s) < 11 {
		return 0
	}
	if !isDigit(s[0]) {
		return iban(s[:span(s, 0, isAlnum)])
	}
	var buf [19]byte
	digits := buf[:0]
	for i := 0; i < len(s) && len(digits) < len(buf); i++ {
		if !isDigit(s[i]) {
			if !isDigit(s[i-1]) || strings.IndexByte(" +-./", s[i]) < 0 {
				break
			}
			continue
		}
		digits = append(digits, s[i]-'0')
		if len(digits) >= 9 && (i+1 == len(s) || !isAlnum(s[i+1])) && isPersonal(s[:i+1], digits) {
			return i + 1
		}
	}
	return 0
}

func isPersonal(text string, digits []byte) bool {
	bare := len(text) == len(digits)
	switch {
	case matchesLayout(text, "ddd-dd-dddd"): // SSN
		return true
	case matchesLayout(text, "ddd.ddd.ddd-dd"), matchesLayout(text, "dd.ddd.ddd/dddd-dd"): // CPF, CNPJ
		return true
	case bare && len(digits) == 11:
		return mod11(digits[:10], 11) && mod11(digits, 11)
	case bare && len(digits) == 14 && mod11(digits[:13], 9) && mod11(digits, 9):
		return true
	}
	return (bare || span(text, 0, isDigit) == 4 && !strings.ContainsAny(text, "/.")) && isCard(digits)
}

func matchesLayout(text, layout string) bool {
	if len(text) != len(layout) {
		return false
	}
	for i := range len(text) {
		if text[i] != layout[i] && (layout[i] != 'd' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// mod11 checks the last digit of a CPF or CNPJ, whose weights run from 2 to top and start again.
func mod11(digits []byte, top int) bool {
	sum, last := 0, len(digits)-1
	for i := range last {
		sum += int(digits[last-1-i]) * (2 + i%(top-1))
	}
	return sum > 0 && sum*10%11%10 == int(digits[last])
}

// isCard checks the issuer's range as well as Luhn's digit, which one number in ten passes.
func isCard(digits []byte) bool {
	switch issuer, n := digits[0]*10+digits[1], len(digits); {
	case n == 16 && (issuer >= 22 && issuer <= 27 || issuer == 35 || issuer >= 40 && issuer <= 69):
	case n == 15 && (issuer == 34 || issuer == 37):
	case n == 14 && (issuer == 30 || issuer == 36 || issuer == 38):
	case (n == 13 || n == 19) && digits[0] == 4:
	default:
		return false
	}
	sum := 0
	for i, d := range digits {
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += int(d)
	}
	return sum%10 == 0
}

func iban(word string) int {
	if len(word) < 15 || len(word) > 34 || !isUpper(word[1]) || !isDigit(word[2]) || !isDigit(word[3]) {
		return 0
	}
	rest := 0
	for _, c := range []byte(word[4:] + word[:4]) {
		switch {
		case isDigit(c):
			rest = (rest*10 + int(c-'0')) % 97
		case isUpper(c):
			rest = (rest*100 + int(c-'A') + 10) % 97
		default:
			return 0
		}
	}
	if rest != 1 {
		return 0
	}
	return len(word)
}
