package review

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

// The Go scanners read only code that type-checks. When an import is missing and has a stub, though, the rules still
// read all that can be typed. No module has this major version, and the shipped packs have a stub for its others.
const absentStub = `import _ "github.com/google/uuid/v999"`

// absentHost makes an import path one that is missing, rather than invalid.
const absentHost = "absent.invalid/"

var goDeclaration = lazy.Regexp(`^(func (\([^)]*\) *)?[\pL_][\pL\w]*[(\[]|type )`)

// frameGo sorts a fragment into a file: its imports, its declarations, and a function that holds its statements.
func frameGo(rows frame) (head, declarations, statements frame) {
	var nesting brackets
	var values frame
	part, acts := &statements, false
	for _, r := range rows {
		if word, _, _ := strings.Cut(r.Code, " "); len(nesting.unclosed) == 0 && r.Code != "" && !r.Quoted {
			switch {
			case word == "package" || word == "import":
				part = &head
			case goDeclaration().MatchString(r.Code):
				part = &declarations
			case (word == "var" || word == "const") && !acts:
				part = &values
			case len(*part) > 0 && strings.ContainsAny(lastByte((*part)[len(*part)-1].Code), "+,|&=."):
			default:
				part = &statements
			}
		}
		nesting.read(r.Code)
		*part, acts = append(*part, r), acts || part == &statements && r.Code != ""
	}
	if !acts {
		// Comments above the package clause are here too.
		declarations, statements = slices.Concat(statements, values, declarations), nil
	} else {
		// The conditions are ones that no scanner can fold, and so take the code for dead.
		if word, _, _ := strings.Cut(statements.first().Code, " "); word == "case" || word == "default:" {
			statements = slices.Concat(added("switch recover() {"), statements)
		}
		statements = slices.Concat(values, statements).balanced("if recover() == nil {")
	}
	if !strings.HasPrefix(head.first().Code, "package ") {
		head = slices.Concat(added("package snippet"), head)
	}
	return head.balanced("{"), declarations.balanced("{"), statements
}

// goMember matches a struct's field, with any tag.
var goMember = lazy.Regexp(`^[\pL_][\pL\w]*\s+[\w.*\[\]]+(\s+"")?$`)

// asMembers puts a struct around rows that are all fields.
func asMembers(rows frame) frame {
	if rows.first().Code == "" || slices.ContainsFunc(rows, func(r row) bool {
		return r.Code != "" && (!goMember().MatchString(r.Code) || token.IsKeyword(strings.Fields(r.Code)[0]))
	}) {
		return rows
	}
	return slices.Concat(added("type "+wrapper+"Fields struct {"), rows, added("}"))
}

func lastByte(text string) string { return text[max(len(text)-1, 0):] }

// scanGo type-checks a fragment with stand-ins for what it borrows. If that fails, the rules read what they can.
func (s *scan) scanGo(rows frame) (attempt, bool) {
	head, declarations, statements := frameGo(asMembers(rows))
	assemble := func(imports frame, signature string, tail frame) frame {
		f := slices.Concat(head, imports, declarations)
		if statements != nil {
			f = slices.Concat(f, added("func "+wrapper+signature+" {"), statements, added("panic(0) }"))
		}
		return append(f, tail...)
	}
	plain := assemble(nil, "()", nil)
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", plain.text(), 0)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		a := attempt{frame: plain}
		a.Errors = []verdict.Error{{Line: list[0].Pos.Line}}
		return a, false
	}
	uses := usesOf(file)
	var imports, tail frame
	var borrowed, modules, parameters []string
	standard := s.standardImports(plain, uses.borrowed)
	for _, u := range uses.borrowed {
		switch spec := u.importSpec(); {
		case standard[u.name] != "":
			imports, modules = append(imports, added("import "+standard[u.name])...), append(modules, u.name)
			continue
		case spec != "":
			imports = append(imports, added("import "+spec)...)
		case u.isType:
			tail = append(tail, added("type "+u.name+" "+object)...)
		default:
			tail = append(tail, added("var "+u.name+" "+u.guess())...)
			if !u.called {
				parameters = append(parameters, u.name+" "+u.guess())
			}
		}
		borrowed = append(borrowed, u.name)
	}
	if strings.Contains(tail.text(), object) {
		tail = append(tail, added(uses.objectType())...)
	}
	for _, v := range conventions().Go.Values {
		alias, _, _ := strings.Cut(strings.TrimPrefix(v.Type, "*"), ".")
		if spec := fmt.Sprintf("import %s %q", alias, v.Import); v.Import != "" && strings.Contains(tail.text(), alias+".") && !strings.Contains(imports.text(), spec) {
			imports = append(imports, added(spec)...)
		}
	}
	if file.Name.Name == "main" && file.Scope.Lookup("main") == nil && !slices.Contains(borrowed, "main") {
		tail = append(tail, added("func main() {}")...)
	}
	for i, r := range head {
		if _, path, ok := strings.Cut(r.Text, `"`); ok && isOwnPackage(path) {
			head[i].Text = strings.Replace(r.Text, `"`, `"`+absentHost, 1)
		}
	}
	signature := "(" + strings.Join(parameters, ", ") + ")" + resultsOf(file)
	// The inner block lets the statements declare a parameter's name again.
	if statements != nil {
		statements = slices.Concat(added("{"), statements, added("}"))
	}
	a := s.try(assemble(imports, signature, tail))
	if f, changed := useAll(a); changed {
		a = s.try(f)
	}
	if !a.Finished(verdict.Scan) && s.ctx.Err() == nil {
		at, mistyped := len(head), len(a.Errors) > 0 && !anyHas(a.Verdict, verdict.Failed, verdict.Unavailable)
		a = s.try(slices.Concat(a.frame[:at], added(absentStub), a.frame[at:]))
		a.inert = mistyped && !anyHas(a.Verdict, verdict.Failed) && isInert(file, uses, standard)
	}
	if len(borrowed) > 0 {
		// Vet's complaints are about types, and these were guessed.
		a.Findings = slices.DeleteFunc(slices.Clone(a.Findings), func(f verdict.Finding) bool { return f.Instrument == "vet" })
	}
	a.borrowed, a.modules = borrowed, modules
	return a, true
}

