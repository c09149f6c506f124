package pac

import (
	"encoding/binary"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// functions returns what a script may call beside JavaScript's own.
func (e *evaluator) functions() map[string]any {
	firstIPv4 := func(host string) any {
		addrs := e.resolve(host)
		if i := slices.IndexFunc(addrs, netip.Addr.Is4); i >= 0 {
			return addrs[i].String()
		}
		return nil
	}
	return map[string]any{
		"alert":           func() {},
		"convert_addr":    func(addr string) int32 { return int32(number(addr)) },
		"dnsDomainIs":     strings.HasSuffix,
		"dnsDomainLevels": func(host string) int { return strings.Count(host, ".") },
		"dnsResolve":      firstIPv4,
		"dnsResolveEx":    func(host string) string { return join(e.resolve(host)) },
		"isPlainHostName": func(host string) bool { return !strings.ContainsAny(host, ".:") },
		"isResolvable":    func(host string) bool { return firstIPv4(host) != nil },
		"isResolvableEx":  func(host string) bool { return len(e.resolve(host)) > 0 },
		"myIpAddress":     e.Client.String,
		"myIpAddressEx":   e.Client.String,
		"shExpMatch":      Match,
		"weekdayRange":    weekdayRange,
		"dateRange":       dateRange,
		"timeRange":       timeRange,
		"localHostOrDomainIs": func(host, full string) bool {
			return host == full || strings.HasPrefix(full, host+".")
		},
		"isInNet": func(host, network, mask string) bool {
			addr, found := firstIPv4(host).(string)
			return found && parse(network).Is4() && parse(mask).Is4() && (number(addr)^number(network))&number(mask) == 0
		},
		"isInNetEx": func(addr, cidr string) bool {
			prefix, _ := netip.ParsePrefix(cidr)
			return prefix.Contains(parse(addr))
		},
		"sortIpAddressList": func(list string) string {
			var addrs []netip.Addr
			for text := range strings.SplitSeq(list, ";") {
				addrs = append(addrs, parse(strings.TrimSpace(text)))
			}
			slices.SortFunc(addrs, netip.Addr.Compare)
			slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return b.BitLen() - a.BitLen() })
			return join(addrs)
		},
	}
}

func parse(text string) netip.Addr {
	addr, _ := netip.ParseAddr(text)
	return addr
}

func number(text string) uint32 {
	bytes := parse(text).As16()
	return binary.BigEndian.Uint32(bytes[12:])
}

func join(addrs []netip.Addr) string {
	texts := make([]string, len(addrs))
	for i, addr := range addrs {
		texts[i] = addr.String()
	}
	return strings.Join(texts, ";")
}

var patterns sync.Map // of compiled patterns, nil for one that does not compile

// Match is shExpMatch. As in browsers, characters other than the dot, * and ? keep their meaning in a
// regular expression.
func Match(text, pattern string) bool {
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled, _ = regexp.Compile("^" + strings.NewReplacer(".", `\.`, "*", ".*", "?", ".").Replace(pattern) + "$")
		patterns.Store(pattern, compiled)
	}
	expression := compiled.(*regexp.Regexp)
	return expression != nil && expression.MatchString(text)
}

// clock returns the time in the zone that the arguments ask for, and the other arguments.
func clock(args []string) (time.Time, []string) {
	if last := len(args) - 1; last >= 0 && args[last] == "GMT" {
		return time.Now().UTC(), args[:last]
	}
	return time.Now(), args
}

// within takes a range whose end is before its start to wrap round.
func within(value, from, to int) bool {
	if from <= to {
		return from <= value && value <= to
	}
	return value >= from || value <= to
}

// ends splits arguments into those of a range's start and of its end. A single one is both.
func ends(args []string) (from, to []string) { return args[:(len(args)+1)/2], args[len(args)/2:] }

func weekdayRange(args ...string) bool {
	now, args := clock(args)
	if len(args) == 0 {
		return false
	}
	days := strings.Fields("SUN MON TUE WED THU FRI SAT")
	from, to := slices.Index(days, args[0]), slices.Index(days, args[len(args)-1])
	return from >= 0 && to >= 0 && within(int(now.Weekday()), from, to)
}

func timeRange(args ...string) bool {
	now, args := clock(args)
	from, to := ends(args)
	if len(from) == 0 || len(from) > 3 {
		return false
	}
	var value, start, end int
	for i, part := range []int{now.Hour(), now.Minute(), now.Second()}[:len(from)] {
		first, _ := strconv.Atoi(from[i])
		last, _ := strconv.Atoi(to[i])
		value, start, end = value*60+part, start*60+first, end*60+last
	}
	return (len(from) > 1 || start <= end) && within(value, start, end) // browsers do not wrap bare hours
}

func dateRange(args ...string) bool {
	now, args := clock(args)
	months := strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	// ordinal turns the given parts of a date, and the same parts of today, into numbers that compare.
	ordinal := func(parts []string) (given, today int) {
		for _, part := range parts {
			switch n, err := strconv.Atoi(part); {
			case err != nil:
				given, today = given+(slices.Index(months, part)+1)*32, today+int(now.Month())*32
			case n < 32:
				given, today = given+n, today+now.Day()
			default:
				given, today = given+n*512, today+now.Year()*512
			}
		}
		return given, today
	}
	from, to := ends(args)
	start, today := ordinal(from)
	end, _ := ordinal(to)
	return len(args) > 0 && within(today, start, end)
}
