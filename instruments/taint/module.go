package taint

import (
	"path"
	"path/filepath"
	"strings"
)

// module is a file as other files import it.
type module struct {
	file *file
	// scope is nil until the file is loaded.
	scope *scope
}

func stem(file string) string {
	file = path.Clean(filepath.ToSlash(file))
	return strings.TrimSuffix(file, path.Ext(file))
}

func (a *analysis) indexModules() []*module {
	a.modules = map[string]*module{}
	var all []*module
	for _, f := range a.files {
		m := &module{file: f}
		a.modules[stem(f.Path)], all = m, append(all, m)
	}
	return all
}

// load runs a file's top level, once.
func (a *analysis) load(m *module) {
	if m.scope != nil {
		return
	}
	m.scope = newScope(nil)
	caller, thrown, catching := a.frame, a.thrown, a.catching
	a.frame, a.thrown, a.catching = &frame{file: m.file, scope: m.scope}, &state{}, false
	a.runStart = a.steps
	if a.dialect == javascript {
		exports := a.allocate(&object{kind: instanceKind}, "exports")
		a.bind("exports", exports, true)
		a.bind("module", a.allocate(&object{kind: instanceKind, fields: []field{{"exports", exports}}}, "module"), true)
	}
	a.eval(m.file.body)
	if a.state = a.merge(a.state, a.frame.returned); !a.state.live {
		a.state = a.merge(a.state, *a.thrown)
	}
	a.state.live, a.state.result = true, nil
	a.frame, a.thrown, a.catching = caller, thrown, catching
}

// find gives the file of the source that an import names, if there is one.
func (a *analysis) find(name string) *module {
	if len(a.files) == 1 {
		return nil
	}
	dir := path.Dir(stem(a.frame.file.Path))
	at := func(stems ...string) *module {
		for _, s := range stems {
			if m := a.modules[path.Clean(s)]; m != nil && m.file != a.frame.file {
				return m
			}
		}
		return nil
	}
	if a.dialect == javascript {
		if target := path.Join(dir, name); strings.HasPrefix(name, ".") {
			return at(target, stem(target), target+"/index")
		}
		return nil
	}
	dotted := strings.TrimLeft(name, ".")
	relative := strings.ReplaceAll(dotted, ".", "/")
	if dots := len(name) - len(dotted); dots > 0 {
		target := path.Join(dir, strings.Repeat("../", dots-1), relative)
		return at(target, target+"/__init__")
	}
	for ; ; dir = path.Dir(dir) {
		// Inside a package, "import json" is not the json.py beside the importer.
		if target := path.Join(dir, relative); a.modules[path.Join(dir, "__init__")] == nil {
			if m := at(target, target+"/__init__"); m != nil {
				return m
			}
		}
		if dir == path.Dir(dir) {
			return nil
		}
	}
}

// global is what a qualified name stands for when the source does not define it.
func (a *analysis) global(name string) *value {
	name = a.dialect.qualify(name)
	id := a.identity(0, name)
	return &value{id: id, names: []string{name}, refs: []int{id}, alias: true}
}

func (a *analysis) imported(name string) *value {
	v := a.global(name)
	if m := a.find(name); m != nil {
		a.load(m)
		if own := a.variable(m.scope, "module"); own != nil && a.dialect == javascript {
			v = a.item(own, a.literal("exports")).clone()
		}
		v.module = m
	}
	return v
}

// free resolves a name that no scope binds. A star import may or may not have it, so both readings stand.
func (a *analysis) free(name string) *value {
	v := a.global(name)
	for s := a.frame.scope; s != nil; s = s.parent {
		for _, star := range s.stars {
			if star.module == nil {
				v.names = union(v.names, a.extendNames(star, "."+name), 2*maxChoices)
			} else if own := a.variable(star.module.scope, name); own != nil {
				return own
			}
		}
	}
	return v
}