// anyHas reports whether one of a verdict's tools has one of the statuses.
func anyHas(v verdict.Verdict, statuses ...verdict.State) bool {
	return slices.ContainsFunc(v.Instruments, func(o verdict.Outcome) bool { return slices.Contains(statuses, o.Status) })
}

// isOwnPackage reports whether an import path has no host and is not the standard library's, as "app/store" is not.
func isOwnPackage(path string) bool {
	root, _, nested := strings.Cut(path, "/")
	return nested && !strings.Contains(root, ".") && !slices.Contains(strings.Fields(
		"archive compress container crypto database debug encoding go hash html image index io log math mime net os path "+
			"regexp runtime sync testing text time unicode"), root)
}

// standardImports asks the toolchain which of the undefined names are packages, and gives their quoted paths.
func (s *scan) standardImports(f frame, uses []*use) map[string]string {
	paths := map[string]string{}
	if !slices.ContainsFunc(uses, func(u *use) bool { return len(u.members) > 0 }) {
		return paths
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", s.tools.Fix(s.ctx, verdict.Go, f.text()), parser.ImportsOnly)
	for _, spec := range file.Imports {
		paths[importName(spec)] = spec.Path.Value
	}
	return paths
}

var goVersionSuffix = lazy.Regexp(`[/.]v\d+$`)

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	path, _ := strconv.Unquote(spec.Path.Value)
	path = goVersionSuffix().ReplaceAllString(path, "")
	return strings.ReplaceAll(strings.TrimPrefix(path[strings.LastIndexByte(path, '/')+1:], "go-"), "-", "")
}

// useAll answers the errors about unused variables and imports, which would keep the scanners from a fragment.
func useAll(a attempt) (f frame, changed bool) {
	f = slices.Clone(a.frame)
	for _, e := range a.Errors {
		if e.Line < 1 || e.Line > len(f) {
			continue
		}
		if name, ok := strings.CutPrefix(e.Message, "declared and not used: "); ok {
			var nesting brackets
			end := e.Line - 1
			for nesting.read(f[end].Code); end+1 < len(f) && (len(nesting.unclosed) > 0 || f[end+1].Quoted); nesting.read(f[end].Code) {
				end++
			}
			if end+1 < len(f) && !strings.HasPrefix(f[e.Line-1].Code, "for ") && !strings.HasPrefix(f[e.Line-1].Code, "if ") {
				text := f[end+1].Text
				f[end+1].Text, changed = indentOf(text)+"_ = "+name+"; "+strings.TrimLeft(text, " \t"), true
			}
		} else if strings.HasSuffix(e.Message, "imported and not used") {
			f[e.Line-1].Text, changed = strings.Replace(f[e.Line-1].Text, `"`, `_ "`, 1), true
		}
	}
	if _, err := parser.ParseFile(token.NewFileSet(), "", f.text(), parser.SkipObjectResolution); err != nil {
		return a.frame, false
	}
	return f, changed
}

// resultsOf gives the wrapper as many results as its statements return.
func resultsOf(file *ast.File) string {
	count := 0
	if object := file.Scope.Lookup(wrapper); object != nil {
		node, _ := object.Decl.(ast.Node)
		ast.Inspect(node, func(n ast.Node) bool {
			if statement, ok := n.(*ast.ReturnStmt); ok {
				count = max(count, len(statement.Results))
			}
			_, inner := n.(*ast.FuncLit)
			return !inner
		})
	}
	return " (" + strings.Repeat("_ any, ", count) + ")"
}

var (
	goUndefined = lazy.Regexp(`^undefined: ([\pL_][\pL\w]*)$`)
	// goElsewhere matches the errors that another file of the package may answer.
	goElsewhere = lazy.Regexp(`\(type \*?[\pL\w]+ has no field or method|\(missing method |^function main is undeclared`)
)

// isBorrowing reports whether the error of a whole Go file may come only from its being judged alone.
func isBorrowing(e verdict.Error, rows frame, borrowed []string) bool {
	if match := goUndefined().FindStringSubmatch(e.Message); match != nil {
		return slices.Contains(borrowed, match[1])
	}
	if e.Line >= 1 && e.Line <= len(rows) {
		if _, path, _ := strings.Cut(rows[e.Line-1].Text, `"`); isOwnPackage(path) && strings.Contains(e.Message, "package") {
			return true
		}
	}
	return goElsewhere().MatchString(e.Message)
}
