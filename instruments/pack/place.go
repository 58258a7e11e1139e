package pack

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"gopkg.in/yaml.v3"

	"harness/instruments/spell"
)

// place is a spot in a YAML file. Its line is looked up only when someone asks, which keeps loading quick.
type place struct {
	file   string
	tree   func() *yaml.Node
	parent *place
	// step is a key or an index.
	step any
}

func newPlace(file, text string) *place {
	return &place{file: file, tree: sync.OnceValue(func() *yaml.Node {
		var document yaml.Node
		if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
			return &yaml.Node{Line: 1}
		}
		return document.Content[0]
	})}
}

func (p *place) at(steps ...any) *place {
	for _, step := range steps {
		p = &place{file: p.file, tree: p.tree, parent: p, step: step}
	}
	return p
}

// find falls back on the line of the nearest enclosing node, since a missing key has none of its own.
func (p *place) find() (*yaml.Node, int) {
	if p.parent == nil {
		return p.tree(), p.tree().Line
	}
	node, line := p.parent.find()
	if i, indexed := p.step.(int); indexed && node.Kind == yaml.SequenceNode && i < len(node.Content) {
		return node.Content[i], node.Content[i].Line
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == p.step {
			return node.Content[i+1], node.Content[i].Line
		}
	}
	return &yaml.Node{}, line
}

func (p *place) String() string {
	_, line := p.find()
	return fmt.Sprintf("%s:%d", p.file, line)
}

// MarshalText implements encoding.TextMarshaler.
func (p *place) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p *place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

func (p *place) unknown(kind, name string, valid []string) error {
	return p.errorf("unknown %s %q: %s", kind, name, spell.Hint(name, valid))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func hint[V any](name string, valid map[string]V) string { return spell.Hint(name, sortedKeys(valid)) }
