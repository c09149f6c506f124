package logs

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"unicode"
)

// column is what a column of an export holds.
type column int

const (
	colURL column = iota
	colHost
	colUser
	colAddress
	colTime
	colDate
	colPort
	colProtocol
	colMethod
	colAction
	colCategory
	colHits
	colSubtype
	colQueryType
	colRaw // a whole log line
	columnKinds
)

// columnNames holds the headers of each kind, the best first, in lower case and without punctuation.
var columnNames = [columnKinds]string{
	colURL: "url urlfull urloriginal fullurl requesturl requesteduri requestedurl urlfilename targeturl " +
		"destinationurl httpurl csuri uri request resource misc miscellaneous link",
	colHost: "urldomain httphost httphostname cshost sni servernameindication servername sslservername " +
		"tlssni tlsclientservername referencedhost destinationhostname destinationhost desthost dhost fqdn " +
		"hostname dnsquery queryname qname domain domínio website site destination host",
	colUser: "sourceuser srcuser srcusername sourceusername initiatoruser username user suser " +
		"login usuário usuario csusername",
	colAddress: "sourceaddress sourceip srcip src srcaddr initiatorip clientip clientaddress cip internalip " +
		"idorigh client source iporigem ipdeorigem origem identities identity policyidentity",
	colTime: "timestamp generatetime timegenerated timegeneratedutc eventtime datetime firstpacket " +
		"firstpacketsecond receivetime loggedtime starttime time ts datahora hora",
	colDate:     "date data day",
	colPort:     "destinationport dstport destport dport dpt responderport",
	colProtocol: "scheme urlscheme protocol service applicationprotocol application app",
	colMethod:   "httpmethod requestmethod httprequestmethod reqmethod csmethod method",
	colAction:   "action acruleaction accesscontrolruleaction policyaction eventaction verdict act ação acao",
	colCategory: "urlcategory webcategory catdesc matchedcategory categorydescription category categories categoria " +
		"urlcategorylist blockedcategories",
	colHits:      "repeatcount hits count requests",
	colSubtype:   "threatcontenttype",
	colQueryType: "querytype qtype",
	colRaw:       "raw eventoriginal rawlog message",
}

// header is the row of an export that names its columns.
type header struct {
	columns   [columnKinds][]int // the best first
	urlName   string
	separator rune
	bareCR    bool // lines end with CR alone
	line      int  // the header's line number
	end       int  // the offset after the header
}

func (h *header) has(kinds ...column) bool {
	return slices.ContainsFunc(kinds, func(kind column) bool { return len(h.columns[kind]) > 0 })
}

// maxTitle is how many lines of text may stand above a header.
const maxTitle = 20

// findHeader looks for the header among the first lines of a file.
func findHeader(head []byte, o Options) (h header, ok bool) {
	number, end, titles := 0, 0, 0
	var p parser
	bareCR := !contains(head, "\n")
	if bareCR {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	for line := range bytes.Lines(head) {
		number, end = number+1, end+len(line)
		if len(bytes.Trim(line, " \t\r\n,;\"")) > 0 {
			titles++
			if titles > maxTitle || line[0] == '{' || p.recognise(trim(line)) {
				break
			}
		}
		for _, separator := range ",;\t|" {
			rows := csv.NewReader(bytes.NewReader(line))
			rows.Comma, rows.LazyQuotes, rows.TrimLeadingSpace = separator, true, separator != '\t'
			cells, _ := rows.Read()
			if h, ok = headerOf(cells, o); ok {
				h.separator, h.bareCR, h.line, h.end = separator, bareCR, number, end
				return h, true
			}
		}
	}
	return h, false
}

func headerOf(cells []string, o Options) (h header, ok bool) {
	fold := func(name string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, name)
	}
	names, named := make([]string, len(cells)), 0
	for i, cell := range cells {
		names[i] = fold(cell)
		if names[i] != "" {
			named++
		}
		// A log line or a row of data may hold a word such as "url" too.
		if strings.Contains(cell, "://") || strings.Contains(cell, "=") ||
			len(names[i]) > 3 && strings.Trim(names[i], "0123456789") == "" {
			return h, false
		}
	}
	for kind, known := range columnNames {
		for name := range strings.FieldsSeq(known) {
			if i := slices.Index(names, name); i >= 0 {
				h.columns[kind] = append(h.columns[kind], i)
			}
		}
	}
	h.dropMisleading(names)
	for kind, chosen := range map[column]string{colURL: o.URLColumn, colUser: o.ClientColumn, colTime: o.TimeColumn} {
		if i := slices.Index(names, fold(chosen)); chosen != "" && i < 0 {
			return h, false
		} else if chosen != "" {
			h.choose(kind, i)
		}
	}
	best := slices.Concat(h.columns[colURL], h.columns[colHost], h.columns[colRaw])
	if len(best) == 0 || named < 2 {
		return h, false
	}
	h.urlName = cells[best[0]]
	return h, true
}

// dropMisleading leaves out the vague names where they cannot mean a site. In a SIEM's export
// "host" is the firewall and "source" a file, and PAN-OS has a "Domain" that is a number.
func (h *header) dropMisleading(names []string) {
	drop := func(kind column, vague ...string) {
		h.columns[kind] = slices.DeleteFunc(h.columns[kind], func(i int) bool { return slices.Contains(vague, names[i]) })
	}
	if slices.Contains(names, "sourcetype") || h.has(colRaw) {
		drop(colHost, "host")
		drop(colAddress, "source")
	}
	if h.has(colURL) {
		drop(colHost, "destination", "site")
	}
	if h.has(colSubtype) {
		drop(colHost, "domain", "destinationhostname")
	}
	// A console's own columns give less than the log line that they were cut from.
	if slices.Contains(names, "raw") && !h.has(colURL) {
		h.columns[colHost] = nil
	}
}

// choose makes column i the only one of its kind, as the user has said.
func (h *header) choose(kind column, i int) {
	h.columns[kind] = []int{i}
	switch kind {
	case colUser:
		h.columns[colUser], h.columns[colAddress] = nil, []int{i} // an address may have a port
	case colTime:
		h.columns[colDate] = slices.DeleteFunc(h.columns[colDate], func(j int) bool { return j == i })
	}
}
