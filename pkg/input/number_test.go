package input

import "testing"

func TestWholeNumbersAsSpreadsheetsWriteThem(t *testing.T) {
	for _, text := range []string{"1051", "1051.0", "1051,00", "1,051", "1.051", "1\u00a0051", "1.051E+03", "１０５１"} {
		if n, ok := WholeNumber(text); n != 1051 || !ok {
			t.Errorf("%q: %d, %v", text, n, ok)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "NaN", "Inf", "10.1.1.1", "about 5"} {
		if n, ok := WholeNumber(text); ok {
			t.Errorf("%q: %d", text, n)
		}
	}
}
