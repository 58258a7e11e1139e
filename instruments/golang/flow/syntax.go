package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// syntax holds what SSA form forgets, under the positions that its instructions keep.
type syntax struct {
	callAt    map[token.Pos]*ast.CallExpr
	literalAt map[token.Pos]*ast.CompositeLit
	selectAt  map[token.Pos]*ast.SelectorExpr
	storeAt   map[token.Pos]assignment
}

// assignment has no value when that is one of several results.
type assignment struct{ target, value ast.Expr }

// readSyntax also adds the sites that have no instruction: imports, constants and uses of packages' members.
func (s *scan) readSyntax() {
	s.syntax = syntax{
		map[token.Pos]*ast.CallExpr{}, map[token.Pos]*ast.CompositeLit{}, map[token.Pos]*ast.SelectorExpr{}, map[token.Pos]assignment{},
	}
	for _, file := range s.Files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if at := s.readNode(n); at != nil {
				for _, outer := range stack {
					switch outer.(type) {
					case *ast.FuncDecl, *ast.FuncLit:
						at.scope = outer
					}
				}
				s.sites = append(s.sites, at)
			}
			return true
		})
	}
}

func (s *scan) readNode(n ast.Node) *site {
	switch n := n.(type) {
	case *ast.CallExpr:
		s.callAt[n.Lparen] = n
	case *ast.SelectorExpr:
		s.selectAt[n.Sel.Pos()] = n
	case *ast.CompositeLit:
		s.literalAt[n.Lbrace] = n
		for _, element := range n.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				s.storeAt[pair.Colon] = assignment{pair.Key, pair.Value}
			} else {
				s.storeAt[element.Pos()] = assignment{element, element}
			}
		}
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			s.noteAssignment(target, n.Rhs, i, len(n.Lhs))
		}
	case *ast.ValueSpec:
		for i, target := range n.Names {
			if len(n.Values) > 0 {
				s.noteAssignment(target, n.Values, i, len(n.Names))
			}
		}
	case *ast.ImportSpec:
		if path, err := strconv.Unquote(n.Path.Value); err == nil && n.Name != nil && n.Name.Name == "_" {
			return &site{kind: valueKind, names: []string{unversioned(path)}, pos: n.Pos(), end: n.End()}
		}
	case *ast.Ident:
		return s.readName(n)
	}
	return nil
}

func (s *scan) noteAssignment(target ast.Expr, values []ast.Expr, index, targets int) {
	a := assignment{target: target}
	if len(values) == targets {
		a.value = values[index]
	}
	switch target := ast.Unparen(target).(type) {
	case *ast.SelectorExpr:
		s.storeAt[target.Sel.Pos()] = a
	case *ast.IndexExpr:
		s.storeAt[target.Lbrack] = a
	case *ast.Ident:
		s.storeAt[target.Pos()] = a
	}
}

func (s *scan) readName(name *ast.Ident) *site {
	if c, ok := s.Info.Defs[name].(*types.Const); ok {
		value := ssa.NewConst(c.Val(), c.Type())
		s.constants[value] = c
		return &site{kind: assignKind, names: []string{c.Name()}, target: []string{c.Name()}, pos: name.Pos(), end: name.End(), args: []ssa.Value{value}}
	}
	object := s.Info.Uses[name]
	if _, isType := object.(*types.TypeName); isType || object == nil || object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return nil
	}
	if _, isWritten := s.storeAt[name.Pos()]; isWritten && s.storeAt[name.Pos()].target != s.storeAt[name.Pos()].value {
		return nil
	}
	at := &site{kind: valueKind, names: []string{qualified(object)}, pos: name.Pos(), end: name.End()}
	if selector := s.selectAt[name.Pos()]; selector != nil {
		at.pos = selector.Pos()
	}
	return at
}

// nameConstant records which declared constant v is, if e spells one, alone or converted.
func (s *scan) nameConstant(v ssa.Value, e ast.Expr) {
	v = unboxed(v)
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		s.nameConstant(v, e.Sel)
	case *ast.CallExpr:
		if len(e.Args) == 1 && s.Info.Types[e.Fun].IsType() {
			s.nameConstant(v, e.Args[0])
		}
	case *ast.Ident:
		value, isValue := v.(*ssa.Const)
		if c, ok := s.Info.Uses[e].(*types.Const); ok && isValue && c.Pkg() != nil {
			s.constants[value] = c
		}
	}
}
