package redact

import "testing"

func TestNamesAreNotShortTokens(t *testing.T) {
	for _, name := range []string{
		"getUserById", "iPhone15Pro", "MacBookAir2", "XMLHttpRequest", "SearchResults", "Win10Update", "McDonalds_BR",
		"MinhaConta2", "AWSLambda101", "Q3-Report-2026", "GetHTMLPage", "PlayStation5", "en-US_Help", "Office365Pro",
	} {
		if IsOpaque(name) {
			t.Errorf("%s is taken for a token", name)
		}
	}
}
