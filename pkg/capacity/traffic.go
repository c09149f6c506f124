package capacity

import (
	"pure.example/pure/pkg/result"
)

// name is one name of a load. It has the connections up to the share until.
type name struct {
	key   string
	until float64
}

// traffic is what the connections of one curve ask for.
type traffic struct {
	test     string
	sizes    []int
	requests int
	names    []name
}

// objectBytes is zero for mixed sizes.
func (t traffic) objectBytes() int {
	if t.test == result.TestMix || len(t.sizes) > 1 {
		return 0
	}
	return t.sizes[0]
}

func (t traffic) String() string {
	return result.Curve{Test: t.test, ObjectBytes: t.objectBytes()}.Name()
}
