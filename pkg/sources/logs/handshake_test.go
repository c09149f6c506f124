package logs

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// decryption holds a PAN-OS decryption record's error index, error, chain status, proxy type, server name,
// that name's length, and the certificate's subject.
type decryption [7]string

func (d decryption) in(format string) string {
	return fmt.Sprintf(format, d[0], d[1], d[2], d[3], d[4], d[5], d[6])
}

var panDecryptionForms = map[string]string{
	"syslog": panLine("DECRYPTION", map[int]string{
		5: "0", 26: "443", 31: "allow", 46: "%[1]s", 65: "%[2]s", 48: "%[3]s", 49: "%[4]s", 64: "%[5]s", 59: "%[6]s",
		61: "%[7]s",
	}),
	"CEF": "CEF:0|Palo Alto Networks|LF|2.0|DECRYPTION|end|3|rt=Jan 09 2031 08:00:00 src=10.1.1.1 dpt=443 act=allow " +
		"PanOSErrorIndex=%s PanOSErrorMessage=%s PanOSChainStatus=%s PanOSProxyType=%s PanOSServerNameIndication=%s " +
		"PanOSSNILength=%s PanOSCommonName=%s externalId=7",
	"LEEF": "LEEF:2.0|Palo Alto Networks|Next Generation Firewall|10.1|end|\t|cat=decryption\tsrc=10.1.1.1\t" +
		"ErrorIndex=%s\tErrorMessage=%s\tChainStatus=%s\tProxyType=%s\tServerNameIndication=%s\tSNILength=%s\t" +
		"CommonName=%s\tSequenceNo=7",
	"JSON": `{"LogType":"DECRYPTION","Subtype":"end","SourceAddress":"10.1.1.1","DestinationPort":443,"ErrorIndex":%q,` +
		`"ErrorMessage":%q,"ChainStatus":%q,"ProxyType":%q,"ServerNameIndication":%q,"SNILength":%s,"CommonName":%q}`,
	"JSON with the device's names": `{"type":"DECRYPTION","src":"10.1.1.1","action":"allow","err_index":%q,"error":%q,` +
		`"chain_status":%q,"proxy_type":%q,"sni":%q,"sni_len":"%s","cn":%q}`,
	"export": "Type,Threat/Content Type,Source address,Action,Error Index,Error,Chain Status,Proxy Type," +
		"Server Name Indication,SNI Length,Subject Common Name\nDECRYPTION,0,10.1.1.1,allow,%s,%s,%s,%s,%s,%s,%s",
	"export with the device's names": "src,err_index,error,chain_status,proxy_type,sni,sni_len,cn\n" +
		"10.1.1.1,%s,%s,%s,%s,%s,%s,%s",
}

func TestEachFormOfPANOSDecryptionRecords(t *testing.T) {
	const alert = "Received fatal alert CertificateUnknown from client"
	const issuer = ". CA Issuer URL: http://ca.test/expired-version.crt"
	whole := func(index, text, chain, proxy string) decryption {
		return decryption{index, text, chain, proxy, "a.test", "6", "cn.test"}
	}
	for _, c := range []struct {
		decryption
		want sources.Handshake
	}{
		{whole("None", "", "Trusted", "Forward"), sources.Decrypted},
		{whole("None", "", "Uninspected", "No Decrypt"), sources.Bypassed},
		{whole("None", "", "Trusted", "GlobalProtect"), sources.NotLogged},
		{whole("Resource", "", "Trusted", "Forward"), sources.ShortOfResources},
		{whole("Certificate", alert, "Trusted", "Forward"), sources.ClientRefused},
		{whole("Certificate", alert+issuer, "Trusted", "Forward"), sources.ClientRefused},
		{whole("Certificate", alert+issuer, "Untrusted", "Forward"), sources.MissingIntermediate},
		{whole("Certificate", alert, "Incomplete", "Forward"), sources.MissingIntermediate},
		{whole("Certificate", alert, "Untrusted", "Forward"), sources.BadCertificate},
		{whole("Certificate", "Expired server certificate"+issuer, "Untrusted", "Forward"), sources.BadCertificate},
		{whole("Certificate", alert, "Trusted", "No Decrypt"), sources.Bypassed},
		{decryption{"None", "", "Trusted", "Forward", "a.te", "6", "a.test"}, sources.Decrypted},
	} {
		for name, form := range panDecryptionForms {
			var got []string
			err := NewReader(Options{InOrder: true})(t.Context(), strings.NewReader(c.in(form)+"\n"), &record.Run{Now: now},
				func(batch []sources.Sighting) {
					for _, s := range batch {
						got = append(got, fmt.Sprintf("%s %s %d", s.URL, s.Client, s.Handshake))
					}
				})
			if want := fmt.Sprintf("https://a.test 10.1.1.1 %d", c.want); err != nil || strings.Join(got, ";") != want {
				t.Errorf("%s, %q: got %q, %v; want %q", name, c.decryption, got, err, want)
			}
		}
	}
}
