package main

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// childrenText holds every ChildOf relation of MITRE's research view (CWE-1000, in CWE 4.14), as PARENT:CHILD,CHILD.
// It is the whole view, so that no choice of ours decides what counts.
//
//go:embed children.txt
var childrenText string

var children = sync.OnceValue(func() map[string][]string {
	table := map[string][]string{}
	for entry := range strings.FieldsSeq(childrenText) {
		parent, list, _ := strings.Cut(entry, ":")
		table[parent] = strings.Split(list, ",")
	}
	return table
})

// matching says when a reported CWE is the one that a sample is labelled with. Every tool is held to the same one.
type matching struct {
	name  string
	holds func(label, found int) bool
}

var (
	exact   = matching{"exact CWE", func(label, found int) bool { return label == found }}
	related = matching{"CWE, parent or child", func(label, found int) bool {
		return label == found || childOf(label, found) || childOf(found, label)
	}}
	anyFinding = matching{"any finding", func(int, int) bool { return true }}

	matchings = []matching{exact, related, anyFinding}
)

func childOf(child, parent int) bool {
	return slices.Contains(children()[strconv.Itoa(parent)], strconv.Itoa(child))
}
