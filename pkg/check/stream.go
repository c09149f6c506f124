package check

import (
	"fmt"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// heldMS is the delay from which events that come all at once are taken to have been held. A first
// event that comes sooner after the header is taken to be sent to each client on connecting.
const heldMS = 250

// heldOpenMS is that delay for a stream that is still open, which a firewall that is merely busy also makes late.
const heldOpenMS = 1000

var stream = Check{
	ID: "stream-buffered", Severity: result.SeverityFail,
	Wording: Wording{
		"The firewall holds back the events of a stream for %s.",
		"make the firewall stream text/event-stream, and not scan it whole (mitmproxy: stream_large_bodies=1; " +
			"Privoxy: -filter), or exclude the host from decryption",
	},
	Explains: func(base, v *record.Visit) bool { return streams(base) && neverAnswered(v) },
	Applies:  func(_ Tools, r *record.Record, _ *record.Visit) bool { return streams(r.Baseline()) },
	Judge:    judgeStream,
	Confirm:  onSecondVisit(judgeStream),
}

func streams(v *record.Visit) bool {
	return v != nil && v.Failure == nil && v.Stream != nil && v.Stream.Open
}

// neverAnswered reports whether a request went to something that can read it, and no header came back.
func neverAnswered(v *record.Visit) bool {
	t := v.LastHop().TLS
	return v.Failure != nil && v.Failure.Kind == record.KindTimeout && v.Failure.Phase == record.PhaseResponse &&
		(t == nil || t.Decrypt != record.ModeBypass)
}

func judgeStream(p record.Pair) []record.Finding {
	before, now := p.Baseline.Stream, p.Firewall.Stream
	directly := firstEventMS(p.Baseline)
	var evidence string
	switch {
	case neverAnswered(&p.Firewall.Visit):
		evidence = fmt.Sprintf("no header came in %.0f ms; directly, the stream starts after %.0f ms",
			timing(&p.Firewall.Visit).FirstByte, directly)
	case now == nil, before.Burst == 0, before.WaitMS > heldMS:
		return nil
	case now.Burst == 0 && now.Open:
		evidence = fmt.Sprintf("the header came, and no event in %.0f ms; directly, the first comes after %.0f ms",
			timing(&p.Firewall.Visit).Body, directly)
	case !now.Open && firstEventMS(&p.Firewall.Visit) > directly+heldMS,
		2*now.Burst > 3*before.Burst && firstEventMS(&p.Firewall.Visit) > directly+heldOpenMS:
		evidence = fmt.Sprintf("the events came together after %.0f ms; directly, the first comes after %.0f ms",
			firstEventMS(&p.Firewall.Visit), directly)
	default:
		return nil
	}
	return []record.Finding{{Evidence: evidence}}
}

func firstEventMS(v *record.Visit) float64 { return timing(v).FirstByte + v.Stream.WaitMS }
