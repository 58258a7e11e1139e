package routes

import (
	"cmp"
	"path"
	"strings"

	"harness/instruments/verdict"
)

// value is what a term is known to be. The zero value is nothing of interest.
type value struct {
	// name is qualified where it came from an import, and alias is how it was last spelled.
	name, alias string
	// foreign marks what comes from outside the project.
	foreign bool
	// given marks a parameter whose argument is unknown, or a group that was made from one.
	given     bool
	text, key string
	module    *module
	// code holds the functions that it may be, or that made it.
	code   []*closure
	router *router
	route  *route
	// parts are a list's items, or the arguments of the call that made it.
	parts []*value
}

func (v *value) entry(key string) *value {
	for _, part := range v.parts {
		if part.key == key {
			return part
		}
	}
	return nil
}

// module is a file, or a Go package.
type module struct {
	key     string
	files   []*Summary
	vars    map[string]*value
	started bool
	// includes lists the modules whose names it passes on.
	includes []*module
	// fields holds what is stored in any object's member, by the member's name alone.
	fields map[string]*value
}

type scope struct {
	vars   map[string]*value
	parent *scope
	module *module
	file   string
	// origin is the file whose call handed a router to this function, if one did.
	origin string
	// class is the nearest class around.
	class *closure
}

// closure is a function or a class with the scope that defines it.
type closure struct {
	*Function
	outer *scope
	// inner is the scope of its one run with unknown arguments.
	inner *scope
}

// namesakes is how many methods may share a name before it is taken to say nothing.
const namesakes = 3

func moduleKey(s *Summary) string {
	if s.Runtime == verdict.Go {
		return path.Dir(s.Path)
	}
	key := strings.TrimSuffix(s.Path, path.Ext(s.Path))
	if base := path.Base(key); base == "__init__" || base == "index" && s.Runtime == verdict.JavaScript {
		return path.Dir(key)
	}
	return key
}

// find gives the project's module that an import names, or nil.
func (p *project) find(from, name string) *module {
	dir := path.Dir(from)
	switch p.runtime {
	case verdict.Python:
		rest := strings.TrimLeft(name, ".")
		up := len(name) - len(rest)
		if name = strings.ReplaceAll(rest, ".", "/"); up > 0 {
			return p.modules[path.Join(dir, strings.Repeat("../", up-1), name)]
		}
	case verdict.JavaScript:
		if _, source := verdict.LanguageOf(name); source {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
		if name = strings.TrimSuffix(name, "/index"); strings.HasPrefix(name, ".") {
			return p.modules[path.Join(dir, name)]
		} else if !strings.Contains(name, "/") {
			return nil
		}
		name = strings.TrimLeft(name, "@~#/")
	}
	// Go's paths start with the name of their module, which no summary holds.
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		for root := dir; ; root = path.Dir(root) {
			if m := p.modules[path.Join(root, name)]; m != nil && (p.runtime != verdict.Python || p.modules[root] == nil || len(p.modules[root].files) == 0) {
				return m
			}
			if root == path.Dir(root) {
				break
			}
		}
		if p.runtime != verdict.Go {
			break
		}
	}
	return nil
}

// resolve gives what a name refers to. of is the value of the term's Of, if it has one.
func (p *project) resolve(s *scope, t *Term, of *value) *value {
	names := strings.FieldsFunc(t.Name, func(r rune) bool { return r == '.' })
	switch {
	case t.Import != "":
		m := p.find(s.file, t.Import)
		of = &value{name: t.Import, module: m, foreign: m == nil && !strings.HasPrefix(t.Import, ".")}
		if m != nil && len(names) == 0 {
			if main := p.load(m).vars[exported]; main != nil && (main.router != nil || main.code != nil) {
				return main
			}
		}
	case of == nil && len(names) > 0:
		of = s.lookup(names[0])
		if len(s.module.includes) > 0 && of.code == nil && of.router == nil && of.name == names[0] {
			of = cmp.Or(p.offered(s.module, names[0], map[*module]bool{}), of)
		}
		names = names[1:]
	case of == nil:
		return &value{}
	}
	for _, name := range names {
		of = p.member(s, of, name)
	}
	found := *of
	found.alias, found.key = cmp.Or(t.Name, of.alias), ""
	return &found
}

func (s *scope) lookup(name string) *value {
	if s.class != nil && (name == "self" || name == "this") {
		return &value{name: name, code: []*closure{s.class}}
	}
	for at := s; at != nil; at = at.parent {
		if v := at.vars[name]; v != nil {
			return v
		}
	}
	return &value{name: name}
}

// offered finds a name in a module, or in one that it includes.
func (p *project) offered(m *module, name string, seen map[*module]bool) *value {
	v := p.load(m).vars[name]
	seen[m] = true
	if main := m.vars[exported]; v == nil && main != nil {
		v = main.entry(name)
	}
	for _, other := range m.includes {
		if v == nil && !seen[other] {
			v = p.offered(other, name, seen)
		}
	}
	return v
}

func (p *project) member(s *scope, of *value, name string) *value {
	unknown := &value{name: dotted(of.name, name), foreign: of.foreign}
	if extra := len(unknown.name) / bytesPerStep; extra > 0 {
		p.steps -= extra
		p.spend()
	}
	if of.foreign || p.err != nil {
		return unknown
	}
	if of.module != nil {
		m := p.load(of.module)
		if v := p.offered(m, name, map[*module]bool{}); v != nil && v.module != m {
			return v
		}
		if unknown.module = p.modules[path.Join(m.key, name)]; unknown.module != nil || m.vars[exported] == nil {
			return unknown
		}
		of = m.vars[exported]
	}
	if v := of.entry(name); v != nil {
		return v
	}
	for _, c := range of.code {
		for _, class := range p.lineage(c) {
			if v := p.open(class).vars[name]; v != nil {
				return v
			}
		}
		if v := c.outer.module.fields[name]; v != nil {
			return v
		}
	}
	if v := s.module.fields[name]; v != nil && (v.router != nil || v.code != nil) {
		return v
	}
	if len(of.code) == 1 && of.code[0].Class && of.name != "self" && of.name != "this" {
		// What a class inherits from a library, such as as_view, stands for the class.
		unknown.code = of.code
	} else if len(p.methods[name]) <= namesakes {
		unknown.code = p.methods[name]
	}
	return unknown
}

// lineage gives a class and its bases in the project.
func (p *project) lineage(c *closure) []*closure {
	if !c.Class {
		return nil
	}
	if all, done := p.lineages[c]; done {
		return all
	}
	p.lineages[c] = nil // A class may name itself as its base.
	all, seen := []*closure{c}, map[*closure]bool{c: true}
	for _, base := range p.evalAll(c.outer, c.Params) {
		for _, code := range base.code {
			for _, class := range p.lineage(code) {
				if !seen[class] {
					all, seen[class] = append(all, class), true
				}
			}
		}
	}
	p.lineages[c] = all
	return all
}
