package syntax

import "slices"

// Span is a place in a file. Lines and columns count from 1; Start, End and Column are in bytes.
type Span struct{ Start, End, Line, Column, EndLine int32 }

// Place returns the span, so that a type that embeds one can be asked for it.
func (s Span) Place() Span { return s }

// Node is a node of a tree. Comments are left out. Its methods accept nil, so that they can be chained.
type Node struct {
	Span
	// Kind is the grammar's name for the node, or the text of a keyword or an operator.
	Kind string
	// Role is the field of its parent that the node fills, if any.
	Role string
	Text string
	// Named is false for keywords and punctuation.
	Named    bool
	Children []*Node
}

// Field returns the first child in a role, or nil.
func (n *Node) Field(role string) *Node {
	return n.first(func(child *Node) bool { return child.Role == role })
}

// Child returns the first child of a kind, or nil.
func (n *Node) Child(kind string) *Node {
	return n.first(func(child *Node) bool { return child.Kind == kind })
}

// First returns the first named child, or nil.
func (n *Node) First() *Node {
	return n.first(func(child *Node) bool { return child.Named })
}

// Parts returns the named children.
func (n *Node) Parts() []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool { return !child.Named })
}

func (n *Node) first(fits func(*Node) bool) *Node {
	if n != nil {
		if i := slices.IndexFunc(n.Children, fits); i >= 0 {
			return n.Children[i]
		}
	}
	return nil
}
