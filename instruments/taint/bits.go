package taint

const maxBits = 256

// bits is a small set: of flows, or of tags.
type bits [maxBits / 64]uint64

var everything = bits{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

func bit(i int) (b bits) {
	b[i/64] = 1 << (i % 64)
	return b
}

func (b bits) or(c bits) bits    { return bits{b[0] | c[0], b[1] | c[1], b[2] | c[2], b[3] | c[3]} }
func (b bits) and(c bits) bits   { return bits{b[0] & c[0], b[1] & c[1], b[2] & c[2], b[3] & c[3]} }
func (b bits) minus(c bits) bits { return bits{b[0] &^ c[0], b[1] &^ c[1], b[2] &^ c[2], b[3] &^ c[3]} }
func (b bits) empty() bool       { return b == bits{} }
func (b bits) meets(c bits) bool { return !b.and(c).empty() }

// idSet is a set of ids, which are dense.
type idSet []uint64

func (s idSet) has(id int) bool { return id>>6 < len(s) && s[id>>6]&(1<<(id&63)) != 0 }
func (s idSet) remove(id int)   { s[id>>6] &^= 1 << (id & 63) }

func (s *idSet) add(id int) {
	for id>>6 >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[id>>6] |= 1 << (id & 63)
}
