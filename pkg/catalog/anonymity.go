package catalog

import (
	"cmp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// outcome is what became of one partition's cells, over all levels.
type outcome struct {
	entries  []*entry
	suspects map[string]harm.Kind // by the key of a withheld origin

	rolled, withheld, withheldURLs int64
	forbidden                      int64 // inputs withheld as child abuse
	mostClients                    int   // of a withheld origin
	released                       bool
	replayAllowed                  bool
}

// settle applies the anonymity rule, a level at a time, and empties the catalog.
func (c *Catalog) settle() (*[partitions]outcome, error) {
	for i := range c.cache {
		for _, sl := range c.cache[i].slots {
			if !sl.invalid {
				p := c.partitionOf(sl.key)
				p.cached = append(p.cached, &sl.cell)
			}
		}
		c.cache[i] = shard{}
	}
	clear(c.front[:])
	outcomes := new([partitions]outcome)
	for level := range c.piles {
		var g errgroup.Group
		g.SetLimit(min(runtime.GOMAXPROCS(0), 8)) // each holds a partition unpacked
		for i := range partitions {
			if p := &c.piles[level][i]; len(p.cached)+len(p.open)+len(p.packing)+len(p.blocks) > 0 {
				g.Go(func() error { return c.settlePartition(p, &outcomes[i]) })
			}
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func (c *Catalog) settlePartition(p *partition, out *outcome) error {
	cells, err := p.drain(c.limit)
	for len(cells) > 0 && err == nil {
		var n node
		for key := cells[0].key; len(cells) > 0 && cells[0].key == key; cells = cells[1:] {
			n.add(cells[0], c.limit)
		}
		err = c.settleNode(&n, out)
	}
	return err
}

// node holds the cells of one key: for each role, all of its forms in the commonest one.
type node struct {
	cells    [roles]*cell
	distrust [roles]int
	hits     [roles]int64
}

func (n *node) add(in *cell, limit int) {
	r := in.role
	held, distrust, hits := n.cells[r], in.sources.distrust(), in.allHits()
	if held == nil {
		n.cells[r], n.distrust[r], n.hits[r] = in, distrust, hits
		return
	}
	if cmp.Or(n.distrust[r]-distrust, cmp.Compare(hits, n.hits[r])) > 0 {
		held.form, n.distrust[r], n.hits[r] = in.form, distrust, hits
	}
	held.merge(&in.tally, limit)
}

// traffic merges what was observed at the node and below it, and says what speaks against a
// replay: by all of it, and by the node's own visits alone.
func (c *Catalog) traffic(n *node) (seen *cell, harmAll, harmDirect harm.Kind) {
	direct, below := n.cells[roleDirect], n.cells[roleBelow]
	var own marks
	if n.cells[roleOwn] != nil {
		own = n.cells[roleOwn].marks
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
	harmAll = harmOf(own, below.marks, direct.clients(c.limit) >= c.opts.MinClients)
	if direct.category != 0 || harmAll < harm.Threat && below.category.isThreat() {
		below.category = 0
	}
	direct.merge(&below.tally, c.limit)
	return direct, harmAll, harmDirect
}

func (c *Catalog) settleNode(n *node, out *outcome) error {
	own := n.cells[roleOwn]
	seen, harmAll, harmDirect := c.traffic(n)
	if seen == nil {
		return c.release(own, nil, harmDirect, out)
	}
	clients := seen.clients(c.limit)
	switch {
	case harmAll < harm.Threat:
	case levelOf(seen.key) != levelOrigin || own != nil || clients >= c.opts.MinClients:
		c.addStandIn(seen.key, harmAll)
	case seen.marks&allowed == 0:
		out.suspect(seen.key, harmAll)
	}
	if clients >= c.opts.MinClients && harmAll != harm.ChildAbuse {
		u, err := normalize.Parse(seen.form)
		if err != nil {
			return err
		}
		if !c.clients.namedIn(u, seen.visits) {
			out.released, out.rolled = true, out.rolled+seen.rolled
			return c.release(own, seen, harmAll, out)
		}
	}
	if seen.inputs > seen.rolled {
		out.withheldURLs++
	}
	if own != nil {
		// Of the withheld visits, a listed URL shows nothing but that it must not be replayed.
		if seen.rare != nil {
			own.addRare(&rare{skip: seen.rare.skip})
		}
		if harmAll >= harm.Threat {
			harmDirect = harmAll
		}
		if err := c.release(own, nil, harmDirect, out); err != nil {
			return err
		}
	}
	if levelOf(seen.key) == levelOrigin {
		if harmAll == harm.ChildAbuse {
			out.forbidden += seen.inputs
			return nil
		}
		out.withheld, out.mostClients = out.withheld+seen.inputs, max(out.mostClients, clients)
		return nil
	}
	c.put(parentOf(seen))
	return nil
}

func (o *outcome) suspect(origin string, kind harm.Kind) {
	if o.suspects == nil {
		o.suspects = map[string]harm.Kind{}
	}
	o.suspects[origin] = kind
}

func originOf(key string) string {
	const scheme = len("https://") // past http:// too, since no host is empty
	return key[:scheme+strings.IndexByte(key[scheme:], '/')+1]
}

// parentOf turns a withheld cell into its share of the URL above it.
func parentOf(c *cell) *cell {
	if levelOf(c.key) == levelQuery {
		c.key, _, _ = strings.Cut(c.key, "?")
		c.form, _, _ = strings.Cut(c.form, "?")
	} else {
		c.key = originOf(c.key)
		c.form = c.key
		// A POST to a path says nothing of a GET of the origin.
		c.marks &^= methodMarks
	}
	c.role, c.rolled = roleBelow, c.inputs
	if c.rare != nil {
		// The skips that stop a plan go along. The others travel as marks, or were the URL's alone.
		up := &rare{hits: c.rare.hits, clients: c.rare.clients}
		if skip := c.rare.skip; skip != nil && (skip.Reason == record.ReasonPersona || skip.Reason == record.ReasonIssueRatio) {
			up.skip = &record.Skip{By: skip.By, Reason: skip.Reason}
		}
		c.rare = up
	}
	return c
}
