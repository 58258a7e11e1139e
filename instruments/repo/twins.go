package repo

import "strings"

// anchor is a Finding's Anchor in parts. Each is a hash.
type anchor struct {
	// family is the same for twins: one rule, on the same code, in one function of one file.
	family string
	// code is that of the statement alone, by which a flaw is known when it moves.
	code string
	// before and after are of the text on each side, by which a twin is known when another goes.
	before, after string
}

func (f Finding) anchor() anchor {
	parts := append(strings.Split(f.Anchor, "-"), "", "", "")
	if parts[0] == "" {
		parts[0] = f.ID
	}
	return anchor{parts[0], parts[1], parts[2], parts[3]}
}

// bothSides is the greatest likeness.
const bothSides = 2

// likeness counts the sides on which two twins have the same text.
func (a anchor) likeness(b anchor) (n int) {
	if a.before == b.before {
		n++
	}
	if a.after == b.after {
		n++
	}
	return n
}

// twins indexes the anchors of one family by the text beside them, as a file may hold thousands.
type twins struct {
	all   []anchor
	taken []bool
	// bySides lists places in all by one side, and by both. Under no side at all, it lists every one.
	bySides map[sides][]int
}

// sides has anySide for a side that does not count.
type sides struct{ before, after string }

const anySide = "-" // It parts an Anchor, and so is in no part of one.

func newTwins(all []anchor) *twins {
	t := &twins{all: all, taken: make([]bool, len(all)), bySides: map[sides][]int{}}
	for i, a := range all {
		for _, key := range []sides{{a.before, a.after}, {a.before, anySide}, {anySide, a.after}, {anySide, anySide}} {
			t.bySides[key] = append(t.bySides[key], i)
		}
	}
	return t
}

// first gives the place of the first twin that is not taken and has at least that likeness to a, or -1.
func (t *twins) first(a anchor, likeness int) int {
	found := -1
	for _, key := range [][]sides{{{anySide, anySide}}, {{a.before, anySide}, {anySide, a.after}}, {{a.before, a.after}}}[likeness] {
		places := t.bySides[key]
		for len(places) > 0 && t.taken[places[0]] {
			places = places[1:]
			t.bySides[key] = places
		}
		if len(places) > 0 && (found < 0 || places[0] < found) {
			found = places[0]
		}
	}
	return found
}

// likest gives the place of the first twin that is most like a, or -1 if none is left.
func (t *twins) likest(a anchor) (place int) {
	for likeness := bothSides; likeness >= 0; likeness-- {
		if place = t.first(a, likeness); place >= 0 {
			break
		}
	}
	return place
}
