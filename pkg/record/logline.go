package record

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
)

var errLogLine = fault.Errorf("this is a line of a log, not a record: it has the fields of somebody's request").
	WithHint(
		"Logs go to `pure discover`, which applies the privacy and threat rules. In a record of your own, " +
			"rename those fields",
	)

// The names of a log's fields, in lower case and without punctuation. One of the first list marks a
// log line. The others might be an operator's notes, so it takes two kinds of them.
var (
	logFields = strings.Fields(`user username userid usr usrname suser srcuser srcusername sourceuser remoteuser
		authuser csusername login elogin useremail upn identity useragent httpuseragent
		src srcip srcaddr srcaddress sourceip sourceaddr sourceaddress client clientip clientaddr clientaddress cip
		remoteip remoteaddr internalip idorigh xff xforwardedfor
		ts timestamp eventtime logid logtype sourcetype`)
	timeFields    = strings.Fields("time datetime date at when")
	requestFields = strings.Fields(`action verdict method httpmethod statuscode bytes referer referrer
		urlcategory catdesc`)
)

// logSigns is what the fields of a JSON object have in common with a log's.
type logSigns struct{ certain, time, request, person bool }

// isLogLine reports whether the fields that a record does not know are those of a log's event.
// Taken for a record, such a line would be stored with its user, past the anonymity and threat rules.
func isLogLine(unknown []byte) bool {
	var s logSigns
	s.scan("", gjson.ParseBytes(unknown), 0)
	return s.certain || s.time && (s.request || s.person) || s.request && s.person
}

func (s *logSigns) scan(parent string, object gjson.Result, depth int) {
	const maxDepth = 4
	object.ForEach(func(key, value gjson.Result) bool {
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, key.Str)
		s.certain = s.certain || slices.Contains(logFields, name) || slices.Contains(logFields, parent+name)
		s.time = s.time || slices.Contains(timeFields, name)
		s.request = s.request || slices.Contains(requestFields, name) || name == "status" && value.Type == gjson.Number
		if _, err := netip.ParseAddr(value.Str); err == nil {
			s.person = true
		}
		if value.IsObject() && depth < maxDepth {
			s.scan(name, value, depth+1)
		}
		return !s.certain
	})
}
