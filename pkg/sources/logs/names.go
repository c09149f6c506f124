package logs

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// field is what a column of a table, or a key of a record, holds.
type field uint8

const (
	fieldNone field = iota
	fieldURL
	fieldHost
	fieldServerName
	fieldQuestion
	fieldVagueHost // a site in some logs, and the firewall or the user's computer in others
	fieldPath
	fieldQuery
	fieldSitePort // the URL's own
	fieldPort     // the connection's
	fieldProtocol
	fieldUser
	fieldAddress
	fieldTime
	fieldDate
	fieldZone
	fieldMethod
	fieldAction
	fieldStatus // a verdict in some logs, and an HTTP status in others
	fieldCategory
	fieldThreat // the name of a virus or the like
	fieldHits
	fieldSubtype
	fieldQueryType
	fieldResponseCode
	fieldRaw // a whole log line

	// What firewalls say of decryption.
	fieldErrorIndex
	fieldError
	fieldChain
	fieldProxyType
	fieldNameLength
	fieldSubject
	fieldSSLAction
	fieldSSLStatus
	fieldSSLFlags
	fieldInspected
	fieldClientFailure
	fieldFailures
	fieldOCSP
	fieldEventDetail

	fieldKinds
)

// ordinaryNames holds the names that products commonly give each field, the best first.
var ordinaryNames = [fieldKinds]string{
	fieldURL: "url urlfull urloriginal fullurl requesturl requesteduri requestedurl urlfilename targeturl " +
		"destinationurl desturl httpurl httprequesturl csuri csurl uri requesturi request resource misc " +
		"miscellaneous link weburl",
	fieldHost: "urldomain urlhost httphost httphostname cshost requesthost requestedhost referencedhost website " +
		"destinationhostname destinationhost destinationdomain desthost dsthost dstname dhost fqdn domainname",
	fieldServerName: "sni servernameindication sslservername tlssni tlsservername tlsclientservername servername",
	fieldQuestion:   "dnsquery dnsquestionname queryname qname",
	fieldVagueHost:  "site domain domínio dominio hostname destination destino host query",
	fieldPath:       "csuripath csuristem uripath urlpath requestpath requestedpath httppath path",
	fieldQuery:      "csuriquery uriquery urlquery querystring",
	fieldSitePort:   "csuriport uriport urlport",
	fieldPort:       "destinationport dstport destport dport dpt responderport",
	fieldProtocol:   "scheme csurischeme urischeme urlscheme protocol service applicationprotocol application app proto",
	fieldUser: "sourceuser srcuser srcusername sourceusername initiatoruser username usrname user suser login " +
		"usuário usuario csusername csuserdn useremail email userprincipalname userid",
	fieldAddress: "sourceaddress sourceip srcip src srcaddr initiatorip clientip clientaddress cip internalip " +
		"internalclientip idorigh client source iporigem ipdeorigem origem mostgranularidentity " +
		"policyidentitylabel identities identity policyidentity externalclientip externalip",
	fieldTime: "timestamp generatetime timegenerated timegeneratedutc eventtime datetime firstpacket " +
		"firstpacketsecond rt devtime receivetime loggedtime logtime starttime time ts datahora fechahora hora start " +
		"requesttimestampepoch",
	fieldDate:   "date data fecha day",
	fieldMethod: "httpmethod requestmethod httprequestmethod reqmethod csmethod method",
	fieldAction: "action acruleaction accesscontrolruleaction policyaction eventaction deviceaction dvcaction " +
		"simplifieddeviceaction actiontaken filteraction firewallaction ruleaction verdict disposition decision " +
		"scfilterresult act ação acao acción accion",
	fieldStatus: "status result outcome eventoutcome eventresult saction",
	fieldCategory: "urlcategory webcategory catdesc matchedcategory categorydescription category categories " +
		"categoria categoría categoryname categorynames urlcategories cscategories cscategory scfiltercategory " +
		"urlcategorylist blockedcategories urlsupercategory urlclass threatcategory rulecategory requestcontext cat",
	fieldThreat:       "threatname virusname virus malwarename xvirusid",
	fieldHits:         "repeatcount hits hitcount count cnt requests visits",
	fieldSubtype:      "threatcontenttype",
	fieldQueryType:    "querytype qtype dnsquestiontype dnsquerytype",
	fieldResponseCode: "rcode dnsresponsecode responsecode",
	fieldRaw:          "raw eventoriginal rawlog rawdata rawmessage fullmessage syslogmessage message",

	fieldErrorIndex:    "errorindex errindex",
	fieldError:         "sslflowerror errormessage error",
	fieldChain:         "chainstatus sslservercertstatus sslcertificatestatus srvcertchainvalpass",
	fieldProxyType:     "proxytype",
	fieldNameLength:    "snilength snilen",
	fieldSubject:       "subjectcommonname commonname cn",
	fieldSSLAction:     "sslactualaction",
	fieldSSLStatus:     "sslflowstatus",
	fieldSSLFlags:      "sslflowflags",
	fieldInspected:     "ssldecrypted sslinspected",
	fieldClientFailure: "cltsslfailreason clientsslhandshakefailurereason",
	fieldFailures:      "cltsslfailcount",
	fieldOCSP:          "srvocspresult",
	fieldEventDetail:   "eventsubtype",
}

