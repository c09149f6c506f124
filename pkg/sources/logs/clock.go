package logs

import (
	"bytes"
	"strings"
	"time"
)

const day = 24 * 60 * 60

// epoch reads a Unix time in seconds or any finer unit, or returns 0.
func epoch(b []byte) int64 {
	if len(b) < 10 {
		return 0
	}
	return number(b[:10])
}

// timeIn returns the time written in text, or 0. Of several, as relays stack them, the last that
// has a year wins, since the device's own comes last. A time without a zone is UTC.
func (p *parser) timeIn(text []byte) int64 {
	var assumed int64
	for at := len(text) - len("hh:mm:ss"); at > 0; at-- {
		if text[at+2] != ':' {
			continue
		}
		clock, ok := clockTime(text[at:])
		if !ok {
			continue
		}
		before, after := text[:at-1], text[at+len("hh:mm:ss"):]
		if date := numericDate(before[max(0, len(before)-len("yyyy-mm-dd")):]); date != 0 {
			return date + clock - zone(after)
		}
		year, month, dayOfMonth := namedDate(before)
		if hasPrefix(after, " 20") && digits(after[1:]) == 4 && year == 0 {
			year = number(after[1:5])
		}
		if date := midnight(year, month, dayOfMonth); date != 0 {
			return date + clock - zone(after)
		}
		if assumed == 0 {
			assumed = p.assumeYear(month, dayOfMonth, clock)
		}
	}
	p.yearAssumed = p.yearAssumed || assumed != 0
	p.assumed = assumed
	return assumed
}

// assumeYear gives a time without a year the latest year that is not in the future.
// A device's zone may put it up to a day ahead.
func (p *parser) assumeYear(month, dayOfMonth, clock int64) int64 {
	next := int64(p.now.UTC().Year()) + 1
	for year := next; year >= next-5; year-- { // far enough for 29 February
		if date := midnight(year, month, dayOfMonth); date != 0 && date+clock <= p.now.Unix()+day {
			return date + clock
		}
	}
	return 0
}

// clockTime reads the hh:mm:ss that b starts with.
func clockTime(b []byte) (seconds int64, ok bool) {
	if len(b) < 8 || b[2] != ':' || b[5] != ':' || digits(b) != 2 || digits(b[3:]) != 2 || digits(b[6:]) != 2 {
		return 0, false
	}
	h, m, s := number(b[:2]), number(b[3:5]), number(b[6:8])
	return h*3600 + m*60 + s, h < 24 && m < 60 && s <= 60
}

// numericDate reads yyyy-mm-dd or yyyy/mm/dd, or returns 0.
func numericDate(b []byte) int64 {
	if len(b) != 10 || b[4] != b[7] || b[4] != '-' && b[4] != '/' {
		return 0
	}
	return midnight(number(b[:4]), number(b[5:7]), number(b[8:]))
}

// namedDate reads the "Mar 4", "Mar 4 2026" or "2026 Mar 4" that b ends with.
func namedDate(b []byte) (year, month, dayOfMonth int64) {
	last := func() []byte {
		b = bytes.TrimRight(b, " ,")
		start := wordBefore(b, len(b))
		w := b[start:]
		b = b[:start]
		return w
	}
	w := last()
	if len(w) == 4 {
		year, w = number(w), last()
	}
	dayOfMonth = number(w)
	w = last()
	if len(w) == 3 {
		month = monthOf(w)
	}
	w = last()
	if year == 0 && len(w) == 4 && hasPrefix(w, "20") {
		year = number(w)
	}
	return year, month, dayOfMonth
}

// monthOf reads a month's name in English, Portuguese or Spanish by its first three letters, or returns 0.
func monthOf(name []byte) int64 {
	const months = "jan feb mar apr may jun jul aug sep oct nov dec " +
		"ene fev mar abr mai jun jul ago set out nov dez " +
		"                                            dic"
	var w word
	if len(name) < 3 || !isWord(name[0]) || !isWord(name[1]) || !isWord(name[2]) {
		return 0
	}
	if i := strings.Index(months, string(w.lower(name[:3]))); i >= 0 {
		return int64(i/4%12 + 1)
	}
	return 0
}

// midnight returns the start of a day in UTC, or 0 if there is no such day.
func midnight(year, month, dayOfMonth int64) int64 {
	if year <= 1970 || month < 1 || month > 12 || dayOfMonth < 1 || dayOfMonth > 31 {
		return 0
	}
	t := time.Date(int(year), time.Month(month), int(dayOfMonth), 0, 0, 0, 0, time.UTC)
	if dayOfMonth > 28 && t.Day() != int(dayOfMonth) {
		return 0
	}
	return t.Unix()
}

// zone returns the offset, in seconds, that follows a clock time and its fraction.
func zone(b []byte) int64 {
	if hasPrefix(b, ".") {
		b = b[1+digits(b[1:]):]
	}
	var minutes []byte
	switch {
	case len(b) < 5 || b[0] != '+' && b[0] != '-':
		return 0
	case digits(b[1:]) == 4:
		minutes = b[3:5]
	case digits(b[1:]) == 2 && b[3] == ':' && digits(b[4:]) == 2:
		minutes = b[4:6]
	default:
		return 0
	}
	offset := number(b[1:3])*3600 + number(minutes)*60
	if b[0] == '-' {
		return -offset
	}
	return offset
}

// timeFromHeader dates an event that has no time of its own.
func (p *parser) timeFromHeader(header []byte) {
	if p.at == 0 && len(p.url)+len(p.host) > 0 {
		p.at = p.timeIn(header)
	}
}
