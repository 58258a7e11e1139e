package golang

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"harness/instruments/lazy"
)

type fixJob struct {
	Code  string
	Roots []root
}

// root is a source tree and the import path of its top, which is empty for the standard library.
type root struct{ Path, Dir string }

// sourceIndex knows the importable packages from their source, so that a repair compiles nothing.
type sourceIndex struct {
	roots   []root
	dirs    map[string]string         // import path to folder
	exports map[string]map[string]int // import path to its names, each with its number of parameters or anyArity
}

const anyArity = -1

// preferred are the safe packages among those that share a name.
var preferred = []string{"crypto/rand", "html/template"}

// use is one mention of a package's member.
type use struct {
	name  string
	arity int
}

func (x *sourceIndex) fix(work fixJob, t target) string {
	const clause = "package snippet\n\n"
	text := strings.TrimPrefix(work.Code, "\uFEFF")
	first, _ := opening(text)
	if first == token.EOF {
		return work.Code
	}
	if first != token.PACKAGE {
		text = clause + text
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		return work.Code
	}
	x.fill(work.Roots)
	uses := packageUses(file)
	provided := map[string]bool{}
	for _, spec := range slices.Clone(file.Imports) {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		alias := ""
		if spec.Name != nil {
			alias = spec.Name.Name
		}
		name := cmp.Or(alias, packageName(importPath))
		provided[name] = true
		if x.dirs[importPath] != "" && name != "_" && name != "." && uses[name] == nil && (alias != "" || x.members(importPath, t) != nil) {
			astutil.DeleteNamedImport(fset, file, alias, importPath)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		if !provided[name] {
			if importPath := x.find(name, uses[name], t); importPath != "" {
				astutil.AddImport(fset, file, importPath)
			}
		}
	}
	var out bytes.Buffer
	if format.Node(&out, fset, file) != nil {
		return work.Code
	}
	// Editing the tree can leave spacing that only a second pass settles.
	tidy, err := format.Source(out.Bytes())
	if err != nil {
		return work.Code
	}
	if first != token.PACKAGE {
		return strings.TrimLeft(strings.TrimPrefix(string(tidy), strings.TrimSpace(clause)), "\n")
	}
	return string(tidy)
}

// packageUses gathers the selectors whose left side the file does not declare.
func packageUses(file *ast.File) map[string][]use {
	uses := map[string][]use{}
	arities := map[ast.Expr]int{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.CallExpr:
			// A lone argument may be a call with several results.
			if len(node.Args) != 1 {
				arities[node.Fun] = len(node.Args)
			}
		case *ast.SelectorExpr:
			if left, ok := node.X.(*ast.Ident); ok && left.Obj == nil {
				arity, isCalled := arities[node]
				if !isCalled {
					arity = anyArity
				}
				uses[left.Name] = append(uses[left.Name], use{node.Sel.Name, arity})
			}
		}
	}
	return uses
}

var versionSuffix = lazy.Regexp(`[/.]v\d+$`)

func packageName(importPath string) string {
	return path.Base(versionSuffix().ReplaceAllString(importPath, ""))
}

func (x *sourceIndex) fill(roots []root) {
	if slices.Equal(x.roots, roots) {
		return
	}
	*x = sourceIndex{roots: roots, dirs: map[string]string{}, exports: map[string]map[string]int{}}
	for _, r := range roots {
		// A folder that cannot be read offers no imports. The final separator follows a root that is a link.
		_ = filepath.WalkDir(r.Dir+string(filepath.Separator), func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			importPath := strings.Trim(r.Path+filepath.ToSlash(strings.TrimPrefix(dir, r.Dir)), "/")
			if !importable(importPath) {
				return fs.SkipDir
			}
			x.dirs[importPath] = dir
			return nil
		})
	}
}

// find chooses the package called name that has all the members used, or "".
func (x *sourceIndex) find(name string, uses []use, t target) string {
	var candidates []string
	for importPath := range x.dirs {
		if strings.Contains(importPath, name) && packageName(importPath) == name {
			candidates = append(candidates, importPath)
		}
	}
	rank := func(importPath string) int {
		return slices.Index([]bool{slices.Contains(preferred, importPath), isStandard(importPath), true}, true)
	}
	slices.SortFunc(candidates, func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	for _, importPath := range candidates {
		members := x.members(importPath, t)
		if every(uses, func(u use) bool {
			arity, ok := members[u.name]
			return ok && (arity == anyArity || u.arity == anyArity || arity == u.arity)
		}) {
			return importPath
		}
	}
	return ""
}

// members is nil for a folder that holds no package of the name that its path suggests.
func (x *sourceIndex) members(importPath string, t target) map[string]int {
	if members, ok := x.exports[importPath]; ok {
		return members
	}
	context := t.buildContext()
	pkg, err := context.ImportDir(x.dirs[importPath], 0)
	if err != nil || pkg.Name != packageName(importPath) {
		return nil
	}
	members := map[string]int{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, 0)
		if err != nil {
			return nil
		}
		for name, object := range file.Scope.Objects {
			if token.IsExported(name) {
				members[name] = arity(object.Decl)
			}
		}
	}
	x.exports[importPath] = members
	return members
}

func arity(decl any) int {
	function, ok := decl.(*ast.FuncDecl)
	if !ok {
		return anyArity
	}
	for _, parameter := range function.Type.Params.List {
		if _, isVariadic := parameter.Type.(*ast.Ellipsis); isVariadic {
			return anyArity
		}
	}
	return function.Type.Params.NumFields()
}
