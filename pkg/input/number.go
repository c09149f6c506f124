package input

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// WholeNumber reads a count or a rank as spreadsheets write it: 1000, 1000.0, 1,000, 1.000, 1 000 or 1E+03.
func WholeNumber(text string) (n int64, ok bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, n >= 0
	}
	text = norm.NFKC.String(text)
	groups := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".,'’ ", r) })
	grouped := len(groups) > 1
	for _, group := range groups[min(1, len(groups)):] {
		grouped = grouped && len(group) == 3
	}
	if grouped {
		text = strings.Join(groups, "")
	}
	f, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return int64(math.Round(f)), err == nil && f >= 0 && f < 1e15 && math.Abs(f-math.Round(f)) < 1e-6
}
