package discover

import (
	"regexp"
	"sync"

	"pure.example/pure/pkg/fault"
)

// unreadable is a kind of file that is known and not read. Its patterns match its first bytes, and the name
// of a member of its archive.
type unreadable struct{ what, start, member, hint string }

const (
	hintSaveCSV = "Save the sheet as CSV"
	hintEditcap = "Convert it with editcap -F pcapng IN OUT"
)

var unreadables = []unreadable{
	{what: "a Chrome NetLog", start: `\A\s*\{\s*"constants"\s*:`, hint: "Save a HAR from the developer tools"},
	{
		what: "a spreadsheet", hint: hintSaveCSV, member: `:(xl/|docProps/)`,
		start: `\A(<\?xml[^>]*>\s*<Types [^\x00]*spreadsheetml|application/vnd\.oasis\.opendocument\.spreadsheet)`,
	},
	{what: "a spreadsheet or another Office file", start: `\A.{1,2}\x11.{1,3}\x1a.\x00\x00\x00\x00`, hint: hintSaveCSV},
	{
		what: "a Fiddler archive (SAZ)", member: `(?i)(\.saz:|:raw/\d+_[csm]\.(txt|xml)$|:_index\.htm$)`,
		hint: "In Fiddler, export the sessions as HTTPArchive (HAR)",
	},
	{what: "a snoop capture, as fw monitor writes", start: `\Asnoop\x00\x00\x00`, hint: hintEditcap},
	{what: "a Network Monitor capture", start: `\AGMBU`, hint: hintEditcap},
	{what: "a Windows event log", start: `\AElfFile\x00`, hint: "In Event Viewer, save the events as CSV"},
	{what: "a PDF", start: `\A%PDF-`, hint: "Export the report as CSV"},
	{
		what: "a sniffer's text dump", hint: "Capture to a file, as with tcpdump -w, or convert a hex dump with text2pcap",
		start: `(?m)^(\s*0x0000:?\s+[0-9a-f]{4} [0-9a-f]{4} |0000  [0-9a-f]{2} [0-9a-f]{2} |` +
			`\d\d:\d\d:\d\d\.\d{6} (\S+ +(In|Out) +)?IP6? \S+ > |interfaces=\[.*\]\s+filters=\[|Frame \d+: \d+ bytes on wire)`,
	},
}

// compiledUnreadables holds each kind's two patterns, or nil for one that it lacks.
var compiledUnreadables = sync.OnceValue(func() (all [][2]*regexp.Regexp) {
	for _, u := range unreadables {
		var pair [2]*regexp.Regexp
		for i, pattern := range []string{u.start, u.member} {
			if pattern != "" {
				pair[i] = regexp.MustCompile(pattern)
			}
		}
		all = append(all, pair)
	}
	return all
})

// unreadableError names a file that is known and not read, with the way to convert it. For any other it is nil.
func unreadableError(name string, head []byte) error {
	head = head[:min(len(head), 2048)]
	for i, patterns := range compiledUnreadables() {
		start, member := patterns[0], patterns[1]
		if start != nil && start.Match(head) || member != nil && member.MatchString(name) {
			return fault.Errorf("this is %s, which pure does not read", unreadables[i].what).
				WithHint("%s", unreadables[i].hint)
		}
	}
	return nil
}
