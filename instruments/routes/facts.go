package routes

import (
	"strings"

	"harness/instruments/rule"
)

// facts matches names with the packs' lists. Case and underscores do not count.
type facts struct {
	lists map[string][]string
	known map[[2]string]bool
}

func newFacts(routing map[string][]string) facts {
	f := facts{map[string][]string{}, map[[2]string]bool{}}
	for name, patterns := range routing {
		for _, pattern := range patterns {
			f.lists[name] = append(f.lists[name], fold(pattern))
		}
	}
	return f
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// is matches the whole of a name.
func (f facts) is(fact, name string) bool {
	return name != "" && rule.GlobAny(f.lists[fact], fold(name))
}

// ends matches the last parts of a dotted name.
func (f facts) ends(fact, name string) bool {
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		if f.is(fact, name) {
			return true
		}
	}
	return false
}

// holds matches any run of parts of a dotted name.
func (f facts) holds(fact, name string) bool {
	if name == "" {
		return false
	}
	key := [2]string{fact, name}
	held, done := f.known[key]
	if !done {
		folded := "." + strings.ReplaceAll(fold(name), "/", ".") + "."
		for _, pattern := range f.lists[fact] {
			held = held || rule.Glob("*."+strings.ReplaceAll(pattern, "/", ".")+".*", folded)
		}
		f.known[key] = held
	}
	return held
}
