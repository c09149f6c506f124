package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsReadAsEditorsSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	for _, text := range []string{"a b", "a b\n", "\ufeffa b\r\n", "\xff\xfea\x00 \x00b\x00\r\x00\n\x00"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read("key", "", file); got != "a b" || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	t.Setenv("SOME_KEY", "c d")
	if got, err := Read("key", "SOME_KEY", ""); got != "c d" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAnErrorNamesTheKeyAndNeverItsValue(t *testing.T) {
	for _, given := range [][2]string{{"", ""}, {"hunter2", "hunter2"}, {"hunter2", ""}, {"", "hunter2"}} {
		_, err := Read("key", given[0], given[1])
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "key_") {
			t.Errorf("%q gives %v", given, err)
		}
	}
}
