package lanes

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"
	"github.com/google/shlex"
	"gopkg.in/yaml.v3"

	"harness/instruments/lazy"
)

// maxMerges bounds a chain of YAML merge keys, which may be a loop.
const maxMerges = 32

var yamlLine = lazy.Regexp(`^yaml: line (\d+)`)

// topLevelKeys are those of the Compose schema, which refuses any other that does not start with "x-".
var topLevelKeys = []string{"version", "name", "include", "services", "jobs", "models", "networks", "volumes", "secrets", "configs"}

// hookKeys hold the commands that run around a service's own, each with settings like a service's.
var hookKeys = []string{"pre_start", "post_start", "pre_stop"}

// compose reads the YAML tree itself. Compose's loader keeps no lines, and opens the files that a project names.
type compose struct {
	*script
	deployment string
}

// entry is a key of a mapping, with its value.
type entry struct{ key, value *yaml.Node }

func lowerCompose(ctx context.Context, file input) ([]statement, error) {
	c := compose{newScript(), file.deployment}
	for decoder := yaml.NewDecoder(strings.NewReader(file.text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return c.statements, c.err
		} else if err != nil {
			if line := yamlLine().FindStringSubmatch(err.Error()); line != nil {
				return c.statements, errors.New("line " + line[1] + ": it is not valid YAML")
			}
			return c.statements, errors.New("it is not valid YAML")
		}
		// The first version of the format has its services at the top.
		root := document.Content[0]
		services := c.get(root, "services")
		named := services != nil
		if !named {
			services = root
		}
		if services.Kind != yaml.MappingNode && services.Tag != "!!null" {
			c.fail(unparsable(services.Line, "a mapping of services was expected"))
		}
		for _, e := range slices.Concat(c.entries(services, 0), c.entries(c.get(root, "jobs"), 0)) {
			if ctx.Err() != nil || strings.HasPrefix(e.key.Value, "x-") {
				continue
			}
			// A setting that has slipped out of its service would go unjudged.
			if named && e.value.Kind != yaml.MappingNode && e.value.Tag != "!!null" && e.value.Tag != "!reset" {
				c.fail(unparsable(e.key.Line, "a service was expected: check the indentation"))
			}
			c.service(e.value)
		}
		for _, e := range c.entries(root, 0) {
			if named && !slices.Contains(topLevelKeys, e.key.Value) && !strings.HasPrefix(e.key.Value, "x-") {
				c.fail(unparsable(e.key.Line, "the key does not belong at the top: check the indentation"))
			}
		}
	}
}

// follow resolves an alias, and counts the visit, since aliases can multiply a small file.
func (c compose) follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if len(c.statements) > maxStatements {
		c.spent = maxExpand
	}
	if c.spent += 16 + len(node.Value); c.spent > maxExpand {
		c.fail(errTooComplex)
		return &yaml.Node{}
	}
	return node
}

// items gives the members of a list, or a single value as the only one.
func (c compose) items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	var items []*yaml.Node
	for i := 0; i < len(node.Content) && c.spent <= maxExpand; i++ {
		items = append(items, c.follow(node.Content[i]))
	}
	return items
}

// entries gives a mapping's own keys, then the merged ones that they do not override.
func (c compose) entries(node *yaml.Node, merges int) []entry {
	if merges > maxMerges {
		c.spent = maxExpand + 1
		c.fail(errTooComplex)
	}
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []entry
	for i := 0; i+1 < len(node.Content) && c.spent <= maxExpand; i += 2 {
		key, value := c.follow(node.Content[i]), c.follow(node.Content[i+1])
		if key.Tag != "!!merge" {
			own = append(own, entry{key, value})
			continue
		}
		for _, parent := range c.items(value) {
			merged = append(merged, c.entries(parent, merges+1)...)
		}
	}
	seen := map[string]bool{}
	for _, e := range own {
		seen[e.key.Value] = true
	}
	for _, e := range merged {
		if !seen[e.key.Value] {
			own, seen[e.key.Value] = append(own, e), true
		}
	}
	return own
}

func (c compose) get(node *yaml.Node, key string) *yaml.Node {
	for _, e := range c.entries(node, 0) {
		if e.key.Value == key {
			return e.value
		}
	}
	return nil
}

// text is a scalar with its defaults filled in. No variable is ever looked up.
func (c compose) text(node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	if !strings.Contains(node.Value, "$") {
		return node.Value
	}
	substitutions := strings.Count(node.Value, "$")
	if c.spent += substitutions * len(node.Value); substitutions > maxSubstitutions || c.spent > maxExpand {
		c.fail(errTooComplex)
		return unknown
	}
	text, err := template.SubstituteWithOptions(node.Value, environment{text: node.Value}.Get, template.WithoutLogging)
	if err != nil {
		c.fail(unparsable(node.Line, "a substitution is not valid"))
		return unknown
	}
	return text
}

