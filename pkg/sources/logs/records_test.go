package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	eve     = `{"timestamp":"2031-01-09T05:00:00.000000-0300","src_ip":"10.1.1.1","src_port":50000,`
	zeekID  = `{"ts":1925712000.5,"uid":"C1","id.orig_h":"10.1.1.1",`
	zia     = `{ "sourcetype" : "zscalernss-web", "event" :{"time":"Thu Jan  9 08:00:00 2031","cip":"10.1.1.1",`
	azureAt = `{"time":"2031-01-09T08:00:00.123Z","category":"`
	squidAt = "1925712000.123     45 10.1.1.1 "
	cp      = `<134>1 2031-01-09T08:00:00Z gw CheckPoint 1 - [src:"10.1.1.1"; `
	umb     = `"2031-01-09 08:00:00","Branch",`
)

var vendorCases = []struct{ line, want string }{
	{cp + `action:"Accept"; resource:"http://a.test/x;y[0\]"; matched_category:"News"; method:"POST"; ` +
		`src_user_name:"ann"]`, "http://a.test/x;y[0] url allowed POST by=ann in=News"},
	{cp + `action:"Prevent"; protection_name:"Bot"; resource:"http://a.test/x"]`, "http://a.test/x url threat"},
	{cp + `action:"Prevent"; protection_name:"Virus"; resource:"invoice.zip"]`, ""},
	{cp + `action:"Accept"; sni:"a.test"; service:"8443"]`, "https://a.test:8443 sni unknown"},
	{cp + `action:"Accept"; portal_message:"see resource:\"http://b.test/\""; domain_name:"SMC User"]`, ""},
	{cp + `action:"Accept"; resource:"http://a.test/lo`, "http://a.test sni allowed"},
	{`<134>1 2031-01-09T08:00:00Z gw - - [Fields@1.3.6.1.4.1.2620 action="Drop" src="10.1.1.1" svc="80" ` +
		`resource="a.test/x"]`, "http://a.test/x url blocked guessed"},
	{`time=1925712000|hostname=gw.test|product=URL Filtering|action=Block|resource=https://a.test/?a\=1|src=10.1.1.1`,
		"https://a.test/?a=1 url blocked"},
	{"LEEF:2.0|Check Point|URL Filtering|1.0|Accept|devTime=1925712000\tsrc=10.1.1.1\taction=Accept\t" +
		"url=http://a.test/x", "http://a.test/x url allowed"},
	{`{"time":1925712000,"loguid":"{1}","action":"Accept","src":"10.1.1.1","resource":"http:\/\/a.test\/x"}`,
		"http://a.test/x url allowed"},

	{squidAt + "TCP_TUNNEL/200 900 CONNECT a.test:443 ann HIER_DIRECT/192.0.2.1 -",
		"https://a.test:443 sni allowed guessed by=ann"},
	{squidAt + "TCP_TUNNEL/200 900 CONNECT a.test:993 - HIER_DIRECT/192.0.2.1 -", ""},
	{squidAt + "TCP_DENIED/407 900 GET http://a.test/x - HIER_NONE/- text/html", "http://a.test/x url unknown GET"},
	{"Jan  9 08:00:00 proxy squid[1]: " + squidAt + "TCP_DENIED/403 900 GET https://a.test/x - HIER_NONE/- -",
		"https://a.test/x url blocked GET"},
	{squidAt + "TCP_MISS/200 900 GET ftp://a.test/x - HIER_NONE/- -", ""},
	{squidAt + "TCP_MISS/200 900 GET http://a.te", ""},
	{`10.1.1.1 - - [09/Jan/2031:05:00:00 -0300] "GET http://a.test/x HTTP/1.1" 200 9 "http://ref.test/" "curl" ` +
		`TCP_MISS:HIER_DIRECT`, "http://a.test/x url allowed GET"},
	{`10.1.1.1 - - [09/Jan/2031:08:00:00 +0000] "GET /index.html HTTP/1.1" 200 9`, ""},

	{zeekID + `"id.resp_p":8000,"method":"GET","host":"a.test","uri":"/x\\xc3\\xa9","referrer":"http://ref.test/",` +
		`"username":"u"}`, "http://a.test:8000/x%c3%a9 url unknown GET"},
	{zeekID + `"id.resp_p":3128,"method":"CONNECT","host":"a.test","uri":"a.test:443"}`,
		"https://a.test:443 sni unknown guessed"},
	{zeekID + `"id.resp_p":443,"server_name":"a.test","subject":"CN=cn.test"}`, "https://a.test sni unknown"},
	{zeekID + `"id.resp_p":53,"query":"a.test","qtype_name":"AAAA","rcode_name":"NOERROR"}`,
		"https://a.test dns unknown guessed"},
	{zeekID + `"id.resp_p":5060,"method":"INVITE","uri":"sip:ann@a.test"}`, ""},

	{eve + `"event_type":"http","dest_port":3128,"http":{"hostname":"a.test","http_port":8080,"url":"\/x",` +
		`"http_method":"GET"}}`, "http://a.test:8080/x url unknown GET"},
	{eve + `"event_type":"alert","dest_port":443,"alert":{"action":"allowed","severity":1,"metadata":{"a":["b",` +
		`"c"]}},"tls":{"sni":"a.test."}}`, "https://a.test sni threat"},
	{eve + `"event_type":"tls","dest_port":443,"tls":{"subject":"CN=cn.test"}}`, ""},
	{`{"firewall_name":"f","event":` + eve + `"event_type":"alert","alert":{"action":"blocked","severity":1},` +
		`"verdict":{"action":"pass"},"tls":{"sni":"a.test"}}}`, "https://a.test sni allowed"},

	{zia + `"proto":"HTTPS","eurl":"a.test/g?v={"a":"b"}","ua":"C:\Tools","action":"Allowed","login":"ann@corp.test"}}`,
		`https://a.test/g?v={"a":"b"} url allowed by=ann@corp.test`},
	{zia + `"proto":"HTTP","eurl":"a.test:443","reqmethod":"CONNECT","threatname":"None","action":"Allowed"}}`,
		"https://a.test:443 sni allowed guessed"},
	{zia + `"proto":"HTTP","eurl":"a.test/x","threatname":"EICAR","action":"Blocked"}}`, "http://a.test/x url threat"},
	{`Jan 09 08:00:00 zscaler-nss CEF:0|Zscaler|NSSWeblog|5.7|Allowed|Allowed|3| act=Allowed app=HTTPS cat=News ` +
		`and Media dhost=a.test src=10.1.1.1 request=a.test/x`,
		"https://a.test/x url allowed in=News and Media"},
	{"Jan 09 08:00:00 zscaler-nss: LEEF:1.0|Zscaler|NSS|4.1|Allowed|cat=Blocked\tsrc=10.1.1.1\turl=a.test/x\t" +
		"appproto=HTTP", "http://a.test/x url blocked"},

	{umb + `"10.1.1.1","198.51.100.1","","", "BLOCKED", "http://a.test/""x","http://ref.test/"`,
		`http://a.test/"x url blocked`},
	{umb + `"Branch","10.1.1.1","198.51.100.1","Allowed","28 (AAAA)","NOERROR","a.test.","News,Portals"`,
		"https://a.test dns allowed guessed in=News,Portals"},
	{umb + `"Branch","10.1.1.1","198.51.100.1","Allowed","12 (PTR)","NOERROR","a.test.",""`, ""},

	{`{"vpc_id":"v","query_timestamp":"2031-01-09T08:00:00Z","query_name":"a.test.","query_type":"A",` +
		`"rcode":"NXDOMAIN","answers":[],"srcaddr":"10.1.1.1","firewall_rule_action":"BLOCK"}`,
		"https://a.test dns blocked guessed"},
	{azureAt + `AzureFirewallApplicationRule","properties":{"msg":"HTTP  request from 10.1.1.1:5 to a.test:81. ` +
		`Url: a.test/x.cab. Action: Deny. Web Category: News"}}`,
		"http://a.test:81/x.cab url blocked in=News"},
	{azureAt + `AzureFirewallDnsProxy","properties":{"msg":"DNS Request: 10.1.1.1:5 - 7 A IN a.test. udp 50 false ` +
		`512 NOERROR qr,rd,ra 100 0.1s"}}`, "https://a.test dns unknown guessed"},
	{azureAt + `AZFWNetworkRule","properties":{"Fqdn":"a.test","Protocol":"TCP"}}`, ""},
	{`{"httpRequest":{"requestMethod":"CONNECT","remoteIp":"10.1.1.1:5"},` +
		`"jsonPayload":{"enforcedGatewaySecurityPolicy":{"hostname":"a.test:443",` +
		`"matchedRules":[{"action":"DENIED"}]}},"timestamp":"2031-01-09T08:00:00Z"}`,
		"https://a.test:443 sni blocked guessed"},

	{`{"date":"2031-01-09","time":"08:00:00","logid":"0317013312","type":"utm","subtype":"webfilter",` +
		`"srcip":"10.1.1.1","service":"HTTP","hostname":"a.test","url":"/x","action":"passthrough"}`,
		"http://a.test/x url allowed"},
	{`CEF:0|Cisco|Firepower|6.0|RNA:1003:1|CONNECTION STATISTICS|3|act=Allow rt=1925712000000 src=10.1.1.1 ` +
		`suser=9999997 request=http://a.test/x dpt=80`, "http://a.test/x url allowed"},
	{`{"EventType":"ConnectionEvent","FirstPacketSecond":1925712000,"InitiatorIP":"10.1.1.1",` +
		`"AC_RuleAction":"Block","URL":"http://a.test/x"}`, "http://a.test/x url blocked"},
	{`{"host":"collector","message":"` + squidAt + `TCP_MISS/200 9 GET http:\/\/a.test\/x - HIER_NONE/- -"}`,
		"http://a.test/x url allowed GET"},
}

