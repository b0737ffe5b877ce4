package parquet

import (
	"errors"
	"fmt"
)

// CheckBounds refuses a footer that claims more than it holds, or nests too deep. It goes before arrow-go's
// decoder, which allocates and recurses by such claims, and so can end the process.
func CheckBounds(footer []byte) error {
	const schemaID = 2
	r := thrift{data: footer}
	for id, wire := range r.fields(wireStruct) {
		if id == schemaID && wire == wireList {
			r.checkTree()
		} else {
			r.skip(wire)
		}
	}
	return r.err
}

// checkTree reads a list of SchemaElements, which is a tree in pre-order.
func (r *thrift) checkTree() {
	var awaited []int // for each group around the element at hand, the children still to come
	for left, item := r.list(wireList); left > 0 && r.err == nil; left-- {
		for len(awaited) > 0 && awaited[len(awaited)-1] == 0 {
			awaited = awaited[:len(awaited)-1]
		}
		if len(awaited) > 0 {
			awaited[len(awaited)-1]--
		}
		switch children := r.element(item).children; {
		case len(awaited) > maxDepth:
			r.fail(fmt.Errorf("its schema is nested more than %d deep", maxDepth))
		case children >= left:
			r.fail(errors.New("a group has fewer fields than it says"))
		case children > 0:
			awaited = append(awaited, children)
		}
	}
}
