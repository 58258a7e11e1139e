package taint

import (
	"slices"
	"strings"
)

// A shape is the text of a string that is being built. A hole stands for an unknown part of it, and a rune from
// firstInput on for a tainted one: its offset is the index of its flows in analysis.inputs, where 0 means any.
const (
	hole       = "\x00"
	firstInput = 0x100000
	maxInputs  = 0xfff0
)

func isInput(r rune) bool { return r >= firstInput }

func isUnknown(r rune) bool { return r == 0 || isInput(r) }

// isGap reports whether a shape is one unknown part.
func isGap(shape string) bool { return shape != "" && strings.TrimFunc(shape, isUnknown) == "" }

// gap stands for a part of a shape that is left out.
func gap(part string) string {
	if strings.ContainsFunc(part, isInput) {
		return string(rune(firstInput))
	}
	return hole
}

func (a *analysis) input(flows bits) string {
	if a.inputIndex[flows] == 0 && len(a.inputs) < maxInputs {
		a.inputIndex[flows], a.inputs = len(a.inputs), append(a.inputs, flows)
	}
	return string(rune(firstInput + a.inputIndex[flows]))
}

func (a *analysis) carries(r rune, flows bits) bool {
	return isInput(r) && int(r-firstInput) < len(a.inputs) && a.inputs[r-firstInput].meets(flows)
}

// shapes gives the texts that a value may print as.
func (a *analysis) shapes(v *value) []string {
	switch {
	case len(v.texts) > 0:
		return v.texts
	case len(v.marks) > 0:
		return []string{a.input(flowsOf(v.marks))}
	case !v.exact:
		return []string{hole}
	}
	shapes := make([]string, len(v.consts))
	for i, c := range v.consts {
		shapes[i] = spell(c)
	}
	return shapes
}

// fewShapes bounds the number and length of shapes, keeping how they start.
func fewShapes(shapes []string) []string {
	var few []string
	for _, shape := range shapes {
		if len(shape) > maxText {
			shape = shape[:maxText/2] + gap(shape) + shape[len(shape)-maxText/4:]
		}
		if !slices.Contains(few, shape) {
			few = append(few, shape)
		}
	}
	if len(few) <= maxChoices {
		return few
	}
	prefix := few[0]
	for _, shape := range few {
		n := 0
		for n < min(len(prefix), len(shape)) && prefix[n] == shape[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return []string{strings.ToValidUTF8(prefix, "") + gap(strings.Join(few, ""))}
}

// plain writes a shape as conditions see it, with one hole for each run of unknown parts.
func plain(shape string) string {
	last := rune(-1)
	return strings.Map(func(r rune) rune {
		if isUnknown(r) {
			r = 0
		}
		if r == 0 && last == 0 {
			return -1
		}
		last = r
		return r
	}, shape)
}

// texts gives a value's shapes for a pattern's conditions. At a sink, only those that hold its input matter.
func (a *analysis) texts(v *value, p *pattern) []string {
	var all, tainted []string
	for _, shape := range a.shapes(v) {
		all = append(all, plain(shape))
		if strings.ContainsFunc(shape, func(r rune) bool { return a.carries(r, p.flows) }) {
			tainted = append(tainted, plain(shape))
		}
	}
	if p.role == sink && len(tainted) > 0 {
		return tainted
	}
	return all
}

func (a *analysis) textsBeforeInput(v *value, p *pattern) []string {
	var before []string
	for _, shape := range a.shapes(v) {
		for i, r := range shape {
			if a.carries(r, p.flows) {
				before = append(before, plain(shape[:i]))
			}
		}
	}
	return before
}