func TestZeekHeadersHoldAcrossBlocks(t *testing.T) {
	const rows = 20_000
	var text strings.Builder
	for _, part := range [][2]string{
		{"ts\tid.orig_h\tmethod\thost\turi", "1925712000.1\t10.1.1.1\tGET\ta.test\t/x\n"},
		{"ts\tserver_name\tid.orig_h\tissuer\tsubject", "1925712000.1\tb.test\t10.1.1.1\tca.test\t-\n"},
	} {
		text.WriteString("#separator \\x09\n#fields\t" + part[0] + "\n" + strings.Repeat(part[1], rows))
	}
	urls, _, err := readURLs(t, text.String())
	if distinct := slices.Compact(slices.Clone(urls)); err != nil || len(urls) != 2*rows ||
		fmt.Sprint(distinct) != "[http://a.test/x https://b.test]" {
		t.Errorf("%d sightings of %v, %v", len(urls), distinct[:min(len(distinct), 4)], err)
	}
}

func TestJSONDocuments(t *testing.T) {
	one := zeekID + `"server_name":"a.test"}`
	pretty := strings.NewReplacer("{", "{\n  ", `,"`, ",\r\n  \"", `":`, `": `).Replace(one)
	for _, text := range []string{
		"[" + one + "," + one + "]", "[\n" + pretty + ",\n" + pretty + "\n]\n", pretty + "\n" + pretty,
		`{"records": [` + one + "]}\n" + `{"records":[` + one + "]}",
		fmt.Sprintf(`{"messageType":"DATA_MESSAGE","subscriptionFilters":["f"],"logEvents":[{"id":"1","message":%q},`+
			`{"message":%[1]q}]}`, one),
	} {
		if urls, _, err := readURLs(t, text); err != nil || fmt.Sprint(urls) != "[https://a.test https://a.test]" ||
			!Sniff([]byte(text)) {
			t.Errorf("%s: %v, %v", text, urls, err)
		}
	}
	if _, _, err := readURLs(t, "["+one+`,{"s3cret`); err == nil || !strings.Contains(err.Error(), "at byte") ||
		strings.Contains(err.Error(), "s3cret") {
		t.Error(err)
	}
}
