package piepa

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/time/rate"

	"pure.example/pure/pkg/netpath"
)

// maxNames bounds the aliases and service targets that are followed for one host.
const maxNames = 16

type resolver struct {
	server  string
	ask     func(ctx context.Context, name string, types ...uint16) ([]*dns.Msg, error)
	private func(name string) bool // names that it must not learn
	limit   *rate.Limiter
	timeout time.Duration
}

// answer is what one resolver said of one host.
type answer struct {
	asked              bool
	collision, failure string
}

func newResolver(server string, perSecond float64, timeout time.Duration) (*resolver, error) {
	ask, err := netpath.Asker(server)
	r := &resolver{server: server, ask: ask, private: func(string) bool { return false }, timeout: timeout}
	if perSecond > 0 {
		r.limit = rate.NewLimiter(rate.Limit(perSecond), 3)
	}
	return r, err
}

func (r *resolver) query(ctx context.Context, name string, types ...uint16) ([]*dns.Msg, error) {
	if r.limit != nil {
		if err := r.limit.WaitN(ctx, len(types)); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	return r.ask(ctx, name, types...)
}

func (r *resolver) ping(ctx context.Context) error {
	_, err := r.query(ctx, "localhost.", dns.TypeA)
	return err
}

// resolve looks at every address that a client could take for the host: A, AAAA and the hints of
// HTTPS, behind aliases and service targets. Answered is false if the resolver itself failed.
func (r *resolver) resolve(ctx context.Context, t Target, persona func(netip.Addr) bool) (a answer, answered bool) {
	a.asked, answered = true, true
	fail := func(why any) { a.failure = fmt.Sprintf("%v at %s", why, r.server) }
	queue := []string{t.Host + "."}
	for _, port := range t.Ports {
		queue = append(queue, "_"+port+"._https."+queue[0])
	}
	addresses, limit := 0, len(queue)+maxNames
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		if _, valid := dns.IsDomainName(name); !valid || i == limit || i > 0 && r.private(strings.TrimSuffix(name, ".")) {
			fail("a name that cannot be followed")
			break
		}
		replies, err := r.query(ctx, name, dns.TypeA, dns.TypeAAAA, dns.TypeHTTPS)
		if err != nil {
			fail(err)
			answered = false
		}
		s := readReplies(replies)
		addresses += s.addresses
		for _, addr := range s.all {
			if persona(addr) {
				a.collision = fmt.Sprintf("%v at %s", addr, r.server)
				return a, true
			}
		}
		for _, target := range s.follow {
			if !slices.Contains(queue, target) {
				queue = append(queue, target)
			}
		}
	}
	if addresses == 0 && a.failure == "" {
		fail("no address")
	}
	return a, answered
}

// replyData is what the replies for one name hold.
type replyData struct {
	all       []netip.Addr // with the address hints of HTTPS records
	addresses int          // the A and AAAA records
	follow    []string     // aliases and service targets that need a query of their own
}

func readReplies(replies []*dns.Msg) (s replyData) {
	add := func(ips ...net.IP) {
		for _, ip := range ips {
			if addr, ok := netip.AddrFromSlice(ip); ok {
				s.all = append(s.all, addr.Unmap())
			}
		}
	}
	var aliases, owners []string
	for _, reply := range replies {
		if reply == nil {
			continue
		}
		for _, rr := range reply.Answer {
			owners = append(owners, strings.ToLower(rr.Header().Name))
			switch rr := rr.(type) {
			case *dns.A:
				add(rr.A)
				s.addresses++
			case *dns.AAAA:
				add(rr.AAAA)
				s.addresses++
			case *dns.CNAME:
				aliases = append(aliases, strings.ToLower(rr.Target))
			case *dns.HTTPS:
				if rr.Target != "." {
					s.follow = append(s.follow, strings.ToLower(rr.Target))
				}
				for _, value := range rr.Value {
					switch hint := value.(type) {
					case *dns.SVCBIPv4Hint:
						add(hint.Hint...)
					case *dns.SVCBIPv6Hint:
						add(hint.Hint...)
					}
				}
			}
		}
	}
	// An alias that owns no record in the replies is one that the resolver did not follow.
	for _, alias := range aliases {
		if !slices.Contains(owners, alias) {
			s.follow = append(s.follow, alias)
		}
	}
	return s
}
