// Package sanitize makes a HAR file fit to be shared, and finds its URLs.
package sanitize

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// Level says how much is removed.
type Level string

// The levels.
const (
	Light      Level = "light"      // credentials
	Medium     Level = "medium"     // also personal data and bodies
	Aggressive Level = "aggressive" // all that is not on an allow list
)

// Levels lists the levels.
var Levels = []string{string(Light), string(Medium), string(Aggressive)}

// Request is an entry of the clean HAR that names a web URL.
type Request struct {
	URL string // the nearest ancestor that holds no blank
	At  time.Time
	Get bool // it was a GET or a HEAD, and no WebSocket
}

// Job is one HAR to be cleaned.
type Job struct {
	Level Level
	Rules *redact.Rules
	// Read calls its argument with the original. Levels below Aggressive call it twice, since a
	// secret may come first under a harmless name.
	Read func(func(io.Reader) error) error
	// Found is called from several goroutines.
	Found func(Request)
}

// What is counted.
const (
	countCredentials = iota
	countCookies
	countPersonal
	countAddresses
	countTokens
	countBodies
	countUnreadable
	countHeaders
	countParameters
	countSegments
	counts
)

var countNames = [counts]string{
	"credentials", "cookies", "personal data", "addresses", "opaque tokens", "bodies", "bodies that cannot be inspected",
	"headers", "query parameters", "path segments",
}

// cleaner is one pass's settings and counts.
type cleaner struct {
	redact.Masker
	level   Level
	rules   *redact.Rules
	run     *record.Run
	removed *[counts]atomic.Int64
	pages   map[string]string // the new id of each page
}

func (c *cleaner) add(what, n int) { c.removed[what].Add(int64(n)) }

func (c *cleaner) count(kind redact.Kind) {
	switch {
	case kind&redact.Credential != 0:
		c.add(countCredentials, 1)
	case kind&redact.Personal != 0:
		c.add(countPersonal, 1)
	case kind&redact.Address != 0:
		c.add(countAddresses, 1)
	default:
		c.add(countTokens, 1)
	}
}

// Clean writes the clean HAR to w, and counts on run what it removed. After an error, what it has
// written must be thrown away.
func (j Job) Clean(ctx context.Context, w io.Writer, run *record.Run) error {
	secrets := redact.NewKnown()
	learner := &cleaner{
		level:   j.Level,
		rules:   j.Rules,
		run:     run,
		removed: new([counts]atomic.Int64),
		pages:   map[string]string{},
	}
	learner.Kinds = redact.Credential
	if j.Level != Light {
		learner.Kinds |= redact.Personal | redact.Address
	}
	writer := *learner
	learner.Learn, writer.Known = secrets, secrets

	var last *pass
	var err error
	read := j.Read
	if j.Level == Aggressive {
		read, err = j.reduce(ctx, learner)
		last = &pass{entry: writer.allowedEntry, other: writer.allowedOther, begin: allowedBeginning()}
	} else {
		writer.removed = new([counts]atomic.Int64)
		study := pass{entry: func(e *node) *node { learner.scrubEntry(e); return nil }, other: learner.scrubOther}
		err = read(func(r io.Reader) error { return study.run(ctx, r, io.Discard) })
		last = &pass{entry: writer.scrubEntry, other: writer.scrubOther}
	}
	if err != nil {
		return err
	}
	clean := last.entry
	last.entry = func(e *node) *node { return j.report(clean(e)) }
	if err := read(func(r io.Reader) error { return last.run(ctx, r, w) }); err != nil {
		return err
	}
	run.Count("HAR entries", last.entries)
	for what, name := range countNames {
		run.Count("removed "+name, writer.removed[what].Load())
	}
	return nil
}

// reduce reads the original once, learns its credentials, and keeps in memory what the allow list
// leaves of it. A second pass over that removes a credential that looks like a word of a path.
func (j Job) reduce(ctx context.Context, learner *cleaner) (func(func(io.Reader) error) error, error) {
	var held bytes.Buffer
	packer := s2.NewWriter(&held, s2.WriterConcurrency(1))
	first := pass{other: learner.allowedOther, entry: func(e *node) *node {
		learner.learnCredentials(e)
		return learner.allowedEntry(e)
	}}
	err := j.Read(func(r io.Reader) error { return first.run(ctx, r, packer) })
	if err == nil {
		err = packer.Close()
	}
	return func(fn func(io.Reader) error) error { return fn(s2.NewReader(&held)) }, err
}

// learnCredentials learns from the places where a client sends or is given a credential.
func (c *cleaner) learnCredentials(e *node) {
	request := e.get("request")
	for _, message := range []*node{request, e.get("response")} {
		for _, header := range message.get("headers").children {
			if name := header.get("name").text(); redact.Name(name) != 0 {
				c.field(header.get("value"), name)
			}
		}
		for _, cookie := range message.get("cookies").children {
			c.Learn.Add("", cookie.get("value").text(), redact.Credential)
		}
	}
	if url := request.get("url"); bytes.ContainsAny(url.raw, "=@") && len(url.raw) < MaxBody {
		c.LearnFrom(url.text())
	}
	if sent := request.get("postData"); len(sent.get("text").raw) < MaxBody {
		c.walk(sent, "")
	}
}

// report hands on a clean entry's URL.
func (j Job) report(e *node) *node {
	request := e.get("request")
	raw := request.get("url").text()
	u, socket, err := parseWeb(raw)
	if err != nil || u.SchemeGuessed && !strings.EqualFold(request.get("method").text(), "CONNECT") {
		return e
	}
	if at := strings.Index(u.Path, redact.Blank); at >= 0 {
		u.Path = u.Path[:strings.LastIndexByte(u.Path[:at], '/')+1]
		u = u.WithoutQuery()
	} else if strings.Contains(u.Query, redact.Blank) {
		u = u.WithoutQuery()
	}
	at, _ := time.Parse(time.RFC3339, date(e.get("startedDateTime")))
	method := strings.ToUpper(request.get("method").text())
	j.Found(Request{URL: u.String(), At: at, Get: !socket && (method == "GET" || method == "HEAD" || method == "CONNECT")})
	return e
}
