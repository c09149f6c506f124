package netpath

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

const (
	dnsTries   = 3
	maxAliases = 8
	udpSize    = 1232
)

// resolver is the HOST:PORT of a DNS server.
type resolver string

func resolverAddress(text string) (resolver, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return resolver(netip.AddrPortFrom(addr, 53).String()), nil
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := parsePort(port); err != nil || portErr != nil || host == "" {
		return "", fault.Errorf("the resolver %q is not HOST:PORT", text).
			WithHint("Write it as 10.0.0.53:53, or as the word proxy")
	}
	return resolver(text), nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	return uint16(port), err
}

// lookup asks for A and AAAA, and follows an alias that the server left unfollowed.
func (r resolver) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	for range maxAliases {
		if _, ok := dns.IsDomainName(name); !ok {
			return nil, &Error{record.KindNXDomain, record.PhaseDNS, "not a valid DNS name"}
		}
		replies, err := r.exchange(ctx, name, dns.TypeA, dns.TypeAAAA)
		var addrs []netip.Addr
		alias, missing := "", false
		for _, reply := range replies {
			if reply == nil {
				continue
			}
			missing = missing || reply.Rcode == dns.RcodeNameError
			for _, rr := range reply.Answer {
				switch rr := rr.(type) {
				case *dns.A:
					addrs = appendIP(addrs, rr.A)
				case *dns.AAAA:
					addrs = appendIP(addrs, rr.AAAA)
				case *dns.CNAME:
					alias = rr.Target
				}
			}
		}
		switch {
		case len(addrs) == 0 && missing:
			return nil, &Error{Kind: record.KindNXDomain, Phase: record.PhaseDNS}
		case len(addrs) > 0 || err != nil || alias == "":
			return addrs, err
		}
		name = alias
	}
	return nil, &Error{record.KindResolver, record.PhaseDNS, "too many aliases"}
}

func appendIP(addrs []netip.Addr, ip net.IP) []netip.Addr {
	if addr, ok := netip.AddrFromSlice(ip); ok {
		return append(addrs, addr)
	}
	return addrs
}

// Asker returns a function that asks the resolver at HOST:PORT for some types of a name, until the
// deadline of its context. A reply is NOERROR or NXDOMAIN, or nil where its query failed every time.
func Asker(server string) (func(ctx context.Context, name string, types ...uint16) ([]*dns.Msg, error), error) {
	r, err := resolverAddress(server)
	return r.exchange, err
}

// exchange sends all queries on one socket. A reply is nil where its query failed every time.
func (r resolver) exchange(ctx context.Context, name string, types ...uint16) ([]*dns.Msg, error) {
	replies := make([]*dns.Msg, len(types))
	socket, err := new(net.Dialer).DialContext(ctx, "udp", string(r))
	if err != nil {
		return replies, dnsFailure(err)
	}
	defer socket.Close()
	conn := &dns.Conn{Conn: socket, UDPSize: udpSize}
	queries := make([]*dns.Msg, len(types))
	for i, qtype := range types {
		queries[i] = new(dns.Msg).SetQuestion(name, qtype).SetEdns0(udpSize, false)
	}
	deadline, _ := ctx.Deadline()
	for left := dnsTries; left > 0; left-- {
		// The waits double, so that one lost packet costs little.
		_ = conn.SetDeadline(time.Now().Add(time.Until(deadline) / (1<<left - 1)))
		err = r.round(ctx, conn, queries, replies)
		if err == nil {
			break
		}
	}
	return replies, err
}

// round sends the queries that have no reply yet, and waits for theirs.
func (r resolver) round(ctx context.Context, conn *dns.Conn, queries, replies []*dns.Msg) (failure error) {
	waiting := make([]bool, len(queries))
	for i, query := range queries {
		waiting[i] = replies[i] == nil
		if waiting[i] {
			if err := conn.WriteMsg(query); err != nil {
				return dnsFailure(err)
			}
		}
	}
	for slices.Contains(waiting, true) {
		reply, err := conn.ReadMsg()
		if reply == nil || err != nil && !reply.Truncated {
			return cmp.Or(failure, dnsFailure(err))
		}
		i := slices.IndexFunc(queries, func(query *dns.Msg) bool { return answers(reply, query) })
		if i < 0 || !waiting[i] {
			continue
		}
		waiting[i] = false
		if reply.Truncated {
			reply, _, err = (&dns.Client{Net: "tcp"}).ExchangeContext(ctx, queries[i], string(r))
		}
		switch {
		case err != nil:
			failure = dnsFailure(err)
		case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
			failure = &Error{record.KindResolver, record.PhaseDNS, dns.RcodeToString[reply.Rcode]}
		default:
			replies[i] = reply
		}
	}
	return failure
}

func answers(reply, query *dns.Msg) bool {
	if reply.Id != query.Id || !reply.Response {
		return false
	}
	if len(reply.Question) == 0 { // a refusal need not repeat the question
		return reply.Rcode != dns.RcodeSuccess
	}
	got, want := reply.Question[0], query.Question[0]
	return got.Qtype == want.Qtype && strings.EqualFold(got.Name, want.Name)
}

// dnsFailure keeps a resolver's trouble apart from the host's: "refused" would read as the host's.
func dnsFailure(err error) error {
	failure := classifyError(context.Background(), err, record.PhaseDNS)
	if e, ok := errors.AsType[*Error](failure); ok && e.Kind != record.KindTimeout {
		e.Kind, e.Detail = record.KindResolver, cmp.Or(e.Detail, e.Kind)
	}
	return failure
}
