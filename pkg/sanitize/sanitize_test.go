package sanitize

import (
	"io"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

func cleanText(t *testing.T, level Level, text string) (clean string, found []Request, err error) {
	rules, _ := redact.New(redact.Options{})
	var out strings.Builder
	err = Job{
		Level: level, Rules: rules, Found: func(r Request) { found = append(found, r) },
		Read: func(read func(io.Reader) error) error { return read(strings.NewReader(text)) },
	}.Clean(t.Context(), &out, new(record.Run))
	return out.String(), found, err
}

func TestEachLevelRemovesMore(t *testing.T) {
	const har = `{"log":{"entries":[{"request":{"method":"GET","url":"https://a.test/shoes?token=Zx81Kq0pLm",
		"headers":[{"name":"From","value":"ann@mail.test"},{"name":"Accept","value":"text/plain"}]},
		"response":{"content":{"mimeType":"text/html","text":"hello Zx81Kq0pLm"}}}]}}`
	for level, kept := range map[Level][]bool{
		Light: {false, true, true, true}, Medium: {false, false, false, true}, Aggressive: {false, false, false, false},
	} {
		clean, found, err := cleanText(t, level, har)
		for i, text := range []string{"Zx81Kq0pLm", "ann@mail.test", "hello", "text/plain"} {
			if strings.Contains(clean, text) != kept[i] {
				t.Errorf("%s: %q is kept: %v", level, text, !kept[i])
			}
		}
		if err != nil || len(found) != 1 || found[0].URL != "https://a.test/shoes" || !found[0].Get {
			t.Errorf("%s: %v, %v", level, found, err)
		}
	}
}

func TestWhatIsNoWholeHARIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"log":{}}`: "not a HAR", `{"log":{"entries":[{"req`: "cut off", `{"log":{"entries":[{}]}}`: "no request",
		`{"log":{"entries":[]}}{}`: "more follows",
	} {
		if _, _, err := cleanText(t, Light, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
