//go:build lab

// Package proxies runs the real binary behind PAC files, and behind Squid with Kerberos and NTLM.
package proxies

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is defined on it

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "ntlm-helper" {
		ntlmHelper(os.Args[2])
		return
	}
	lab.Seal()
	os.Exit(m.Run())
}

const (
	ok  = `"outcome":"ok"`
	pvp = "pure pvp --no-baseline --concurrency 512"
)

var lists = []string{"seq -f h%g.test 20 | ", "seq -f http://h%g.test/ 20 | "}

// gives wants exit 0, and each text at least so many times in the records.
func gives(t *testing.T, sh *lab.Shell, line string, times int, texts ...string) lab.Result {
	t.Helper()
	r := sh.Run(0, line)
	for _, text := range texts {
		if got := strings.Count(r.Stdout, text); got < times {
			t.Errorf("%s: %s %d times, want %d\n%.1500s\n%s", line, text, got, times, r.Stdout, r.Stderr)
		}
	}
	return r
}

// ntlmHelper is a Squid helper that takes only NTLMv2 with the password "right", and notes each
// failure in a file. curl shows that it judges rightly.
func ntlmHelper(failures string) {
	wide := func(s string) []byte { return []byte(strings.Join(strings.Split(s, ""), "\x00") + "\x00") }
	mac := func(key []byte, parts ...[]byte) []byte {
		h := hmac.New(md5.New, key)
		h.Write(bytes.Join(parts, nil))
		return h.Sum(nil)
	}
	password, nonce := md4.New(), make([]byte, 8)
	password.Write(wide("right"))
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		verb, text, _ := strings.Cut(in.Text(), " ")
		message, _ := base64.StdEncoding.DecodeString(text)
		if verb == "YR" {
			_, _ = rand.Read(nonce)
			challenge := "NTLMSSP\x00\x02\x00\x00\x00" + "\x00\x00\x00\x00\x30\x00\x00\x00" + "\x01\x82\x88\x00" +
				string(nonce) + strings.Repeat("\x00", 8) + "\x0e\x00\x0e\x00\x30\x00\x00\x00" +
				"\x02\x00\x06\x00L\x00A\x00B\x00\x00\x00\x00\x00"
			fmt.Println("TT", base64.StdEncoding.EncodeToString([]byte(challenge)))
			continue
		}
		field := func(at int) []byte {
			return message[binary.LittleEndian.Uint32(message[at+4:]):][:binary.LittleEndian.Uint16(message[at:])]
		}
		response, key := field(20), mac(password.Sum(nil), bytes.ToUpper(field(36)), field(28))
		if bytes.Equal(field(28), wide("LAB")) && hmac.Equal(response[:16], mac(key, nonce, response[16:])) {
			fmt.Println("AF alice")
			continue
		}
		file, _ := os.OpenFile(failures, os.O_APPEND|os.O_WRONLY, 0)
		fmt.Fprintln(file, "failed")
		file.Close()
		fmt.Println("NA wrong password")
	}
}
