package lab

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// Resolver answers over UDP and TCP. It gives one address for every name that it has not been
// told about.
type Resolver struct {
	Addr string

	servers []*dns.Server
	address netip.Addr

	mu      sync.Mutex
	records map[string][]dns.RR
	rcodes  map[string]int
	asked   []string
}

// Silence is an rcode for Fail: no reply at all.
const Silence = -1

// StartResolver listens on addr.
func StartResolver(addr string, address netip.Addr) *Resolver {
	r := &Resolver{address: address, records: map[string][]dns.RR{}, rcodes: map[string]int{}}
	tcp, udp := listenBoth(addr)
	r.Addr = tcp.Addr().String()
	r.servers = []*dns.Server{{Listener: tcp}, {PacketConn: udp}}
	for _, s := range r.servers {
		started := make(chan struct{})
		s.Handler, s.NotifyStartedFunc = r, func() { close(started) }
		go func() { _ = s.ActivateAndServe() }()
		<-started
	}
	return r
}

// listenBoth takes one port for TCP and UDP. A free TCP port may be taken for UDP, so it tries again.
func listenBoth(addr string) (net.Listener, net.PacketConn) {
	for try := 0; ; try++ {
		tcp := must(net.Listen("tcp", addr))
		udp, err := net.ListenPacket("udp", tcp.Addr().String())
		if err == nil || try == 20 {
			return tcp, must(udp, err)
		}
		_ = tcp.Close()
		time.Sleep(50 * time.Millisecond) // the last test's socket may still be closing
	}
}

// Set replaces the records of name, each given as in a zone file: "A 192.0.2.1", "CNAME b.test.".
// A CNAME comes back alone, unfollowed.
func (r *Resolver) Set(name string, records ...string) {
	name = dns.CanonicalName(name)
	rrs := []dns.RR{}
	for _, text := range records {
		rrs = append(rrs, must(dns.NewRR(name+" 60 IN "+text)))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records[name] = rrs
	delete(r.rcodes, name)
}

// SetDefault changes the address of the names that have no records of their own.
func (r *Resolver) SetDefault(address netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.address = address
}

// Fail answers name with an rcode, such as dns.RcodeNameError, or with Silence. The name "*"
// stands for all that have no rcode of their own.
func (r *Resolver) Fail(name string, rcode int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rcodes[dns.CanonicalName(name)] = rcode
}

// Asked returns the name of every query so far.
func (r *Resolver) Asked() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.asked)
}

// ServeDNS answers one query.
func (r *Resolver) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	q := query.Question[0]
	name := dns.CanonicalName(q.Name)
	r.mu.Lock()
	r.asked = append(r.asked, strings.TrimSuffix(name, "."))
	rcode, own := r.rcodes[name]
	if !own {
		rcode = r.rcodes["*."]
	}
	address := r.address
	records, known := r.records[name]
	r.mu.Unlock()
	if rcode == Silence {
		return
	}
	if !known {
		header := dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 60}
		records = []dns.RR{&dns.A{Hdr: header, A: address.AsSlice()}}
	}
	reply := new(dns.Msg).SetRcode(query, rcode)
	reply.RecursionAvailable = true
	for _, rr := range records {
		if t := rr.Header().Rrtype; rcode == dns.RcodeSuccess && (t == q.Qtype || t == dns.TypeCNAME) {
			reply.Answer = append(reply.Answer, dns.Copy(rr))
		}
	}
	if w.LocalAddr().Network() == "udp" && reply.Len() > dns.MinMsgSize {
		reply.Truncated, reply.Answer = true, nil // as unbound does
	}
	_ = w.WriteMsg(reply)
}

// Close stops the resolver.
func (r *Resolver) Close() {
	for _, s := range r.servers {
		_ = s.Shutdown()
	}
}