func (c compose) service(service *yaml.Node) {
	for _, e := range c.entries(service, 0) {
		if !slices.Contains(hookKeys, e.key.Value) {
			c.setting(e)
			continue
		}
		for _, hook := range c.items(e.value) {
			for _, own := range c.entries(hook, 0) {
				if own.key.Value != "user" { // A hook is how a service that is not root does root's work.
					c.setting(own)
				}
			}
		}
	}
}

func (c compose) setting(e entry) {
	switch e.key.Value {
	case "environment":
		c.environment(e.value)
	case "build":
		c.environment(c.get(e.value, "args"))
	case "command", "entrypoint":
		c.run(e.value)
	case "healthcheck":
		c.healthcheck(c.get(e.value, "test"))
	case "ports":
		for _, item := range c.items(e.value) {
			c.port(item)
		}
	default:
		for _, item := range c.items(e.value) {
			if item = cmp.Or(c.get(item, "source"), item); item.Kind == yaml.ScalarNode {
				setting := call("service."+e.key.Value, item.Line, literal(c.text(item)))
				setting.keywords = []keyword{{"deployment", literal(c.deployment)}}
				c.statements = append(c.statements, setting)
			}
		}
	}
}

// healthcheck lowers a test. A string is for the shell, as is what follows CMD-SHELL in a list.
func (c compose) healthcheck(test *yaml.Node) {
	if test == nil {
		return
	}
	words, code := c.items(test), test
	if test.Kind == yaml.SequenceNode {
		if len(words) < 2 {
			return
		}
		if code = words[1]; c.text(words[0]) != "CMD-SHELL" {
			c.run(&yaml.Node{Kind: yaml.SequenceNode, Content: words[1:]})
			return
		}
	}
	shell := []*yaml.Node{{Kind: yaml.ScalarNode, Value: "sh", Line: code.Line}, {Kind: yaml.ScalarNode, Value: "-c", Line: code.Line}, code}
	c.run(&yaml.Node{Kind: yaml.SequenceNode, Content: shell})
}

func (c compose) environment(node *yaml.Node) {
	if node == nil {
		return
	}
	for _, e := range c.entries(node, 0) {
		c.statements = append(c.statements, assignment(e.key.Value, e.key.Line, literal(c.text(e.value))))
	}
	for _, item := range c.items(node) {
		if name, text, given := strings.Cut(c.text(item), "="); given {
			c.statements = append(c.statements, assignment(name, item.Line, literal(text)))
		}
	}
}

// run lowers a command. Compose splits one that is a string into words, and runs no shell.
func (c compose) run(node *yaml.Node) {
	var words []placed
	for _, item := range c.items(node) {
		line, text := item.Line, c.text(item)
		if item.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			line++
		}
		split := []string{text}
		if node.Kind == yaml.ScalarNode {
			var err error
			if split, err = shlex.Split(text); err != nil {
				c.fail(unparsable(line, "a quote is not closed"))
			}
		}
		for _, word := range split {
			words = append(words, placed{literal(word), line})
		}
	}
	first := len(c.statements)
	c.command(words, nil)
	// Only a literal block keeps the lines of its text.
	if !slices.ContainsFunc(node.Content, func(n *yaml.Node) bool { return n.Style&yaml.LiteralStyle != 0 }) && node.Style&yaml.LiteralStyle == 0 {
		for i := first; i < len(c.statements); i++ {
			c.statements[i].line = min(c.statements[i].line, words[len(words)-1].line)
		}
	}
}

// port lowers [[HOST:]PUBLISHED:]TARGET[/PROTOCOL], or its long form. With no host, Docker listens on every interface.
func (c compose) port(node *yaml.Node) {
	host, target := c.text(c.get(node, "host_ip")), c.text(c.get(node, "target"))
	if node.Kind == yaml.ScalarNode {
		short, _, _ := strings.Cut(c.text(node), "/")
		parts := strings.Split(short, ":")
		host, target = strings.Trim(strings.Join(parts[:max(0, len(parts)-2)], ":"), "[]"), parts[len(parts)-1]
	}
	if target != "" {
		port := call("port", node.Line)
		port.keywords = []keyword{{"host", literal(host)}, {"target", literal(target)}, {"deployment", literal(c.deployment)}}
		c.statements = append(c.statements, port)
	}
}
