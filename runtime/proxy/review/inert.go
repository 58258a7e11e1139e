package review

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// isInert reports whether Go code names nothing that a scanner looks for, whatever its types may be. standard has the
// quoted paths of the packages that it uses without an import.
func isInert(file *ast.File, all *uses, standard map[string]string) bool {
	known := conventions().Go
	isHarmful := func(quoted string) bool {
		path, _ := strconv.Unquote(quoted)
		return !slices.Contains(known.Inert.Packages, path)
	}
	if slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return isHarmful(spec.Path.Value) }) {
		return false
	}
	for _, u := range all.borrowed {
		if path := standard[u.name]; path != "" && isHarmful(path) || path == "" && u.importSpec() != "" {
			return false
		}
	}
	telling := slices.Concat(known.Sinks, known.Inert.Except)
	for _, v := range known.Values {
		if v.Import != "" && !slices.Contains(known.Inert.Packages, v.Import) {
			telling = slices.Concat(telling, v.Names, v.Members)
		}
	}
	var hasText, hasSecret bool
	for node := range ast.Preorder(file) {
		switch n := node.(type) {
		case *ast.BasicLit:
			hasText = hasText || n.Kind == token.STRING && len(n.Value) > len(`""`)
			hasSecret = hasSecret || namesSecret(n.Value)
		case *ast.Ident:
			if slices.Contains(telling, n.Name) {
				return false
			}
			hasSecret = hasSecret || namesSecret(n.Name)
		case *ast.SelectorExpr:
			if slices.Contains(known.Opaque, all.of(n.X).name) {
				return false
			}
		}
	}
	return len(all.borrowed) < mostNames && (!hasText || !hasSecret)
}

func namesSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(conventions().Go.Inert.Secrets, func(word string) bool { return strings.Contains(text, word) })
}