// meaning is the field that a name stands for. Of several names for one field, the lowest rank wins.
type meaning struct {
	field field
	rank  int16
}

// rankChosen is the rank of a name that the user gave.
const rankChosen = -10_000

// dictionary holds the meanings of folded names.
type dictionary map[string]meaning

var ordinaryDictionary = sync.OnceValue(func() dictionary {
	d := dictionary{}
	for f, names := range ordinaryNames {
		for rank, name := range strings.Fields(names) {
			d[fold(name)] = meaning{field(f), int16(rank)}
		}
	}
	return d
})

func (d dictionary) of(name []byte) meaning {
	var buffer [64]byte
	return d[string(appendFolded(buffer[:0], name[:min(len(name), 4*len(buffer))]))]
}

func fold(name string) string { return string(appendFolded(nil, []byte(name))) }

// appendFolded appends a name in lower case and without punctuation. It leaves out the accented letters
// of Latin-1 too, so that a name is the same in UTF-8 and in Windows-1252.
func appendFolded(to, name []byte) []byte {
	for _, r := range string(name) {
		if (r < utf8.RuneSelf || r > unicode.MaxLatin1) && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			to = utf8.AppendRune(to, unicode.ToLower(r))
		}
	}
	return to
}

// siteFields are the fields that can name a site.
var siteFields = []field{fieldURL, fieldHost, fieldServerName, fieldQuestion, fieldVagueHost}

// role is a group of fields that the user is told about, and can name with a flag.
type role struct {
	name, flag string
	fields     []field // the flag's column becomes the first of these
}

var roles = [...]role{
	{"URL", "--url-column", siteFields},
	{"client", "--client-column", []field{fieldUser, fieldAddress}},
	{"time", "--time-column", []field{fieldTime, fieldDate}},
	{"verdict", "--verdict-column", []field{fieldAction, fieldStatus}},
	{"category", "--category-column", []field{fieldCategory}},
}

const (
	roleURL = iota
	roleClient
	roleTime
	roleVerdict
	roleCategory
)

// withChosen returns d with the names that the user has chosen in place of the others of their roles.
func (d dictionary) withChosen(chosen [len(roles)]string) dictionary {
	if chosen == [len(roles)]string{} {
		return d
	}
	var replaced [fieldKinds]bool
	for i, name := range chosen {
		for _, f := range roles[i].fields {
			replaced[f] = name != "" && f != fieldDate // a chosen time of day still needs its date
		}
	}
	replaced[fieldRaw] = chosen[roleURL] != ""
	own := dictionary{}
	for name, m := range d {
		switch {
		case m.field == fieldHost && replaced[fieldHost]: // it still completes a bare path
			own[name] = meaning{fieldVagueHost, m.rank - int16(len(d))}
		case m.field == fieldVagueHost, !replaced[m.field]:
			own[name] = m
		}
	}
	for i, name := range chosen {
		if name != "" {
			own[fold(name)] = meaning{roles[i].fields[0], rankChosen}
		}
	}
	return own
}
