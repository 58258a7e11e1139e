package syntax

import (
	"fmt"
	"sort"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

const (
	// maxDepth bounds the recursion of everything that walks a tree.
	maxDepth = 1000
	// maxNodes bounds their memory. Only a file of little but one-letter tokens has so many in 1 MiB.
	maxNodes = 700_000
	// batch is how many nodes are allocated at a time, so that a tree that is refused early has cost little.
	batch = 4096
)

// Tree is a parsed file. Its nodes stay valid after Close.
type Tree struct {
	Root    *Node
	Grammar *Grammar

	text  string
	lines []int
	tree  *sitter.Tree
}

// Close frees the memory that queries need.
func (t *Tree) Close() { t.tree.Close() }

// Span locates a range of bytes.
func (t *Tree) Span(start, end int) Span {
	line := sort.SearchInts(t.lines, start+1)
	return Span{Start: int32(start), End: int32(end), Line: int32(line), Column: int32(start - t.lines[line-1] + 1),
		EndLine: int32(sort.SearchInts(t.lines, max(start+1, end)))}
}

func lineStarts(text string) []int {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// copyNodes moves the tree into Go's memory, where walking it needs no calls into C.
func (t *Tree) copyNodes() error {
	g, root := t.Grammar, t.tree.RootNode()
	if root.HasError() {
		return fmt.Errorf("line %d %w", firstError(root).StartPosition().Row+1, errSyntax)
	}
	if root.DescendantCount() > maxNodes {
		return fmt.Errorf("its syntax tree has more than %d nodes: split it", maxNodes)
	}
	cursor := root.Walk()
	defer cursor.Close()
	size := min(batch, root.DescendantCount())
	var spare []Node
	var path []*Node
	for {
		if len(spare) == 0 {
			spare = make([]Node, size)
		}
		node, at := &spare[0], cursor.Node()
		spare = spare[1:]
		kind, start, end := at.KindId(), int(at.StartByte()), int(at.EndByte())
		*node = Node{Span: t.Span(start, end), Kind: g.kinds[kind], Named: g.named[kind],
			Role: g.fields[cursor.FieldId()], Text: t.text[start:end]}
		if len(path) == 0 {
			t.Root = node
		} else if err := t.adopt(path[len(path)-1], node); err != nil {
			return err
		}
		if cursor.GotoFirstChild() {
			if path = append(path, node); len(path) > maxDepth {
				return fmt.Errorf("line %d is nested more than %d deep: split the expression", node.Line, maxDepth)
			}
			continue
		}
		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				return nil
			}
			path = path[:len(path)-1]
		}
	}
}

// adopt adds a child, unless it is a comment. It refuses two spellings for which the grammars build the wrong tree,
// where live code would pass for dead.
func (t *Tree) adopt(parent, child *Node) error {
	switch child.Kind {
	case "comment", "html_comment", "line_continuation":
		return nil
	}
	switch parent.Kind {
	case "block", "module":
		// Python takes the indentation before the backslash alone, and the grammar adds that of the next line.
		if child.Line > 1 && t.blank(child.Line, child.Start) && t.loneBackslash(child.Line-1) {
			return fmt.Errorf("line %d holds only a backslash: remove it", child.Line-1)
		}
	case "return_statement", "yield_expression":
		// In JavaScript a line break after the keyword ends the statement, also one that is in a comment.
		if t.Grammar.script && child.Named && len(parent.Children) == 1 && strings.ContainsAny(t.text[parent.Start:child.Start], "\n\u2028\u2029") {
			return fmt.Errorf("line %d has a hidden line break after %s: remove it", parent.Line, parent.Children[0].Kind)
		}
	}
	parent.Children = append(parent.Children, child)
	return nil
}

// blank reports whether a line holds only space before an offset.
func (t *Tree) blank(line, offset int32) bool {
	return strings.TrimRight(t.text[t.lines[line-1]:offset], " \t\f") == ""
}

func (t *Tree) loneBackslash(line int32) bool {
	return strings.TrimSpace(t.text[t.lines[line-1]:t.lines[line]]) == `\`
}

func firstError(root *sitter.Node) *sitter.Node {
	cursor := root.Walk()
	defer cursor.Close()
	for !cursor.Node().IsError() && cursor.GotoFirstChild() {
		for !cursor.Node().HasError() {
			if !cursor.GotoNextSibling() {
				return cursor.Node()
			}
		}
	}
	return cursor.Node()
}
