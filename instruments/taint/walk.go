package taint

import "slices"

const (
	// longWalk is how many keys a walk must meet to be worth remembering.
	longWalk = 64
	// maxChanges is how many changes of the heap cost as much to rule out as a new walk does.
	maxChanges = 16
	// maxSurveys is how many walks are remembered. Each keeps an old heap from being freed.
	maxSurveys = 64
)

// digest is what a walk needs of one object, so that it costs a step for each object and not for each member.
type digest struct {
	refs []int
	// tainted are the members that have marks. flows and tags are those of all.
	tainted     []*value
	flows, tags bits
}

func (o *object) digested() *digest {
	if o.digest == nil {
		d := &digest{}
		o.each(func(member *value) {
			d.refs, d.tags = append(d.refs, member.refs...), d.tags.or(member.tags)
			if len(member.marks) > 0 {
				d.tainted, d.flows = append(d.tainted, member), d.flows.or(flowsOf(member.marks))
			}
		})
		o.digest = d
	}
	return o.digest
}

// survey is what a walk found. Without it, each use of a large object would cost as much as the object.
type survey struct {
	roots []int
	// heap is the latest in which it is known to hold, and read lists the keys that it depends on.
	heap *table[object]
	read []int
	// tainted are the objects that hold marks. flows and tags are those of all.
	tainted     []*digest
	flows, tags bits
}

// walk visits what is tainted among a value and all that it holds, and gives the tags of them all. It leaves out
// what has only flows that visit has said it is done with. visit must not start another walk.
func (a *analysis) walk(s *state, v *value, visit func(*value) (done bits)) bits {
	var done bits
	if len(v.marks) > 0 {
		done = visit(v)
	}
	if !slices.ContainsFunc(v.refs, func(ref int) bool { return a.filled.has(ref) && s.heap.get(ref) != nil }) {
		return v.tags
	}
	found := a.surveys[v.refs[0]]
	if found == nil || !slices.Equal(found.roots, v.refs) || !found.holdsIn(s.heap) {
		found = a.survey(s.heap, v.refs)
	}
	visits := 0
	for _, d := range found.tainted {
		if found.flows.minus(done).empty() {
			break
		}
		for i := 0; i < len(d.tainted) && !d.flows.minus(done).empty(); i++ {
			done = visit(d.tainted[i])
			visits++
		}
	}
	a.spend(visits / 32)
	return v.tags.or(found.tags)
}

// holdsIn looks only at what has changed, and gives up where a new walk would be cheaper.
func (v *survey) holdsIn(heap *table[object]) bool {
	left := maxChanges
	for key := range v.heap.changes(heap) {
		if left == 0 || slices.Contains(v.read, key) {
			return false
		}
		left--
	}
	v.heap = heap
	return true
}

// survey walks the heap from some keys. The result of a short walk lasts until the next.
func (a *analysis) survey(heap *table[object], roots []int) *survey {
	found := &a.lastSurvey
	*found = survey{roots: roots, heap: heap, read: found.read[:0], tainted: found.tainted[:0]}
	met := 0
	meet := func(keys []int) {
		met += len(keys)
		for _, key := range keys {
			if !a.met.has(key) {
				a.met.add(key)
				found.read = append(found.read, key)
			}
		}
	}
	meet(roots)
	for i := 0; i < len(found.read); i++ {
		if !a.filled.has(found.read[i]) {
			continue
		}
		if o := heap.get(found.read[i]); o != nil {
			d := o.digested()
			meet(d.refs)
			if found.tags = found.tags.or(d.tags); len(d.tainted) > 0 {
				found.tainted, found.flows = append(found.tainted, d), found.flows.or(d.flows)
			}
		}
	}
	for _, key := range found.read {
		a.met.remove(key)
	}
	a.spend(met / 8)
	if met >= longWalk {
		kept := *found
		kept.read, kept.tainted = slices.Clone(found.read), slices.Clone(found.tainted)
		if len(a.surveys) == maxSurveys {
			clear(a.surveys)
		}
		a.surveys[roots[0]] = &kept
	}
	return found
}

// deep gathers the taint and tags of a value and its contents.
func (a *analysis) deep(s *state, v *value) (marks []mark, tags bits) {
	type holding struct {
		marks []mark
		in    *value
	}
	var few [maxMarks]holding
	var all, done bits
	tainted := 0
	tags = a.walk(s, v, func(next *value) bits {
		if flowsOf(next.marks).minus(done).empty() {
			return done
		}
		own, _ := s.unguarded(next)
		if all = all.or(flowsOf(own)); tainted < maxMarks {
			few[tainted] = holding{own, next}
		} else {
			// There are too many to keep their lineage, so none is written.
			if tainted == maxMarks {
				for _, h := range few {
					marks = collapsed(marks, h.marks)
				}
			}
			marks, done = collapsed(marks, own), all
		}
		tainted++
		return done
	})
	for i := 0; tainted <= maxMarks && i < tainted; i++ {
		own := few[i].marks
		if few[i].in != v {
			own = passed(own, few[i].in.id)
		}
		marks = addMarks(marks, own)
	}
	return lessMarks(marks, s.safeFor(v.id)), tags
}

// reach is deep without the history of the taint, and so cheaper.
func (a *analysis) reach(s *state, v *value) (flows, tags bits) {
	tags = a.walk(s, v, func(next *value) bits {
		if !flowsOf(next.marks).minus(flows).empty() {
			own, _ := s.unguarded(next)
			flows = flows.or(flowsOf(own))
		}
		return flows
	})
	return flows.minus(s.safeFor(v.id)), tags
}

func (a *analysis) flows(v *value) bits {
	flows, _ := a.reach(&a.state, v)
	return flows
}
