package golang

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

var majorVersion = lazy.Regexp(`/v\d+(/|$)`)

// stubFor returns the stub of a path or else of its last other major version, or "".
func stubFor(stubs map[string]string, path string) string {
	if stubs[path] != "" {
		return stubs[path]
	}
	for _, other := range slices.Backward(slices.Sorted(maps.Keys(stubs))) {
		if majorVersion().ReplaceAllString(other, "$1") == majorVersion().ReplaceAllString(path, "$1") {
			return stubs[other]
		}
	}
	return ""
}

// standIns imports a stub for each missing package that has one, and an empty package for each other.
type standIns struct {
	unit   *unit
	stubs  map[string]string
	made   map[string]*types.Package
	broken error
}

func (s *standIns) Import(path string) (*types.Package, error) {
	if path == "unsafe" || s.unit.Imports[path].loads() {
		return s.unit.importer.Import(path)
	}
	if pkg := s.made[path]; pkg != nil {
		return pkg, nil
	}
	s.made[path] = types.NewPackage(path, strings.ReplaceAll(strings.TrimPrefix(packageName(path), "go-"), "-", ""))
	s.made[path].MarkComplete()
	if text := stubFor(s.stubs, path); text != "" {
		tree, err := parser.ParseFile(s.unit.fset, path, text, parser.SkipObjectResolution)
		if s.unit.stubs = append(s.unit.stubs, tree); err == nil {
			config := types.Config{Importer: s, IgnoreFuncBodies: true}
			s.made[path], err = config.Check(path, s.unit.fset, []*ast.File{tree}, nil)
		}
		if err != nil {
			s.broken = fmt.Errorf("the stub of %s does not compile: mend its pack (%w)", path, err)
		}
	}
	return s.made[path], nil
}

var errPartial = errors.New("it could read only the code that does not need the missing packages: install them")

// scanWithStubs runs the rules on code whose imports are missing. Its type errors may be the fault of a stub, so none
// is reported.
func (w *worker) scanWithStubs(u *unit, report *verdict.Report, outcome []verdict.Outcome) {
	rules, err := w.rules()
	if err != nil {
		u.record(report, outcome, nil, err)
		return
	}
	if !u.InProgram && !u.isWorthStubbing(rules.Stubs()) {
		return
	}
	importer := &standIns{unit: u, stubs: rules.Stubs(), made: map[string]*types.Package{}}
	isWhole, ok := u.prune(importer)
	var findings []verdict.Finding
	if err = importer.broken; err == nil && ok {
		findings, err = w.scanRules(u)
	}
	if err == nil && !isWhole {
		settle(outcome, verdict.Unavailable, errPartial.Error())
	}
	u.record(report, outcome, findings, err)
}

// isWorthStubbing reports whether a missing import has a stub, or all of them are blank, as a database driver is.
func (u *unit) isWorthStubbing(stubs map[string]string) bool {
	allBlank := true
	for _, file := range u.files {
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); u.Imports[path].Unresolved != "" {
				if stubFor(stubs, path) != "" {
					return true
				}
				allBlank = allBlank && spec.Name != nil && spec.Name.Name == "_"
			}
		}
	}
	return allBlank
}
