package golang

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

var majorVersion = lazy.Regexp(`/v\d+(/|$)`)

// stubFinder returns the stub of a path or else of its last other major version, or "".
type stubFinder func(path string) string

func findStubs(stubs map[string]string) stubFinder {
	unversioned := func(path string) string { return majorVersion().ReplaceAllString(path, "$1") }
	anyVersion := sync.OnceValue(func() map[string]string {
		last := map[string]string{}
		for _, path := range slices.Sorted(maps.Keys(stubs)) {
			last[unversioned(path)] = stubs[path]
		}
		return last
	})
	return func(path string) string { return cmp.Or(stubs[path], anyVersion()[unversioned(path)]) }
}

// standIns imports a stub for each missing package that has one, and an empty package for each other.
type standIns struct {
	unit    *unit
	stubFor stubFinder
	made    map[string]*types.Package
	broken  error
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
	if text := s.stubFor(path); text != "" {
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
	stubFor := findStubs(rules.Stubs())
	if !u.InProgram && !u.isWorthStubbing(stubFor) {
		return
	}
	importer := &standIns{unit: u, stubFor: stubFor, made: map[string]*types.Package{}}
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
func (u *unit) isWorthStubbing(stubFor stubFinder) bool {
	allBlank := true
	for _, file := range u.files {
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); u.Imports[path].Unresolved != "" {
				if stubFor(path) != "" {
					return true
				}
				allBlank = allBlank && spec.Name != nil && spec.Name.Name == "_"
			}
		}
	}
	return allBlank
}
