package record

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/conc/stream"
	"github.com/tidwall/gjson"
)

// encoding is for our own lines. A server's bad UTF-8 in a title must not fail a whole run: it becomes U+FFFD.
// Names were checked for duplicates when they were first read, which takes a tenth of the time.
var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.Deterministic(true))

const (
	trailMember = `,"trail":`
	lineEnd     = "]}\n"
)

// Encode writes r to buf as one line. The trail is always its last member, so that AppendStep
// can extend the line without parsing it.
func Encode(buf *bytes.Buffer, r *Record) error {
	body := *r
	body.Trail = ""
	if err := json.MarshalWrite(buf, &body, encoding); err != nil {
		return err
	}
	buf.Truncate(buf.Len() - len("}"))
	buf.WriteString(trailMember)
	buf.WriteString(string(cmp.Or(r.Trail, "[]")))
	buf.WriteString("}\n")
	return nil
}

// AppendStep appends to dst a line from Encode, with the JSON of one more Step in its trail.
func AppendStep(dst, line, step []byte) []byte {
	dst = append(dst, line[:len(line)-len(lineEnd)]...)
	if dst[len(dst)-1] != '[' {
		dst = append(dst, ',')
	}
	return append(append(dst, step...), lineEnd...)
}

// AppendPlanned appends to dst a line from Encode that has no plan section, with this one.
func AppendPlanned(dst, line []byte, p Plan) ([]byte, error) {
	section, err := json.Marshal(p)
	trail := gjson.GetBytes(line, "trail").Index - len(trailMember)
	return append(append(append(append(dst, line[:trail]...), `,"plan":`...), section...), line[trail:]...), err
}

// encodeAll writes a stream to w in order, up to its error, and encodes it on all cores.
func encodeAll(w io.Writer, in Stream) (count int64, err error) {
	var (
		failed   atomic.Bool
		writeErr error
		batch    []*Record
	)
	encoders := stream.New().WithMaxGoroutines(runtime.GOMAXPROCS(0))
	flush := func() {
		records := batch
		batch, count = nil, count+int64(len(records))
		encoders.Go(func() stream.Callback {
			lines := linePool.Get().(*bytes.Buffer)
			lines.Reset()
			var err error
			for i := 0; i < len(records) && err == nil; i++ {
				err = Encode(lines, records[i])
			}
			return func() {
				writeErr = cmp.Or(writeErr, err)
				if writeErr == nil {
					_, writeErr = w.Write(lines.Bytes())
				}
				failed.Store(writeErr != nil)
				linePool.Put(lines)
			}
		})
	}
	for r, streamErr := range in {
		err = streamErr
		if err != nil || failed.Load() {
			break
		}
		batch = append(batch, r)
		if len(batch) == 128 {
			flush()
		}
	}
	flush()
	encoders.Wait()
	return count, cmp.Or(writeErr, err)
}

var linePool = sync.Pool{New: func() any { return new(bytes.Buffer) }}
