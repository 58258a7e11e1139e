package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	codexServers = "mcp_servers"
	// The parser recurses without a limit, and its time grows as the square of the number of keys.
	maxTOMLMarks = 20_000
)

// tomlServers edits Codex's file as text, and proves by parsing that only our server has changed.
type tomlServers struct {
	*file
	was origins
	// others is the rest of the settings, in a form that can be compared.
	others string
	entry  any
}

func editTOML(f *file, was origins) (t *tomlServers, err error) {
	if countAny(f.text, "=[.") > maxTOMLMarks {
		return nil, fmt.Errorf(`%s is over the limit of %d of the characters "=", "[" and ".": trim it`, f.path, maxTOMLMarks)
	}
	t = &tomlServers{file: f, was: was}
	t.entry, t.others, err = t.parse()
	return t, err
}

func (t *tomlServers) parse() (entry any, others string, err error) {
	all := map[string]any{}
	if err := toml.Unmarshal([]byte(t.text), &all); err != nil {
		// The error's own text may quote a key.
		why := "it is not TOML, or sets something twice"
		if place := new(toml.DecodeError); errors.As(err, &place) {
			why = "it is not TOML at " + t.place(place.Position())
		}
		return nil, "", fmt.Errorf("cannot use %s: %s: mend it, and run this again", t.path, why)
	}
	if servers, ok := all[codexServers].(map[string]any); ok {
		entry = servers[serverName]
		if delete(servers, serverName); len(servers) == 0 {
			delete(all, codexServers)
		}
	}
	return entry, fmt.Sprintf("%#v", all), nil
}

// statement is a table's header, or a key with its value.
type statement struct {
	key        []string
	start, end int
}

// ours lists the statements of our server's table, and of the tables under it.
func (t *tomlServers) ours() (found []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(t.text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		for parts := node.Key(); parts.Next(); {
			s.key = append(s.key, string(parts.Node().Data))
			if node.Kind != unstable.KeyValue {
				s.start = int(parts.Node().Raw.Offset)
				s.end = s.start
			}
		}
		if node.Kind == unstable.KeyValue {
			s.key = slices.Concat(table, s.key)
		} else {
			table = s.key
		}
		if len(s.key) >= 2 && s.key[0] == codexServers && s.key[1] == serverName {
			found = append(found, s)
		}
	}
	return found
}

func (t *tomlServers) current() any { return t.entry }

func (t *tomlServers) where() string { return "[" + codexServers + "." + serverName + "]" }

// format relies on JSON's strings being TOML's too, which they are for text with no control characters.
func (t *tomlServers) format(name string, value any) string {
	list, ok := value.([]string)
	if !ok {
		return name + " = " + pretty(value)
	}
	var quoted []string
	for _, text := range list {
		quoted = append(quoted, pretty(text))
	}
	return name + " = [" + strings.Join(quoted, ", ") + "]"
}

func (t *tomlServers) add(s server) error {
	t.was.noteFile(t.file)
	t.appendLines(append([]string{t.where()}, s.lines(t.format)...)...)
	return t.prove(&s)
}

func (t *tomlServers) update(s server) error {
	for _, old := range slices.Backward(t.ours()) {
		if value, ok := map[string]any{"command": s.Command, "args": s.Args}[old.key[len(old.key)-1]]; ok && len(old.key) == 3 {
			key, _, _ := strings.Cut(t.text[old.start:old.end], "=")
			t.splice(old.start, old.end, t.format(strings.TrimSpace(key), value))
		}
	}
	return t.prove(&s)
}

func (t *tomlServers) drop() error {
	for _, old := range slices.Backward(t.ours()) {
		t.cutLines(old.start, min(old.end, len(t.text)))
	}
	return t.prove(nil)
}

func (t *tomlServers) prove(want *server) error {
	entry, others, err := t.parse()
	if err != nil || others != t.others || (want == nil) != (entry == nil) || want != nil && !want.matches(entry) {
		return fmt.Errorf("cannot change %s in %s and nothing else: give each server there a [%s.NAME] table", t.where(), t.path, codexServers)
	}
	return nil
}

func (t *tomlServers) finish() error {
	if t.text == "" {
		t.was.restoreFile(t.file)
	}
	return nil
}
