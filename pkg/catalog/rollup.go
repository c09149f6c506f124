package catalog

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// outcome is the result of one partition, over all levels.
type outcome struct {
	entries  []*entry
	suspects map[string]harm.Kind // by the key of a withheld origin

	rolled, withheld, withheldURLs int64
	forbidden                      int64 // inputs withheld as child abuse
	mostClients                    int   // of a withheld origin
	released                       bool
	replayAllowed                  bool
}

// rollUp applies the anonymity rule, a level at a time, and empties the catalog.
func (c *Catalog) rollUp() (*[partitions]outcome, error) {
	for i := range c.cache {
		for _, sl := range c.cache[i].slots {
			if !sl.invalid {
				p := c.partitionOf(sl.key)
				p.cached = append(p.cached, sl.settle(c.limit))
			}
		}
		c.cache[i] = shard{}
	}
	clear(c.front[:])
	outcomes := new([partitions]outcome)
	for level := range c.stores {
		var g errgroup.Group
		g.SetLimit(min(runtime.GOMAXPROCS(0), 8)) // each worker holds a partition unpacked
		for i := range partitions {
			if p := &c.stores[level][i]; len(p.cached)+len(p.open)+len(p.packing)+len(p.blocks) > 0 {
				g.Go(func() error { return c.rollUpPartition(p, &outcomes[i]) })
			}
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func (c *Catalog) rollUpPartition(p *partition, out *outcome) error {
	stats, err := p.drain(c.limit)
	for len(stats) > 0 && err == nil {
		var n node
		for key := stats[0].key; len(stats) > 0 && stats[0].key == key; stats = stats[1:] {
			n.add(stats[0], c.limit)
		}
		err = c.rollUpNode(&n, out)
	}
	return err
}

// node holds the stats of one key by role. A role's spellings are merged under that of the most
// trusted source, and among those the most visited.
type node struct {
	stats     [roles]*urlStats
	trustRank [roles]int
	hits      [roles]int64
}

func (n *node) add(in *urlStats, limit int) {
	r := in.role
	held, trustRank, hits := n.stats[r], in.sources.trustRank(), in.allHits()
	if held == nil {
		n.stats[r], n.trustRank[r], n.hits[r] = in, trustRank, hits
		return
	}
	if cmp.Or(n.trustRank[r]-trustRank, cmp.Compare(hits, n.hits[r])) > 0 {
		held.form, n.trustRank[r], n.hits[r] = in.form, trustRank, hits
	}
	held.merge(&in.tally, limit)
}

// traffic merges what was observed at the node and below it, and returns the reason not to replay
// it: judged by all of that, and by the node's own visits alone.
func (c *Catalog) traffic(n *node) (seen *urlStats, harmAll, harmDirect harm.Kind) {
	direct, below := n.stats[roleDirect], n.stats[roleBelow]
	var own marks
	if n.stats[roleOwn] != nil {
		own = n.stats[roleOwn].marks
	}
	if direct != nil {
		own |= direct.marks
	}
	harmDirect = harmOf(own, 0, false)
	if below == nil {
		return direct, harmDirect, harmDirect
	}
	if direct == nil {
		return below, harmOf(own, below.marks, false), harmDirect
	}
	harmAll = harmOf(own, below.marks, c.rule.Enough(direct.clients()))
	if direct.category != 0 || harmAll < harm.Threat && below.category.isThreat() {
		below.category = 0
	}
	direct.merge(&below.tally, c.limit)
	return direct, harmAll, harmDirect
}

// rollUpNode releases the traffic of one key, moves it to the key above, or withholds it.
func (c *Catalog) rollUpNode(n *node, out *outcome) error {
	own := n.stats[roleOwn]
	seen, harmAll, harmDirect := c.traffic(n)
	if seen == nil {
		return c.release(own, nil, harmDirect, out)
	}
	t := anonymity.Traffic{
		Level: anonymity.LevelOf(seen.key), Clients: seen.clients(), Forbidden: harmAll == harm.ChildAbuse,
	}
	switch {
	case harmAll < harm.Threat:
	case t.Level != anonymity.Origin || own != nil || c.rule.Enough(t.Clients):
		c.addStandIn(seen.key, harmAll)
	case seen.marks&allowed == 0:
		out.suspect(seen.key, harmAll)
	}
	if c.rule.Enough(t.Clients) { // most URLs have too few, and need no parsing
		u, err := normalize.Parse(seen.form)
		if err != nil {
			return err
		}
		t.NamesClient = c.clients.NamedIn(u, seen.visits)
	}
	decision := c.rule.Decide(t)
	if decision == anonymity.Release {
		out.released, out.rolled = true, out.rolled+seen.rolled
		return c.release(own, seen, harmAll, out)
	}
	if seen.inputs > seen.rolled {
		out.withheldURLs++
	}
	if own != nil {
		// A listed URL is written anyway. It shows nothing of the withheld visits but a reason not to replay it.
		if seen.extras != nil {
			own.addExtras(&extras{skip: seen.extras.skip})
		}
		if harmAll >= harm.Threat {
			harmDirect = harmAll
		}
		if err := c.release(own, nil, harmDirect, out); err != nil {
			return err
		}
	}
	switch {
	case decision == anonymity.RollUp:
		c.put(parentOf(seen))
	case t.Forbidden:
		out.forbidden += seen.inputs
	default:
		out.withheld, out.mostClients = out.withheld+seen.inputs, max(out.mostClients, t.Clients)
	}
	return nil
}

func (o *outcome) suspect(origin string, kind harm.Kind) {
	if o.suspects == nil {
		o.suspects = map[string]harm.Kind{}
	}
	o.suspects[origin] = kind
}

// parentOf turns the stats of a withheld URL into their share of the URL above it.
func parentOf(c *urlStats) *urlStats {
	if anonymity.LevelOf(c.key) == anonymity.Path {
		c.marks &^= methodMarks // a POST to a path says nothing of a GET of the origin
	}
	c.key, c.form = anonymity.Parent(c.key, c.form)
	c.role, c.rolled = roleBelow, c.inputs
	if c.extras != nil {
		// The parent inherits the skips that stop a plan. Others are kept as marks, or concern only the child.
		up := &extras{hits: c.extras.hits, clients: c.extras.clients, decryption: c.extras.decryption}
		skip := c.extras.skip
		if skip != nil && (skip.Reason == record.ReasonPersona || skip.Reason == record.ReasonIssueRatio) {
			up.skip = &record.Skip{By: skip.By, Reason: skip.Reason}
		}
		c.extras = up
	}
	return c
}
