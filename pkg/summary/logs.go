package summary

import (
	"cmp"
	"fmt"
	"slices"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// logFindings maps the causes in a decryption log to findings. Those that pvp can see too share its id and cause.
var logFindings = []struct {
	logged string
	key    groupKey
	mostly bool // it counts only if the host fails more often than it is decrypted
}{
	{record.LogPinned, groupKey{result.Pinned, "", result.SeverityFail}, false},
	{record.LogClientLacksCA, lacksCAKey, false},
	{record.LogResources, groupKey{result.FirewallResources, "", result.SeverityWarn}, false},
	{record.LogMissingIntermediate, groupKey{result.TLSError, record.LogMissingIntermediate, result.SeverityFail}, false},
	{record.LogClientCertificate, groupKey{result.TLSError, record.LogClientCertificate, result.SeverityFail}, true},
	{record.LogHandshake, groupKey{result.TLSError, record.LogHandshake, result.SeverityFail}, true},
}

var lacksCAKey = groupKey{result.ClientLacksCA, "log", result.SeverityWarn}

// refusalFilters says, by vendor, how to find the clients' alerts in the operator's own log.
var refusalFilters = map[string]string{
	"panos":     "filter the decryption log by (error contains 'from client')",
	"cisco-ftd": "search the connection events' SSL Flow Flags for CLIENT_ALERT_SEEN",
	"zscaler":   "filter the web log by a Client SSL Handshake Failure Reason (cltsslfailreason) other than None",
}

// addLog takes in what the firewall's log says of a record's host, beside what pvp saw of it.
func (b *Builder) addLog(r *record.Record) {
	d := r.Decryption
	if d.ClientsLackingCA > b.lackingCA.ClientsLackingCA {
		b.lackingCA = *d
	}
	var probed record.Mode
	if r.PVP != nil && r.PVP.Outcome == record.OutcomeOK {
		probed = r.PVP.TLSTo(r.Host).Decrypt
	}
	for _, row := range logFindings {
		f := d.Failure(row.logged)
		if f.Count == 0 || row.mostly && !d.Mostly(row.logged) {
			continue
		}
		first := b.firstTime("log " + r.Host + " " + row.logged)
		if !first {
			continue
		}
		evidence := fmt.Sprintf("the firewall's log has %s from %s", result.Counted(f.Count, "failed handshake"),
			result.Counted(f.Clients, "client"))
		// A later probe overrules the log where it can see the fault, or sees that the host is now left alone.
		later := probed != "" && !r.PVP.At.Before(d.Last)
		switch {
		case later && probed == record.ModeBypass && row.key.severity == result.SeverityFail:
			continue
		case later && row.logged == record.LogMissingIntermediate:
			continue
		case probed == record.ModeActive && row.key.severity == result.SeverityFail:
			evidence += "; a probe that trusts the firewall's CA works, which points to the app"
		}
		b.groups.addLogged(r, row.key, f, evidence)
	}
}

func (gs groups) addLogged(r *record.Record, key groupKey, f record.LogFailure, evidence string) {
	g := cmp.Or(gs[key], &group{})
	gs[key], g.remedy = g, cmp.Or(g.remedy, cause.ByID(key.cause).Remedy)
	if _, probed := g.hosts[r.Host]; probed {
		g.logged = cmp.Or(g.logged, fmt.Sprintf("; for %s %s", r.Host, evidence))
		return
	}
	// Only the clients that failed are affected.
	affected := *r
	affected.Clients = f.Clients
	g.add(&affected, evidence)
}

// withLackingCA words the finding for clients without the CA, which holds even if no host of theirs may be named.
func (b *Builder) withLackingCA(found []result.Finding) []result.Finding {
	clients := b.lackingCA.ClientsLackingCA
	if clients == 0 {
		return found
	}
	at := slices.IndexFunc(found, func(f result.Finding) bool {
		return f.ID == lacksCAKey.id && f.Cause == lacksCAKey.cause && f.Severity == lacksCAKey.severity
	})
	if at < 0 {
		at = len(found)
		found = append(found, result.Finding{
			ID: lacksCAKey.id, Cause: lacksCAKey.cause, Severity: lacksCAKey.severity, Hosts: []string{},
		})
	}
	f := &found[at]
	f.Clients, f.Reproduce = clients, ""
	f.Title = fmt.Sprintf("The firewall's CA is missing on %s.", result.Counted(clients, "client"))
	f.Evidence = "in the firewall's log, each of them refuses the certificates of many unrelated hosts"
	f.Remedy = "install the CA on those devices, and exclude nothing; to find them, " +
		cmp.Or(refusalFilters[b.lackingCA.Vendor], "filter the log for clients' certificate alerts") +
		", and count the hosts of each source"
	return found
}
