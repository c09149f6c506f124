package check

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const (
	grpcBroken = "grpc-broken"
	http2Only  = "http2-only"

	// NoHTTP2 is a cause of grpc-broken.
	NoHTTP2 = "no-http2"
	// NoGRPCStatus is a cause of grpc-broken.
	NoGRPCStatus = "no-status"

	// HealthPath changes nothing, and a server that lacks it still answers with a gRPC status.
	HealthPath  = "/grpc.health.v1.Health/Check"
	http2Remedy = "turn on HTTP/2 in the firewall's decryption profile (mitmproxy: http2=true), " +
		"or exclude the host from decryption"
)

var grpc = Check{
	ID: grpcBroken, Severity: result.SeverityFail, Standalone: true, TakesOver: true, Exclude: true,
	Wording: Wording{"gRPC fails through the firewall for %s.", http2Remedy},
	ByCause: map[string]Wording{
		http2Only: {"The site speaks only HTTP/2, and the firewall does not, for %s.", http2Remedy},
		NoGRPCStatus: {
			"gRPC fails through the firewall for %s.",
			"let the firewall pass gRPC calls and their HTTP/2 trailers, or exclude the host from decryption",
		},
	},
	Applies: func(t Tools, r *record.Record, v *record.Visit) bool {
		if !t.Firewall {
			return t.Deep && v.Protocol == "h2" && v.Browser == nil && (t.Page || mayBeGRPC(t, v))
		}
		base, last := r.Baseline(), v.LastHop()
		before, _ := Observation[http2Use](base, grpcBroken)
		if base == nil || base.Protocol != "h2" || last.Host != base.LastHop().Host || v.Page.Kind == record.PageFilterBlock {
			return false
		}
		return before.GRPCStatus != "" && last.TLS != nil || before.Only || failsWithoutHTTP2(base, v)
	},
	Observe: observeHTTP2,
	Judge:   judgeHTTP2,
}

// http2Use is what a host needs HTTP/2 for.
type http2Use struct {
	Only       bool   `json:"http2_only,omitzero"`  // away from the firewall, it does not answer over HTTP/1.1
	GRPCStatus string `json:"grpc_status,omitzero"` // of the health check
	Protocol   string `json:"protocol,omitzero"`    // of that call
}

// mayBeGRPC goes by how gRPC servers answer a GET.
func mayBeGRPC(t Tools, v *record.Visit) bool {
	return strings.HasPrefix(v.ContentType, "application/grpc") || v.Status == http.StatusUnsupportedMediaType ||
		t.Thorough && v.Status >= http.StatusBadRequest && !fetch.IsHTML(v.ContentType)
}

// failsWithoutHTTP2 reports whether the visit v failed, and the firewall did not agree to HTTP/2.
func failsWithoutHTTP2(base, v *record.Visit) bool {
	if t := v.LastHop().TLS; t != nil && (t.ALPN == "h2" || t.Decrypt == record.ModeBypass) || v.BadCertificate() {
		return false
	}
	if v.Failure != nil {
		return fetch.SafetyReason(v.Failure) == "" &&
			v.Failure.Phase != record.PhaseDNS && v.Failure.Phase != record.PhaseBody
	}
	return v.ProxyAnswered() || v.Status >= http.StatusBadRequest && v.Status != base.Status && !refused(v)
}

func observeHTTP2(ctx context.Context, t Tools, r *record.Record, v *record.Visit) (_ any, err error) {
	var seen http2Use
	before, observed := Observation[http2Use](r.Baseline(), grpcBroken)
	switch {
	case before.GRPCStatus != "":
		for try := 0; try < 2 && err == nil && seen.GRPCStatus == ""; try++ {
			seen, err = callHealth(ctx, t, r, r.PVI.FinalURL)
		}
	case t.Firewall && !observed && t.Control != nil:
		// The baseline's path may be closed, and must then not pass for a site that refuses HTTP/1.1.
		direct := revisit(ctx, t, t.Control.WithShortTimeout(), r)
		if direct != nil && direct.Status == r.PVI.Status {
			seen.Only, _ = refusesHTTP1(ctx, t.Control, r, direct)
		}
	case !t.Firewall && mayBeGRPC(t, v):
		seen, err = callHealth(ctx, t, r, v.FinalURL)
	}
	if err == nil && !t.Firewall && seen.GRPCStatus == "" {
		seen.Only, err = refusesHTTP1(ctx, t.Client, r, v)
	}
	return seen, err
}

