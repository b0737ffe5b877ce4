package arrowexpr

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// bitmap is a set of positions in a vector. Only its maker changes it, before anyone else sees it.
type bitmap []uint64

func none(n int) bitmap { return make(bitmap, (n+63)/64) }

func all(n int) bitmap {
	b := none(n)
	b.setRange(0, n)
	return b
}

func (b bitmap) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitmap) set(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitmap) unset(i int)    { b[i>>6] &^= 1 << (i & 63) }

func (b bitmap) setRange(start, end int) {
	for start < end {
		width := min(64-start&63, end-start)
		b[start>>6] |= (1<<width - 1) << (start & 63)
		start += width
	}
}

func (b bitmap) and(other bitmap) bitmap {
	both := slices.Clone(b)
	for i, word := range other {
		both[i] &= word
	}
	return both
}

func (b bitmap) or(other bitmap) bitmap {
	either := slices.Clone(b)
	for i, word := range other {
		either[i] |= word
	}
	return either
}

func (b bitmap) without(other bitmap) bitmap {
	rest := slices.Clone(b)
	for i, word := range other {
		rest[i] &^= word
	}
	return rest
}

func (b bitmap) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// first returns the lowest position, or -1.
func (b bitmap) first() int {
	for i := range b.ones() {
		return i
	}
	return -1
}

func (b bitmap) empty() bool { return b.first() < 0 }

// ones yields the positions in order. The one at hand may be unset meanwhile.
func (b bitmap) ones() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(w<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// readBitmap reads n bits of an Arrow bitmap, from offset.
func readBitmap(buffer *memory.Buffer, offset, n int) bitmap {
	b := none(n)
	if n == 0 {
		return b
	}
	aligned := make([]byte, 8*len(b))
	bitutil.CopyBitmap(buffer.Bytes(), offset, n, aligned, 0)
	for i := range b {
		b[i] = binary.LittleEndian.Uint64(aligned[8*i:])
	}
	return b.and(all(n))
}

// buffer returns the first n bits as an Arrow bitmap in which they begin at offset.
func (b bitmap) buffer(offset, n int) *memory.Buffer {
	aligned := make([]byte, 8*len(b))
	for i, word := range b {
		binary.LittleEndian.PutUint64(aligned[8*i:], word)
	}
	if offset == 0 {
		return memory.NewBufferBytes(aligned)
	}
	shifted := make([]byte, (offset+n+63)/64*8)
	bitutil.CopyBitmap(aligned, 0, n, shifted, offset)
	return memory.NewBufferBytes(shifted)
}

func positions(b bitmap) []int { return slices.AppendSeq(make([]int, 0, b.count()), b.ones()) }
