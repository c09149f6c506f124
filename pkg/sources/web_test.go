package sources

import "testing"

func TestWebName(t *testing.T) {
	for name, want := range map[string]bool{
		"a.test": true, "www.a_b.test": true, "arpa.test": true,
		"": false, "printer": false, ".test": false, "_dmarc.a.test": false, "s._domainkey.a.test": false,
		"1.2.0.192.in-addr.ARPA": false,
	} {
		if WebName([]byte(name)) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestOtherPort(t *testing.T) {
	for port, want := range map[int]bool{993: true, 853: true, 636: true, 0: false, 443: false, 8443: false} {
		if OtherPort(port) != want {
			t.Errorf("%d: want %v", port, want)
		}
	}
}
