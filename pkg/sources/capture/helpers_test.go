package capture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

// result is all that came of a capture.
type result struct {
	record.Report
	reader *Reader
	hits   map[string]int // by evidence and URL
	last   sources.Sighting
	err    error
}

func (r *result) emit(batch []sources.Sighting) {
	for _, s := range batch {
		r.hits[string(s.Evidence)+" "+string(s.URL)]++
		s.URL, s.Client = bytes.Clone(s.URL), bytes.Clone(s.Client)
		r.last = s
	}
}

func readFrom(in io.Reader) result {
	r, run := result{reader: new(Reader), hits: map[string]int{}}, new(record.Run)
	r.err = r.reader.Read(context.Background(), in, run, r.emit)
	r.Report = run.Report()
	return r
}

func readBytes(file []byte) result { return readFrom(bytes.NewReader(file)) }

var smallLimits = limits{flows: 64, budget: 256 << 10, lookups: 4}

// decode runs a decoder that is cheap to make and quick to fill.
func decode(feed func(*decoder) error) result {
	r, run := result{reader: new(Reader), hits: map[string]int{}}, new(record.Run)
	d := r.reader.newDecoder(record.SourcePcap, smallLimits, run, r.emit)
	r.err = feed(d)
	if r.err == nil {
		r.err = d.finish()
		if d.flows.held != 0 {
			panic(fmt.Sprint(d.flows.held, " bytes are still charged"))
		}
	}
	r.Report = run.Report()
	return r
}

func readSmall(file []byte) result {
	return decode(func(d *decoder) error { return newFile(bytes.NewReader(file), d).read(context.Background()) })
}

// read decodes Ethernet frames.
func read(frames ...[]byte) result {
	return decode(func(d *decoder) error {
		for _, frame := range frames {
			d.packet(linkEthernet, frame, false)
		}
		return nil
	})
}

func pcapOf(link uint16, frames ...[]byte) []byte {
	var file bytes.Buffer
	lab.NewPcap(&file).Add(frames...)
	binary.LittleEndian.PutUint16(file.Bytes()[20:], link)
	return file.Bytes()
}

// join joins strings and bytes. A number stands for so many zeros.
func join(parts ...any) (b []byte) {
	for _, part := range parts {
		if n, ok := part.(int); ok {
			part = make([]byte, n)
		}
		b = fmt.Appendf(b, "%s", part)
	}
	return b
}

func client(port int) *lab.Flow { return lab.NewFlow("10.0.0.1:40000", fmt.Sprint("192.0.2.1:", port)) }

// connection returns a SYN and the segments of each part.
func connection(f *lab.Flow, parts ...any) [][]byte {
	frames := [][]byte{f.SYN()}
	for _, part := range parts {
		frames = append(frames, f.Send(join(part))...)
	}
	return frames
}

func get(host, target string) []byte {
	return join("GET ", target, " HTTP/1.1\r\nAccept: */*\r\nHost: ", host, "\r\n\r\n")
}

func (r result) marked(host string) bool {
	rec := record.Record{Host: host, Evidence: record.EvidenceSNI, Sources: []record.Source{record.SourcePcap}}
	r.reader.Mark(&rec)
	return rec.Skip != nil
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// want fails unless there are exactly these sightings, each as often as it is named.
func (r result) want(t fataler, sightings ...string) result {
	t.Helper()
	want := map[string]int{}
	for _, s := range sightings {
		want[s]++
	}
	if r.err != nil || !maps.Equal(r.hits, want) {
		t.Fatalf("got %v, want %v\nerror %v, counts %v", r.hits, want, r.err, r.Counts)
	}
	return r
}

func (r result) counts(t fataler, want map[string]int64) {
	t.Helper()
	for name, n := range want {
		if r.Counts[name] != n {
			t.Fatalf("want %s %d in %v", name, n, r.Counts)
		}
	}
}

func (r result) count(t fataler, c counter, n int64) {
	t.Helper()
	r.counts(t, map[string]int64{counterNames[c]: n})
}
