//go:build lab

package grade

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// judge prints each case's outcome as curl and openssl see it. Its arguments are curl's for the way.
const judge = `
site() { echo "https://$1-judge$$.origin.test"; }
get() { curl -s -m 30 --cacert "$CA" $WAY "$@"; }
say() { if [ "$1" = 0 ]; then echo "$2 works"; else echo "$2 broken"; fi; }
for id in $BAD; do
  page=$(get "$(site $id)/"); code=$?
  if echo "$page" | grep -q '"marker"'; then echo "$id hidden"
  elif [ $code = 60 ] && get -k "$(site $id)/" | grep -q '"marker"'; then echo "$id passed-on"
  else echo "$id blocked"; fi
done
s=$(site sound)
[ "$(get -o /dev/null -w '%{http_version}' $s/)" = 2 ]; say $? http2
[ "$(get -r 1000-1499 $s/bytes/100000 | wc -c)" = 500 ]; say $? range
[ "$(get $s/bytes/8388608 | sha256sum)" = "$DIGEST  -" ]; say $? large-download
get --data-binary @"$CA" $s/upload | grep -q "$(sha256sum <"$CA" | cut -c-64)"; say $? upload
get "$(site tls13-only)/" | grep -q '"marker"'; say $? tls13-only
get -o /dev/null -w '%{certs}' $s/ >leaf.pem
openssl verify -x509_strict -CAfile "$CA" leaf.pem >/dev/null 2>&1; say $? strict-x509
`

func TestInspectorsAgreeWithCurlAndOpenSSL(t *testing.T) {
	n := newInternet(t)
	startOrigin(t, trusted(n)...)
	script := lab.WriteFile(n.Dir, "judge.sh", judge)
	digest, _ := origin.Digest(origin.Bytes(8 << 20))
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
		for _, level := range []lab.Level{lab.Default, lab.Good, lab.Bad} {
			lab.EachWay(t, n, name, lab.Setup{Level: level}, func(t *testing.T, way lab.Way) {
				t.Parallel()
				sh := lab.NewShell(t, "")
				res := graded(t, sh, way.Command(grade+" --timeout 1m --dut-ca "+n.DUTCA))
				got := outcomes(res)
				summary := fmt.Sprint(res.Grade, " ", got["websocket"], " ", got["event-stream"], " ", got["grpc"])
				if want := wanted[name+" "+string(level)]; summary != want {
					t.Errorf("%s, want %s\n%v", summary, want, res.Grade.Cases)
				}
				if got["client-certificate"] != "broken" {
					t.Error("a client's certificate cannot pass a firewall that decrypts")
				}
				var bad []string
				for _, c := range res.Grade.Cases {
					if c.Kind == result.KindSafety {
						bad = append(bad, c.ID)
					}
				}
				sh.Env = append(sh.Env, "CA="+n.DUTCA, "DIGEST="+digest, "BAD="+strings.Join(bad, " "))
				seen := pairs(sh.Run(0, way.Command(`sh -c 'WAY="$*" sh `+script+`' judge`)).Stdout)
				if len(seen) != 26 {
					t.Errorf("curl judged %d cases", len(seen))
				}
				for id, outcome := range seen {
					if got[id] != outcome {
						t.Errorf("%s: pure says %s, and curl %s", id, got[id], outcome)
					}
				}
			})
		}
	}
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
