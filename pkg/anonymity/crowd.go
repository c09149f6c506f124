package anonymity

import "github.com/axiomhq/hyperloglog"

// exactClients is how many clients fit a table that is no larger than a sketch.
const exactClients = 3072

// crowd holds the clients of one day: in a hash table at first, and then in a sketch. The sketch's own sparse
// form is not used, since it sorts again and again while clients repeat.
type crowd struct {
	table   []uint32 // 0 is a free place
	sketch  *hyperloglog.Sketch
	earlier *crowd
	day     uint32
	count   int32 // in the table, or what it held when the sketch took over
}

// crowdOf returns a day's crowd in a list that has the latest first, and adds it if it is missing.
func crowdOf(list **crowd, day uint32) *crowd {
	for *list != nil && (*list).day > day {
		list = &(*list).earlier
	}
	if *list == nil || (*list).day != day {
		*list = &crowd{day: day, earlier: *list, table: make([]uint32, 8)}
	}
	return *list
}

// place returns where the client is in the table, or belongs.
func (c *crowd) place(client uint32) *uint32 {
	mask := uint32(len(c.table) - 1)
	for i := client; ; i++ {
		if at := &c.table[i&mask]; *at == client || *at == 0 {
			return at
		}
	}
}

// add counts a client, exactly up to limit at least.
func (c *crowd) add(client uint32, limit int) {
	if c.sketch != nil {
		c.sketch.InsertHash(mix(mix(mix(uint64(client)))))
		return
	}
	at := c.place(client)
	if *at != 0 {
		return
	}
	*at = client
	c.count++
	switch {
	case int(c.count) > max(exactClients, limit):
		c.startSketch()
	case int(c.count) > len(c.table)/4*3:
		old := c.table
		c.table = make([]uint32, 2*len(old))
		for _, client := range old {
			if client != 0 {
				*c.place(client) = client
			}
		}
	}
}

func (c *crowd) startSketch() {
	table := c.table
	c.table, c.sketch = nil, hyperloglog.NewNoSparse()
	c.addAll(table, 0)
}

func (c *crowd) addAll(table []uint32, limit int) {
	for _, client := range table {
		if client != 0 {
			c.add(client, limit)
		}
	}
}

func (c *crowd) merge(o *crowd, limit int) {
	if o.sketch == nil {
		c.addAll(o.table, limit)
		return
	}
	if c.sketch == nil {
		c.startSketch()
	}
	c.count = o.count
	_ = c.sketch.Merge(o.sketch) // all sketches have one precision
}

// clients never estimates fewer than were counted, so no estimate decides the anonymity rule.
func (c *crowd) clients() int {
	if c.sketch == nil {
		return int(c.count)
	}
	return max(int(c.count), int(c.sketch.Estimate()))
}