// refusesHTTP1 reports whether the site that answered v gives no such answer over HTTP/1.1.
// A handshake is enough for one that agrees to it by ALPN.
func refusesHTTP1(ctx context.Context, client *fetch.Client, r *record.Record, v *record.Visit) (bool, error) {
	u, err := normalize.Parse(v.FinalURL)
	if err != nil {
		return false, nil
	}
	request := requestFor(r, v.FinalURL)
	request.HTTP1, request.Fresh, client = true, true, client.WithShortTimeout()
	hop, err := client.Handshake(ctx, request, u)
	if netpath.RunError(err) != nil {
		return false, err
	} else if err == nil && hop.TLS.ALPN != "" {
		return false, nil
	}
	res, err := client.Visit(ctx, request)
	if err != nil {
		return false, err
	}
	if f := res.Failure; f != nil {
		return f.Phase == record.PhaseTLS && f.Kind != record.KindTimeout || f.Phase == record.PhaseResponse, nil
	}
	return res.Status >= http.StatusBadRequest && res.Status != v.Status && res.Status != http.StatusTooManyRequests, nil
}

// Health is the answer to a gRPC health check.
type Health struct {
	Status string // empty if the call ended without grpc-status
	Reply  []byte // the framed messages
}

// Call returns the call to HealthPath, which fills h.
func (h *Health) Call() fetch.Call {
	return fetch.Call{
		Header: http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}},
		Body:   make([]byte, 5), // an empty message
		Read: func(response *http.Response) (err error) {
			h.Reply, err = io.ReadAll(io.LimitReader(response.Body, minRanged))
			status := cmp.Or(response.Trailer.Get("Grpc-Status"), response.Header.Get("Grpc-Status"))
			h.Status = strings.ToValidUTF8(status[:min(len(status), 2)], "")
			return err
		},
	}
}

func callHealth(ctx context.Context, t Tools, r *record.Record, url string) (http2Use, error) {
	var health Health
	res, err := t.Client.WithShortTimeout().Do(ctx, requestFor(r, originOf(url)+HealthPath), health.Call())
	if err != nil {
		return http2Use{}, err
	}
	return http2Use{GRPCStatus: health.Status, Protocol: res.Protocol}, nil
}

func judgeHTTP2(p record.Pair) []record.Finding {
	v := &p.Firewall.Visit
	before, _ := Observation[http2Use](p.Baseline, grpcBroken)
	now, _ := Observation[http2Use](v, grpcBroken)
	f := record.Finding{Hosts: []string{v.LastHop().Host}}
	switch t := v.LastHop().TLS; {
	case p.Firewall.Outcome == record.OutcomeBlocked && refused(v), v.BadCertificate():
		return nil
	case before.GRPCStatus != "" && t != nil && t.ALPN != "h2":
		f.Cause, f.Evidence = NoHTTP2, "the firewall does not agree to HTTP/2, without which gRPC clients do not connect"
	case before.GRPCStatus != "" && t != nil && now.GRPCStatus == "":
		f.Cause, f.Evidence = NoGRPCStatus, "a gRPC health check ends without its grpc-status; directly, it has one"
	case t == nil && (before.GRPCStatus != "" || before.Only || now.Only) && v.Failure != nil:
		if v.Failure.Phase != record.PhaseTLS || v.Failure.Kind == record.KindTimeout {
			return nil
		}
		f.Cause = http2Only
		f.Evidence = "the site speaks only HTTP/2, and the handshake is cut, as when the firewall offers it none; " +
			"a rule that resets the connection looks the same"
	case failsWithoutHTTP2(p.Baseline, v) && (before.Only || now.Only || v.Status == http.StatusHTTPVersionNotSupported):
		f.Cause, f.Evidence = http2Only, "the site does not answer over HTTP/1.1, and the firewall does not agree to HTTP/2"
	default:
		return nil
	}
	return []record.Finding{f}
}
