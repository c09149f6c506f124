package summary

import (
	"iter"
	"slices"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Handshakes gives the host and the decrypt mode of each handshake of r's visit through the firewall.
func Handshakes(r *record.Record) iter.Seq2[string, record.Mode] {
	known := func(mode record.Mode) bool { return mode != "" && mode != record.ModeOffline }
	return func(yield func(string, record.Mode) bool) {
		if len(r.PVP.Hops) == 0 && known(r.PVP.Decrypt) {
			yield(r.Host, r.PVP.Decrypt)
		}
		for _, hop := range r.PVP.Hops {
			if hop.TLS != nil && known(hop.TLS.Decrypt) && !yield(hop.Host, hop.TLS.Decrypt) {
				return
			}
		}
	}
}

// CountMode adds a host with this mode to d.
func CountMode(d *result.Decryption, mode record.Mode) {
	switch mode {
	case record.ModeActive:
		d.Active++
	case record.ModeBypass:
		d.Bypass++
	default:
		d.Other++
	}
}

// hostModes holds what the handshakes of each host's working URLs showed.
type hostModes map[string]hostMode

type hostMode struct {
	mode     record.Mode
	intended bool // expect rules want every bypass among them
}

func (hosts hostModes) add(r *record.Record) {
	for host, mode := range Handshakes(r) {
		h := hostMode{mode, r.PVP.Expected}
		if before, ok := hosts[host]; ok {
			h = hostMode{probe.Combine(before.mode, mode), before.intended && h.intended}
		}
		hosts[host] = h
	}
}

// count fills d, and returns the hosts that are not decrypted though no rule wants that.
func (hosts hostModes) count(d *result.Decryption) (unintended []string) {
	for host, h := range hosts {
		CountMode(d, h.mode)
		if h.mode != record.ModeActive && !h.intended {
			unintended = append(unintended, host)
		}
	}
	slices.Sort(unintended)
	return unintended
}

// anyMixed reports whether some host was decrypted on a part of its connections.
func (hosts hostModes) anyMixed() bool {
	for _, h := range hosts {
		if h.mode == record.ModeMixed {
			return true
		}
	}
	return false
}
