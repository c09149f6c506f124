// Package exclusion lists the hosts that a firewall must not decrypt if they are to work.
package exclusion

import (
	"io"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

// List is a set of hosts.
type List map[string]bool

// Add takes in the host that a record shows to need an exclusion, if there is one.
func (l List) Add(r *record.Record) {
	// The list goes into a firewall, so an edited record must not be able to add a line or a wildcard.
	if host := r.HostToExclude(); host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:") == "" {
		l[host] = true
	}
}

// HoldBack removes the hosts that are threats or have a bad certificate, and says why for each.
func (l List) HoldBack(n *Needs) (leftOut map[string]string) {
	leftOut = map[string]string{}
	for host := range l {
		if why := n.harmOf(host); why != "" {
			leftOut[host] = why
			delete(l, host)
		}
	}
	return leftOut
}

// Write writes the hosts in order, one a line.
func (l List) Write(w io.Writer) error {
	for _, host := range slices.Sorted(maps.Keys(l)) {
		if _, err := io.WriteString(w, host+"\n"); err != nil {
			return err
		}
	}
	return nil
}
