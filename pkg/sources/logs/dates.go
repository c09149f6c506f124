package logs

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"unicode"

	"pure.example/pure/pkg/fault"
)

// dateOrder says how 01/02/2026 is read.
type dateOrder uint8

const (
	orderUnknown dateOrder = iota
	dayFirst
	monthFirst
)

var (
	errAmbiguous = errors.New("can have the day or the month first")
	errNoDate    = errors.New("is no date that pure can read")
	errOrder     = errors.New("has day and month in another order than the rest")
)

func orderOf(text string) (dateOrder, error) {
	order, ok := map[string]dateOrder{"": orderUnknown, "dmy": dayFirst, "mdy": monthFirst}[strings.ToLower(text)]
	if !ok {
		return 0, fault.Usagef("--date-order is %q", text).WithHint("Use dmy or mdy")
	}
	return order, nil
}

// readDate reads a time as consoles and spreadsheets write it, and returns the order of day and
// month as far as it is then known. Without a zone it is UTC.
func readDate(text string, order dateOrder) (int64, dateOrder, error) {
	if at, ok := numericTime(text); ok {
		return at, order, nil
	}
	date, clock := cutClock(text)
	if at, ok := numericTime(strings.TrimSpace(date)); ok { // from a column of days beside one of times
		return at + clock, order, nil
	}
	var numbers []int64
	var month int64
	for _, w := range strings.FieldsFunc(date, func(r rune) bool { return !unicode.IsDigit(r) }) {
		numbers = append(numbers, number([]byte(w)))
	}
	for _, w := range strings.FieldsFunc(date, func(r rune) bool { return !unicode.IsLetter(r) }) {
		month = cmp.Or(monthOf([]byte(w)), month)
	}
	var year, dayOfMonth int64
	switch {
	case month > 0 && len(numbers) == 2 && numbers[0] > 31:
		year, dayOfMonth = numbers[0], numbers[1]
	case month > 0 && len(numbers) == 2:
		dayOfMonth, year = numbers[0], numbers[1]
	case len(numbers) != 3:
		return 0, order, errNoDate
	case numbers[0] > 31:
		year, month, dayOfMonth = numbers[0], numbers[1], numbers[2]
	default:
		var err error
		order, err = inferOrder(order, numbers[0], numbers[1], strings.Contains(date, "."))
		if err != nil {
			return 0, order, err
		}
		dayOfMonth, month, year = numbers[0], numbers[1], numbers[2]
		if order == monthFirst {
			dayOfMonth, month = month, dayOfMonth
		}
	}
	if year < 100 {
		year += 2000
	}
	if start := midnight(year, month, dayOfMonth); start != 0 {
		return start + clock, order, nil
	}
	return 0, order, errNoDate
}

// inferOrder returns the order of day and month, from a date's first two numbers and the order known so far.
func inferOrder(order dateOrder, a, b int64, dotted bool) (dateOrder, error) {
	var shown dateOrder
	switch {
	case a > 12:
		shown = dayFirst
	case b > 12:
		shown = monthFirst
	case order != orderUnknown || a == b:
		return order, nil
	case dotted: // nobody writes the month first with dots
		return dayFirst, nil
	default:
		return order, errAmbiguous
	}
	if order != orderUnknown && order != shown {
		return order, errOrder
	}
	return shown, nil
}

// numericTime reads a Unix time, 20260304, or a spreadsheet's count of days.
func numericTime(text string) (int64, bool) {
	const serialAtEpoch = 25569
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch whole := int64(n); {
	case err != nil || !(n > serialAtEpoch && n < 1e19):
		return 0, false
	case n < 80000:
		return int64((n-serialAtEpoch)*day + 0.5), true
	case n < 1e8:
		at := midnight(whole/10000, whole/100%100, whole%100)
		return at, at != 0
	}
	for n >= 1e10 {
		n /= 1000
	}
	return int64(n), n >= 1e9
}

// cutClock takes "h:mm[:ss][.fff][ PM][ zone]" out of text, and returns its seconds after midnight UTC.
func cutClock(text string) (date string, seconds int64) {
	b := []byte(text)
	colon := find(b, 0, ':')
	if colon+3 <= len(b) && colon >= 4 && digits(b[colon-4:]) == 4 { // 04/Mar/2026:10:15:00
		colon = find(b, colon+1, ':')
	}
	if colon < 1 || colon+3 > len(b) {
		return text, 0
	}
	start := colon - 1
	if start > 0 && isDigit(b[start-1]) {
		start--
	}
	hour, rest := number(b[start:colon]), b[colon+3:]
	seconds = number(b[colon+1:colon+3]) * 60
	if len(rest) >= 3 && rest[0] == ':' {
		seconds, rest = seconds+number(rest[1:3]), rest[3:]
	}
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		rest = rest[1+digits(rest[1:]):]
	}
	date = text[:start]
	for _, w := range strings.Fields(strings.ToLower(string(rest))) {
		w = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(w, ".", ""), "utc"), "gmt")
		switch {
		case w == "am":
			hour %= 12
		case w == "pm":
			hour = hour%12 + 12
		case strings.HasPrefix(w, "+") || strings.HasPrefix(w, "-"):
			seconds -= zone([]byte(w))
		default:
			date += " " + w
		}
	}
	return date, hour*3600 + seconds
}
