package harm

import (
	"strings"
	"testing"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

func TestOfCategory(t *testing.T) {
	for want, names := range map[Kind]string{
		Threat: `malware|command-and-control|grayware|compromised-website|scanning-activity|high-risk|news,high-risk|
			Malicious Websites|Spam URLs|Crypto Mining|Potentially Unwanted Program|Command Control Callbacks|C2|CnC|C&C|
			Command & Control|Drive-by Downloads/Exploits|High Risk Sites and Locations|Cryptomining|Potentially Harmful|
			DNS Tunneling VPN|Mobile Threats|Botnets|Spyware and Adware|Ebanking Fraud|Indicators of Compromise (IOC)|
			Domain Generated Algorithm|Scam|Bogon|Potential DNS Rebinding|Critical Risk|Crypto Mining & Blockchain|
			Cross-site Scripting|Suspicious Content|Suspicious Destination|Unauthorized Communication|Advanced Security|
			Criminal Activity|CriminalActivity|MALWARE_SITE|A Network Trojan was detected`,
		ChildAbuse: `Child Abuse|Child Abuse Content|child-abuse|Child Sexual Abuse|ChildAbuseImages|malware,CSAM`,
		None: `|low-risk|medium-risk|high,risk|Information Security|Child Education|Cryptocurrency|Scampi Recipes|Mining|
			Exploitation Films|Drug Abuse|dynamic-dns|newly-registered-domain|Hacking|Remote Control|EC2 Hosting`,
	} {
		for name := range strings.SplitSeq(names, "|") {
			if got := OfCategory(name); got != want {
				t.Errorf("%q is %q, want %q", name, got, want)
			}
		}
	}
}

func parse(t *testing.T, text string) normalize.URL {
	t.Helper()
	u, err := normalize.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestForbids(t *testing.T) {
	var learnt, restored Set
	learnt.Add(parse(t, "http://bad.test/"), Threat)
	learnt.Add(parse(t, "bad.test"), NeverAllowed)
	learnt.Add(parse(t, "a.test/dl/"), Threat)
	learnt.AddStandIn(parse(t, "share.test"), Threat)
	learnt.Add(parse(t, "games.test"), NeverAllowed)
	learnt.Add(parse(t, "a.test/submit"), NeverGET)
	learnt.Add(parse(t, "bad.test/worse"), ChildAbuse)
	restored.Restore(learnt.Lasting())
	for _, c := range []struct {
		asked, target string
		want          Kind
	}{
		{"a.test", "https://bad.test:8443/x?y", Threat},
		{"bad.test/x", "bad.test/x", Threat},
		{"a.test", "bad.test/worse/1", ChildAbuse},
		{"a.test", "a.test/dl/x/y.exe", Threat},
		{"a.test", "a.test/dlx", None},
		{"a.test", "share.test/x", Threat},
		{"share.test/docs", "share.test/docs/1", None},
		{"share.test/docs", "share.test/", Threat},
		{"a.test", "games.test/x", NeverAllowed},
		{"games.test", "games.test", None},
		{"a.test", "a.test/submit", NeverGET},
		{"a.test", "a.test/submit?x", None},
	} {
		asked, target := parse(t, c.asked), parse(t, c.target)
		if got := learnt.Forbids(asked, target); got != c.want {
			t.Errorf("%s to %s is %q, want %q", c.asked, c.target, got, c.want)
		}
		if c.want < Threat {
			c.want = None
		}
		if got := restored.Forbids(asked, target); got != c.want {
			t.Errorf("restored, %s to %s is %q, want %q", c.asked, c.target, got, c.want)
		}
	}
}

func TestOf(t *testing.T) {
	for want, skip := range map[Kind]*record.Skip{
		None:         {Reason: record.ReasonLogin, Detail: "threat"},
		Other:        {Reason: record.ReasonUnsafe, Detail: "logout"},
		NeverAllowed: {Reason: record.ReasonUnsafe, Detail: "never allowed"},
		Threat:       {Reason: record.ReasonUnsafe, Detail: "threat"},
	} {
		if got := Of(skip); got != want {
			t.Errorf("%+v is %q", skip, got)
		}
	}
}

func TestAStoredPageLosesPartsThatAreNowHarmful(t *testing.T) {
	rules, err := redact.New(redact.Options{})
	if err != nil {
		t.Fatal(err)
	}
	screen := Screen{Set: new(Set), Rules: rules, Run: new(record.Run)}
	screen.Add(parse(t, "https://threat.test/"), Threat)
	screen.Add(parse(t, "https://forbidden.test/"), ChildAbuse)
	r := &record.Record{URL: "https://a.test/", Host: "a.test", PVI: new(record.PVI)}
	r.PVI.Browser = &record.Browser{Hosts: []string{"a.test", "cdn.test", "forbidden.test", "threat.test"}}
	if !screen.Keeps(r) || r.Skip != nil || strings.Join(r.Hosts(), " ") != "a.test cdn.test" {
		t.Errorf("hosts %v, skip %v", r.Hosts(), r.Skip)
	}
}
