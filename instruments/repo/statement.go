package repo

import (
	"context"
	"go/ast"
	"go/parser"
	goscanner "go/scanner"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/verdict"
)

// statement is the code around a flaw, whatever lines it is wrapped over.
type statement struct {
	start, end int
	// scope names the functions and classes around it.
	scope string
	// tokens lists its words, without comments and without the blocks that it holds.
	tokens func() []string
}

// locator finds the statement at an offset, if there is one.
type locator func(offset int) (statement, bool)

func newLocator(ctx context.Context, language verdict.Language, text string) locator {
	switch language.Runtime() {
	case verdict.Go:
		return goLocator(text)
	case verdict.Python, verdict.JavaScript:
		if tree, err := syntax.ParseFile(ctx, language, verdict.File{Text: text}); err == nil {
			tree.Close() // Its nodes are copies.
			return func(offset int) (statement, bool) { return treeStatement(tree.Root, offset) }
		}
	default:
	}
	return func(int) (statement, bool) { return statement{}, false }
}

func isBlock(n *syntax.Node) bool {
	return slices.Contains([]string{"module", "program", "block", "statement_block", "class_body", "switch_body"}, n.Kind)
}

func treeStatement(root *syntax.Node, offset int) (statement, bool) {
	var found *syntax.Node
	var scope string
	for n := root; ; {
		i := sort.Search(len(n.Children), func(i int) bool { return int(n.Children[i].End) > offset })
		if i == len(n.Children) || int(n.Children[i].Start) > offset {
			break
		}
		child := n.Children[i]
		if isBlock(n) || child.Kind == "decorator" {
			found = child
		}
		if !isBlock(n) { // It has no name, and is slow to search for one.
			scope += scopeName(n, child)
		}
		n = child
	}
	if found == nil {
		return statement{}, false
	}
	return statement{int(found.Start), int(found.End), scope, func() []string { return leaves(found, nil) }}, true
}

// scopeName names n if it is a definition, or a call such as app.get("/users", ...) that holds a nameless function.
func scopeName(n, child *syntax.Node) string {
	if name := n.Field("name"); name != nil && (child.Role == "body" || child.Field("body") != nil) {
		return name.Text + "."
	}
	if n.Kind == "call_expression" && child.Role == "arguments" && slices.ContainsFunc(child.Children, func(a *syntax.Node) bool { return a.Field("body") != nil }) {
		if method, first := n.Field("function").Field("property"), child.First(); method != nil && first.Kind == "string" {
			return method.Text + first.Text + "."
		}
	}
	return ""
}

func leaves(n *syntax.Node, words []string) []string {
	if len(n.Children) == 0 || n.Kind == "string" {
		return append(words, n.Text)
	}
	for _, child := range n.Children {
		if !isBlock(child) {
			words = leaves(child, words)
		}
	}
	return words
}

func goLocator(text string) locator {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	children := goChildren{}
	return func(offset int) (statement, bool) {
		if err != nil {
			return statement{}, false
		}
		var found statement
		for _, node := range slices.Backward(children.around(tree, tree.FileStart+token.Pos(offset))) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if found.scope += n.Name.Name; n.Recv != nil && len(n.Recv.List) > 0 {
					found.scope += "." + types.ExprString(n.Recv.List[0].Type)
				}
			case *ast.CallExpr:
				if found.tokens != nil && len(n.Args) > 1 {
					if route, ok := n.Args[0].(*ast.BasicLit); ok {
						found.scope += route.Value
					}
				}
			}
			switch node.(type) {
			case *ast.BlockStmt:
			case ast.Stmt, ast.Spec, ast.Decl:
				if found.tokens == nil {
					found.start, found.end = int(node.Pos()-tree.FileStart), min(len(text), int(node.End()-tree.FileStart))
					found.tokens = func() []string { return goTokens(node, text[found.start:found.end]) }
				}
			}
		}
		return found, found.tokens != nil
	}
}

// goChildren remembers the children of nodes. astutil lists them again for each search, and a block may hold thousands of findings.
type goChildren map[ast.Node][]ast.Node

// around lists the nodes that hold a position, the outermost first.
func (c goChildren) around(node ast.Node, at token.Pos) (path []ast.Node) {
	for {
		path = append(path, node)
		children := c.of(node)
		i := sort.Search(len(children), func(i int) bool { return children[i].End() > at })
		if i == len(children) || children[i].Pos() > at {
			return path
		}
		node = children[i]
	}
}

func (c goChildren) of(node ast.Node) []ast.Node {
	if _, known := c[node]; !known {
		ast.Inspect(node, func(child ast.Node) bool {
			if child != node && child != nil {
				c[node] = append(c[node], child)
			}
			return child == node
		})
	}
	return c[node]
}

func goTokens(node ast.Node, text string) []string {
	code := []byte(text)
	ast.Inspect(node, func(n ast.Node) bool {
		block, ok := n.(*ast.BlockStmt)
		if ok {
			copy(code[block.Pos()-node.Pos():], strings.Repeat(" ", int(block.End()-block.Pos())))
		}
		return !ok
	})
	var s goscanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var words []string
	for _, kind, word := s.Scan(); kind != token.EOF; _, kind, word = s.Scan() {
		if word == "" {
			word = kind.String()
		}
		words = append(words, word)
	}
	return words
}
