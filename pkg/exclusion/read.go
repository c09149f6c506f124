package exclusion

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"pure.example/pure/pkg/fault"
)

// Pattern is an entry of an existing list.
type Pattern struct {
	Text string

	domain string // all the hosts that it covers are or end in this; empty if it has no such end
	depth  depth
	re     *regexp.Regexp // in place of depth, for a pattern of another shape; it is given HOST:PORT
}

func (p Pattern) covers(host string) bool {
	if p.re != nil {
		return p.re.MatchString(host + ":443")
	}
	return p.depth.covers(p.domain, host)
}

var (
	glob        = regexp.MustCompile(`^\.?[a-z0-9_*^-]+(\.[a-z0-9_*^-]+)*$`)
	plainRegexp = regexp.MustCompile(
		`^\^(\.[+*]\\\.|\(\.[+*]\\\.\)\?)?((?:[\w-]+\\\.)*[\w-]+):(?:\\d\+\$|\d+\$)?$`)
	commonName  = regexp.MustCompile(`(?i)\bCN\s*=\s*([^\s,;"]+)`)
	fmcHeader   = regexp.MustCompile(`(?im)^"?NAME"?\s*[,;\t]\s*"?DN\b`)
	panCommand  = regexp.MustCompile(`(?m)^\s*set .*(custom-url-category|ssl-exclude-cert) `)
	panList     = regexp.MustCompile(`custom-url-category (?:"[^"]*"|\S+) list (.*)`)
	panExcluded = regexp.MustCompile(`ssl-exclude-cert (\S+) .*exclude yes`)
	fortiName   = regexp.MustCompile(`^set (?:wildcard-)?fqdn (\S+)`)
)

// ReadList reads a list in the format of any target, which it tells from the text.
func ReadList(text string) ([]Pattern, error) {
	text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	var l listReader
	switch {
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		l.zscaler(text)
	case strings.Contains(text, "ignore_hosts:"):
		l.mitmproxy(text)
	case strings.Contains(text, "config firewall "):
		l.fortiGate(text)
	case panCommand.MatchString(text):
		l.panCommands(text)
	case fmcHeader.MatchString(text):
		for _, name := range commonName.FindAllStringSubmatch(text, -1) {
			l.add(name[1], anyDepth, withApex)
		}
	default:
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			for entry := range strings.FieldsSeq(line) {
				l.add(entry, anyDepth, withApex)
			}
		}
	}
	if l.err == nil && len(l.patterns) == 0 {
		l.err = errors.New("it has no entries")
	}
	if l.err != nil {
		return nil, fault.Errorf("not an exclusion list: %w", l.err).
			WithHint("Give a list in a format of --for %s", TargetNames())
	}
	return l.patterns, nil
}

// listReader keeps the first error.
type listReader struct {
	patterns []Pattern
	err      error
}

// add takes a name. star and dot say how far it reaches if it starts with "*." or ".".
func (l *listReader) add(text string, star, dot depth) {
	text = strings.Trim(text, `"'`)
	name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "https://"), "http://")
	name, _, _ = strings.Cut(name, "/")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ":443"), ".")
	if !glob.MatchString(name) || !strings.ContainsAny(name, ".*") {
		l.err = cmp.Or(l.err, fmt.Errorf("%.80q is no host name or wildcard", text))
		return
	}
	p := Pattern{Text: text, domain: name, depth: exact}
	switch {
	case strings.HasPrefix(name, "*."):
		p.domain, p.depth = name[2:], star
	case strings.HasPrefix(name, "^."):
		p.domain, p.depth = name[2:], oneLabel
	case name[0] == '.':
		p.domain, p.depth = name[1:], dot
	}
	if strings.ContainsAny(p.domain, "*^") {
		p.domain = parentOf(name[strings.LastIndexAny(name, "*^"):])
		expression := strings.NewReplacer(".", `\.`, "*", ".*", "^", `[^.]+`).Replace(name)
		p.re = regexp.MustCompile("^" + expression + ":") // glob lets no other sign through
	}
	l.patterns = append(l.patterns, p)
}

func (l *listReader) zscaler(text string) {
	if !gjson.Valid(text) {
		l.err = errors.New("its JSON is not whole")
		return
	}
	for _, category := range gjson.Parse(text).Array() {
		for _, url := range slices.Concat(category.Get("urls").Array(), category.Get("dbCategorizedUrls").Array()) {
			l.add(url.String(), anyDepth, fiveLabels)
		}
	}
}

func (l *listReader) mitmproxy(text string) {
	var config struct {
		Hosts []string `yaml:"ignore_hosts"`
	}
	l.err = yaml.Unmarshal([]byte(text), &config)
	for _, expression := range config.Hosts {
		p := Pattern{Text: expression}
		if m := plainRegexp.FindStringSubmatch(expression); m != nil {
			p.domain, p.depth = strings.ToLower(strings.ReplaceAll(m[2], `\`, "")), exact
			if m[1] != "" {
				p.depth = depth{labels: maxHostName, apex: m[1][0] == '('}
			}
		} else {
			var err error
			p.re, err = regexp.Compile("(?i)" + expression)
			l.err = cmp.Or(l.err, err)
		}
		l.patterns = append(l.patterns, p)
	}
}

// fortiGate reads the address objects that an ssl-exempt table names, or all of them if there is no such table.
func (l *listReader) fortiGate(text string) {
	var sections, defined, exempt []string
	objects, object := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		key, value, _ := strings.Cut(rest, " ")
		switch m := fortiName.FindStringSubmatch(line); {
		case verb == "config":
			sections = append(sections, rest)
		case verb == "end" && len(sections) > 0:
			sections = sections[:len(sections)-1]
		case verb == "edit":
			object = strings.Trim(rest, `"`)
		case slices.Contains(sections, "ssl-exempt"):
			if key == "wildcard-fqdn" || key == "address" {
				exempt = append(exempt, strings.Trim(value, `"`))
			}
		case m != nil:
			objects[object], defined = m[1], append(defined, object)
		}
	}
	if !strings.Contains(text, "config ssl-exempt") {
		exempt = defined
	}
	for _, name := range exempt {
		if objects[name] == "" {
			l.err = cmp.Or(l.err, fmt.Errorf("it exempts %.80q, and gives that object no fqdn or wildcard-fqdn", name))
			continue
		}
		l.add(objects[name], anyDepth, withApex)
	}
}

func (l *listReader) panCommands(text string) {
	for line := range strings.Lines(text) {
		if m := panList.FindStringSubmatch(line); m != nil {
			for entry := range strings.FieldsSeq(strings.Trim(m[1], "[] ")) {
				l.add(entry, anyDepth, withApex)
			}
		} else if m := panExcluded.FindStringSubmatch(line); m != nil {
			l.add(m[1], oneLabel, withApex)
		}
	}
}
