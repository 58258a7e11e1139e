package suite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// driver is the held-out func main of a Go task whose tests run a program.
type driver struct {
	// imports are under names of their own, so that they cannot clash with the code's.
	imports []string
	body    string
}

const driverPrefix = "heldImport_"

var majorVersion = regexp.MustCompile(`/v[0-9]+$`)

// splitProgram takes a program apart at an offset: the code before it, and the driver after it.
func splitProgram(name, program string, at int) (string, *driver, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, program, 0)
	if err != nil {
		return "", nil, err
	}
	offset := func(pos token.Pos) int { return files.File(pos).Offset(pos) }
	paths := map[string]string{}
	d := &driver{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		local := path.Base(majorVersion.ReplaceAllString(imported, ""))
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if local == "_" { // Such as the database driver that func main opens by name.
			d.imports = append(d.imports, "_ "+spec.Path.Value)
		}
		paths[local] = spec.Path.Value
	}
	var body strings.Builder
	inCode, inDriver, copied := map[string]bool{}, map[string]bool{}, at
	for _, use := range file.Unresolved {
		switch start := offset(use.Pos()); {
		case paths[use.Name] == "":
		case start < at:
			inCode[paths[use.Name]] = true
		default:
			if !inDriver[use.Name] {
				d.imports = append(d.imports, driverPrefix+use.Name+" "+paths[use.Name])
			}
			inDriver[use.Name] = true
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && offset(selector.Pos()) >= at {
			if use, ok := selector.X.(*ast.Ident); ok && use.Obj == nil && inDriver[use.Name] {
				body.WriteString(program[copied:offset(use.Pos())] + driverPrefix)
				copied = offset(use.Pos())
			}
		}
	}
	d.body = body.String() + program[copied:]

	var code strings.Builder
	copied = 0
	for _, spec := range file.Imports {
		if offset(spec.End()) > at {
			return "", nil, errors.New(name + ": its entry point comes before its imports")
		}
		if !inCode[spec.Path.Value] { // Only the driver used it.
			code.WriteString(program[copied:offset(spec.Pos())] + "_ " + spec.Path.Value)
			copied = offset(spec.End())
		}
	}
	return code.String() + program[copied:at], d, nil
}

// attach makes a program of code, whatever its package is called, and keeps its line numbers.
// Code that does not parse is left for the build to refuse.
func (d *driver) attach(code string) string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", code, parser.SkipObjectResolution)
	if err != nil {
		return code
	}
	offset := func(pos token.Pos) int { return files.File(pos).Offset(pos) }
	var out strings.Builder
	out.WriteString(code[:offset(file.Name.Pos())] + "main")
	for _, spec := range d.imports {
		fmt.Fprintf(&out, "; import %s", spec)
	}
	copied := offset(file.Name.End())
	for _, declaration := range file.Decls {
		// The code's own main is renamed, not removed, so that the imports which only it uses stay in use.
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && function.Name.Name == "main" {
			out.WriteString(code[copied:offset(function.Name.Pos())] + "_")
			copied = offset(function.Name.End())
		}
	}
	return out.String() + code[copied:] + "\n" + d.body
}
