package taint

import "slices"

// longWalk is how many values a walk must meet to be worth remembering.
const longWalk = 64

// survey is what a long walk found. Without it, each use of a large object would cost as much as the object.
type survey struct {
	roots []int
	// heap is the latest in which it is known to hold, and read lists the keys that it depends on, in order.
	heap *table[object]
	read []int
	// tainted are the contents that have marks, and tags are those of all.
	tainted []*value
	tags    bits
}

// walk visits what is tainted among a value and all that it holds, and gives the tags of them all.
// visit must not start another walk.
func (a *analysis) walk(s *state, v *value, visit func(*value)) bits {
	if len(v.marks) > 0 {
		visit(v)
	}
	if !slices.ContainsFunc(v.refs, func(ref int) bool { return s.heap.get(ref) != nil }) {
		return v.tags
	}
	found := a.surveys[v.refs[0]]
	if found == nil || !slices.Equal(found.roots, v.refs) || !found.holdsIn(s.heap) {
		found = a.survey(s.heap, v.refs)
	}
	a.spend(len(found.tainted) / 32)
	for _, member := range found.tainted {
		visit(member)
	}
	return v.tags.or(found.tags)
}

// holdsIn looks only at what has changed, and gives up where a new walk would be cheaper.
func (v *survey) holdsIn(heap *table[object]) bool {
	left := len(v.read)
	for key := range v.heap.changes(heap) {
		if _, read := slices.BinarySearch(v.read, key); read || left == 0 {
			return false
		}
		left--
	}
	v.heap = heap
	return true
}

// survey walks the heap from some keys. The result of a short walk lasts until the next.
func (a *analysis) survey(heap *table[object], roots []int) *survey {
	a.walks++
	found := &a.lastSurvey
	*found = survey{roots: roots, heap: heap, read: append(found.read[:0], roots...), tainted: found.tainted[:0]}
	met := 0
	for i := 0; i < len(found.read); i++ {
		if o := heap.get(found.read[i]); o != nil && o.walk != a.walks {
			o.walk = a.walks
			o.each(func(member *value) {
				met++
				found.read, found.tags = append(found.read, member.refs...), found.tags.or(member.tags)
				if len(member.marks) > 0 {
					found.tainted = append(found.tainted, member)
				}
			})
		}
	}
	a.spend(met / 8)
	if met >= longWalk {
		slices.Sort(found.read)
		a.surveys[roots[0]] = &survey{roots, heap, slices.Clone(slices.Compact(found.read)), slices.Clone(found.tainted), found.tags}
	}
	return found
}

// deep gathers the taint and tags of a value and its contents.
func (a *analysis) deep(s *state, v *value) (marks []mark, tags bits) {
	var all bits
	tainted := 0
	tags = a.walk(s, v, func(next *value) {
		if tainted > maxMarks && flowsOf(next.marks).minus(all).empty() {
			return
		}
		own, _ := s.unguarded(next)
		flows := flowsOf(own)
		if tainted > maxMarks && flows.minus(all).empty() {
			return
		}
		if next != v {
			own = passed(own, next.id)
		}
		marks, all = addMarks(marks, own), all.or(flows)
		if tainted++; tainted > maxMarks {
			marks = collapse(marks)
		}
	})
	return lessMarks(marks, s.safeFor(v.id)), tags
}

// reach is deep without the history of the taint, and so cheaper.
func (a *analysis) reach(s *state, v *value) (flows, tags bits) {
	tags = a.walk(s, v, func(next *value) {
		if !flowsOf(next.marks).minus(flows).empty() {
			own, _ := s.unguarded(next)
			flows = flows.or(flowsOf(own))
		}
	})
	return flows.minus(s.safeFor(v.id)), tags
}

func (a *analysis) flows(v *value) bits {
	flows, _ := a.reach(&a.state, v)
	return flows
}
