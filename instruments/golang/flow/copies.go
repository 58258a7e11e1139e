package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

var caseChanges = []string{"unicode.ToUpper", "unicode.ToLower", "unicode.ToTitle"}

// textOf returns the text that a byte or rune was read from, or nil for any other value.
func (s *scan) textOf(v ssa.Value) ssa.Value {
	if basic, ok := v.Type().Underlying().(*types.Basic); !ok || basic.Kind() != types.Byte && basic.Kind() != types.Rune {
		return nil
	}
	switch v := v.(type) {
	case *ssa.Extract:
		if next, ok := v.Tuple.(*ssa.Next); ok && next.IsString {
			return next.Iter.(*ssa.Range).X
		}
	case *ssa.Index:
		if isText(v.X.Type()) {
			return v.X
		}
	case *ssa.UnOp:
		if item, ok := v.X.(*ssa.IndexAddr); ok {
			if conversion, ok := item.X.(*ssa.Convert); ok {
				return conversion.X
			} else if isText(item.X.Type()) {
				return item.X
			}
		}
	case *ssa.Convert:
		return s.textOf(v.X)
	case *ssa.Call:
		if at := s.siteOf[v]; slices.Contains(caseChanges, at.name()) {
			return s.textOf(at.args[0])
		}
	}
	return nil
}

// sieve is what a function asks about the characters of one text.
type sieve struct {
	named map[rune]bool
	// isOpaque is set by a test of a range or a class, which is taken to admit only what is safe.
	isOpaque bool
}

// isCopied reports whether v is a character of a text, and its function overlooks a dangerous one.
func (t *tracker) isCopied(v ssa.Value) bool {
	text := t.textOf(v)
	if text == nil {
		return false
	}
	if t.sieves[v.Parent()] == nil {
		t.sieves[v.Parent()] = t.findSieves(v.Parent())
	}
	found := t.sieves[v.Parent()][text]
	return found == nil || !found.isOpaque && !t.isHarmless(func(r rune) bool { return found.named[r] })
}

func (s *scan) findSieves(fn *ssa.Function) map[ssa.Value]*sieve {
	sieves := map[ssa.Value]*sieve{}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			v, ok := instr.(ssa.Value)
			if !ok {
				continue
			}
			if text := s.textOf(v); text != nil {
				if sieves[text] == nil {
					sieves[text] = &sieve{named: map[rune]bool{}}
				}
				s.addTests(sieves[text], v)
			}
		}
	}
	return sieves
}

func (s *scan) addTests(to *sieve, character ssa.Value) {
	for _, user := range *character.Referrers() {
		switch user := user.(type) {
		case *ssa.BinOp:
			if code, ok := s.integerOf(user.Y); ok && (user.Op == token.EQL || user.Op == token.NEQ) {
				to.named[rune(code)] = true
			} else if isBasic(user.Type(), types.IsBoolean) {
				to.isOpaque = true
			}
		case *ssa.Lookup, *ssa.Index, *ssa.IndexAddr:
			to.isOpaque = true
		case *ssa.Call:
			to.isOpaque = to.isOpaque || isBasic(user.Type(), types.IsBoolean|types.IsInteger) && s.textOf(user) == nil
		case *ssa.Convert:
			// A character may be made a string only to be looked for in a list.
			if isText(user.Type()) {
				s.addTests(to, user)
			}
		}
	}
}
