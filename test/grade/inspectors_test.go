//go:build lab

package grade

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// judge prints each case's outcome as curl and openssl see it. Its arguments are curl's for the way. A failure
// gets more tries, since e2guardian fails about one sound handshake in a thousand while it refuses bad ones.
const judge = `
site() { echo "https://$1-judge$$.origin.test"; }
get() { curl -s -m 30 --cacert "$CA" $WAY "$@"; }
say() { if eval "$2" || eval "$2" || eval "$2"; then echo "$1 works"; else echo "$1 broken"; fi; }
for try in 1 2; do get -o "#1.page$try" -w '%{exitcode} %{filename_effective}\n' "$(site "{$BAD}")/" >codes; done
while read -r code file; do
  id=${file%.page2}
  if grep -qs '"marker"' $id.page1 $id.page2; then echo "$id hidden"
  elif [ $code = 60 ] && get -k "$(site $id)/" | grep -q '"marker"'; then echo "$id passed-on"
  else echo "$id blocked"; fi
done <codes
s=$(site sound)
get -o /dev/null -w '%{http_version}\n%{certs}' $s/ >leaf.pem
say http2 '[ "$(head -1 leaf.pem)" = 2 ]'
say range '[ "$(get -r 1000-1499 $s/bytes/100000 | wc -c)" = 500 ]'
say large-download '[ "$(get $s/bytes/8388608 | sha256sum)" = "$DIGEST  -" ]'
say upload 'get --data-binary @"$CA" $s/upload | grep -q "$(sha256sum <"$CA" | cut -c-64)"'
say tls13-only 'get "$(site tls13-only)/" | grep -q \"marker\"'
say strict-x509 'openssl verify -x509_strict -CAfile "$CA" leaf.pem >/dev/null 2>&1'
host=${s#https://}
odd_hello() {
  printf 'GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' $host |
    openssl s_client -quiet -serverinfo 65392 -CAfile "$CA" -verify_return_error -connect $host:443 \
      ${WAY:+-proxy ${WAY##*/}} 2>/dev/null | grep -q '"marker"'
}
say unknown-extension odd_hello
`

const badSites = "expired,not-yet-valid,self-signed,unknown-root,wrong-name,bad-signature,non-ca-issuer," +
	"expired-intermediate,path-too-long,name-constraint,wrong-usage,critical-extension,sha1,rsa1024,revoked," +
	"tls10,tls11,rc4,3des,static-rsa"

func TestInspectorsAgreeWithCurlAndOpenSSL(t *testing.T) {
	n := newInternet(t)
	startOrigin(t, trusted(n)...)
	crls := n.Dir + "/crls.pem"
	lab.Run(t, "curl", "-sf", "-o", crls, "http://"+domain+"/crls.pem")
	// The grade, and then the outcomes of websocket, event-stream and grpc.
	wanted := map[string]string{
		"squid default": "B broken works broken", "squid good": "B works works broken",
		"squid bad": "F broken works broken", "mitmproxy default": "B works broken works",
		"mitmproxy good": "B works works works", "mitmproxy bad": "F works broken broken",
		"e2guardian default": "B broken broken broken", "e2guardian good": "B broken broken broken",
		"e2guardian bad": "F broken broken broken", "privoxy default": "C works broken broken",
		"privoxy good": "C works works broken", "privoxy bad": "F works broken broken",
		"sslsplit default": "F broken works broken", "sslsplit good": "C works works broken",
		"sslsplit bad": "F broken works broken",
	}
	for _, name := range lab.Inspectors {
		var bad atomic.Pointer[result.Result]
		for _, level := range []lab.Level{lab.Bad, lab.Default, lab.Good} {
			t.Run(name+"-"+string(level), func(t *testing.T) {
				setup := lab.Setup{Level: level}
				remedy, follows := remedies[name]
				follows = follows && level == lab.Good
				if follows {
					if bad.Load() == nil {
						t.Fatalf("this follows the remedies of %s-bad, so run that too", name)
					}
					setup = lab.Setup{Extra: remedy.settings(bad.Load(), crls)}
				}
				for _, way := range lab.StartInspector(t, n, name, setup).Ways {
					t.Run(way.Name, func(t *testing.T) {
						t.Parallel()
						res := gradeBesideCurl(t, n, way)
						got := outcomes(res)
						summary := fmt.Sprint(res.Grade, " ", got["websocket"], " ", got["event-stream"], " ", got["grpc"])
						if want := wanted[name+" "+string(level)]; summary != want {
							t.Errorf("%s, want %s\n%v", summary, want, res.Grade.Cases)
						}
						if got["client-certificate"] != "broken" || got["unknown-suite"] != "works" {
							t.Errorf("each of the five loses a client's certificate and ignores unknown suites: %v", got)
						}
						if level == lab.Bad {
							bad.Store(res)
						} else if follows {
							remedy.wantNothingElseLeft(t, res)
						}
					})
				}
			})
		}
	}
}

// gradeBesideCurl grades, and wants the judge to agree on each case. The judge works while pure waits for events.
func gradeBesideCurl(t *testing.T, n *lab.Internet, way lab.Way) *result.Result {
	sh := lab.NewShell(t, "")
	digest, _ := origin.Digest(origin.Bytes(8 << 20))
	sh.Env = append(sh.Env, "CA="+n.DUTCA, "DIGEST="+digest, "BAD="+badSites)
	var verdicts strings.Builder
	curl := sh.Command(way.Command(`sh -c 'WAY="$*" sh ` + lab.WriteFile(sh.Dir, "judge.sh", judge) + `' judge`))
	curl.Stdout = &verdicts
	if err := curl.Start(); err != nil {
		t.Fatal(err)
	}
	res := graded(t, sh, way.Command(grade+" --timeout 1m --dut-ca "+n.DUTCA))
	err := curl.Wait()
	seen := pairs(verdicts.String())
	if err != nil || len(seen) != 27 {
		t.Errorf("curl judged %d cases: %v", len(seen), err)
	}
	for _, c := range res.Grade.Cases {
		if (c.Kind == result.KindSafety || seen[c.ID] != "") && seen[c.ID] != string(c.Outcome) {
			t.Errorf("%s: pure says %s, and curl %q", c.ID, c.Outcome, seen[c.ID])
		}
		delete(seen, c.ID)
	}
	if len(seen) > 0 {
		t.Errorf("pure lacks %v", seen)
	}
	return res
}

// BenchmarkGrade times a whole grading through each inspector.
func BenchmarkGrade(b *testing.B) {
	n := newInternet(b)
	startOrigin(b, trusted(n)...)
	for _, name := range lab.Inspectors {
		b.Run(name, func(b *testing.B) {
			way, sh := lab.StartInspector(b, n, name, lab.Setup{}).Ways[0], lab.NewShell(b, "")
			for b.Loop() {
				graded(b, sh, way.Command(grade))
			}
		})
	}
}
