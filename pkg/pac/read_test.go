package pac

import "testing"

func TestLocalPath(t *testing.T) {
	for source, want := range map[string]string{
		"my%20file.pac": "my%20file.pac", "file:///etc/my%20file.pac": "/etc/my file.pac",
		"file://localhost/etc/a.pac": "/etc/a.pac",
	} {
		if got := localPath(source); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}
