package lanes

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/command"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"harness/instruments/lazy"
)

// Docker's and Compose's expansion take more than linear time, so the "$" in one value, and in a Dockerfile, are bounded.
const (
	maxSubstitutions     = 300
	maxFileSubstitutions = 5000
)

var (
	runPrefix   = lazy.Regexp(`(?i)^\s*(onbuild(\s|\\\n)+)?(healthcheck(\s|\\\n|--[^\s\\]+)+)?\w+(\s|\\\n|--[^\s\\]+)*`)
	loneHeredoc = lazy.Regexp(`^<<-?\s*\S+$`)
)

// environment fills in variables. One that is not known is unset only where the text gives it a default.
type environment struct {
	known map[string]string
	text  string
}

func (e environment) Get(name string) (string, bool) {
	if text, set := e.known[name]; set && len(text) <= longestVariable {
		return text, true
	}
	if strings.Contains(e.text, "${"+name+":-") || strings.Contains(e.text, "${"+name+"-") {
		return "", false
	}
	return unknown, true
}

func (e environment) Keys() []string { return slices.Collect(maps.Keys(e.known)) }

// stage is a build stage, with what it has inherited from earlier ones.
type stage struct {
	base, user, shell string
	// line is that of the last USER, or else of FROM.
	line int
}

type dockerfile struct {
	*script
	lines  []string
	escape string
	lexer  *shell.Lex
	// values holds every ARG and ENV so far, whatever its stage.
	values map[string]string
	stages map[string]*stage
	stage  *stage
}

func lowerDockerfile(ctx context.Context, file input) ([]statement, error) {
	// The parser itself expands the words of a line that may start a here-document.
	if strings.Count(file.text, "$") > maxFileSubstitutions {
		return nil, errTooComplex
	}
	result, err := parser.Parse(strings.NewReader(file.text))
	if err != nil {
		line := 1
		if at := new(parser.LocationError); errors.As(err, &at) && len(at.Locations) > 0 && len(at.Locations[0]) > 0 {
			line = at.Locations[0][0].Start.Line
		}
		return nil, unparsable(line, "it is no valid instruction")
	}
	d := dockerfile{
		script: newScript(), lines: strings.Split(file.text, "\n"), escape: string(result.EscapeToken),
		lexer: shell.NewLex(result.EscapeToken), values: map[string]string{}, stages: map[string]*stage{},
	}
	for _, node := range result.AST.Children {
		if ctx.Err() == nil {
			d.instruction(node, node)
		}
	}
	if d.stage == nil {
		return d.statements, errors.New("it has no FROM")
	}
	image := call("image", d.stage.line)
	image.keywords = []keyword{{"base", literal(d.stage.base)}}
	if d.stage.user != "" {
		image.keywords = append(image.keywords, keyword{"user", literal(d.stage.user)})
	}
	return append(d.statements, image), d.err
}

func (d *dockerfile) expand(word string, line int) value {
	if strings.Count(word, "$") > maxSubstitutions {
		d.fail(errTooComplex)
		return literal(unknown)
	}
	written, _, err := d.lexer.ProcessWord(word, environment{text: word})
	if err != nil {
		d.fail(unparsable(line, "a quote or a substitution is not closed"))
		return literal(unknown)
	}
	// Replacements can multiply a text, so only plain variables are filled in.
	if strings.Contains(word, "//") && strings.Contains(word, "${") {
		return literal(written)
	}
	text, _, err := d.lexer.ProcessWord(word, environment{d.values, word})
	if d.spent += len(text); err != nil || d.spent > maxExpand {
		return literal(written)
	}
	return value{text: text, written: written}
}

// instruction lowers a node. at is the node that has its lines, which for ONBUILD is the outer one.
func (d *dockerfile) instruction(node, at *parser.Node) {
	name, line := strings.ToLower(node.Value), at.StartLine
	var words []string
	for n := node.Next; n != nil; n = n.Next {
		words = append(words, n.Value)
	}
	if _, known := command.Commands[name]; !known || d.stage == nil && name != command.From && name != command.Arg {
		d.fail(unparsable(line, "it is no instruction that can stand here"))
		return
	}
	if len(words) == 0 {
		return
	}
	switch name {
	case command.From:
		next := stage{base: d.expand(words[0], line).text}
		if parent := d.stages[strings.ToLower(next.base)]; parent != nil {
			next = *parent
		}
		if d.stage = &next; next.user == "" {
			next.line = line
		}
		if len(words) == 3 {
			d.stages[strings.ToLower(words[2])] = d.stage
		}
	case command.User:
		if node == at {
			d.stage.user, d.stage.line = d.expand(words[0], line).text, line
		}
	case command.Shell:
		d.stage.shell = strings.ToLower(path.Base(words[0]))
	case command.Onbuild:
		if node == at && len(node.Next.Children) > 0 {
			d.instruction(node.Next.Children[0], at)
		}
	case command.Env, command.Arg:
		d.set(name, words, at)
	case command.Run, command.Cmd, command.Entrypoint:
		d.run(node, at, words)
	default:
		if name == command.Healthcheck && len(words) > 1 { // The first is CMD.
			d.run(node, at, words[1:])
		}
		c := call(strings.ToUpper(name), line)
		for _, word := range slices.Concat(node.Flags, words) {
			c.args = append(c.args, literal(word))
		}
		d.statements = append(d.statements, c)
	}
}

// set lowers ENV, which the parser gives as a name, a value and a separator each, and ARG, given as words.
func (d *dockerfile) set(instruction string, words []string, at *parser.Node) {
	line, rest := at.StartLine, d.lines[at.StartLine-1]
	for i := 0; i < len(words); i++ {
		name, text, given := strings.Cut(words[i], "=")
		if instruction == command.Env {
			text, given, i = words[i+1], true, i+2
		}
		if !given {
			continue
		}
		// Each name is on the line of the one before it, or on a later one.
		for n, here := line, rest; ; n, here = n+1, d.lines[n] {
			if _, after, found := strings.Cut(here, name+"="); found && (n == line || !isComment(here)) {
				line, rest = n, after
				break
			}
			if d.spent += 1 + len(here); d.spent > maxExpand {
				d.fail(errTooComplex)
				return
			}
			if n >= min(at.EndLine, len(d.lines)) {
				break
			}
		}
		v := d.expand(text, line)
		d.values[name], d.statements = v.text, append(d.statements, assignment(name, line, v))
	}
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

func (d *dockerfile) run(node, at *parser.Node, words []string) {
	if node.Attributes["json"] {
		var exec []placed
		for _, word := range words {
			exec = append(exec, placed{literal(strings.ReplaceAll(strings.ReplaceAll(word, unknown, ""), "\n", ";")), at.StartLine})
		}
		d.command(exec, nil)
		return
	}
	if slices.Contains([]string{"powershell", "pwsh", "cmd"}, strings.TrimSuffix(d.stage.shell, ".exe")) {
		d.fail(unparsable(at.StartLine, "commands for Windows shells are not read"))
		return
	}
	// The parser joins continued lines, so the command is cut from the file again to keep its own.
	lines := slices.Clone(d.lines[at.StartLine-1 : min(at.EndLine, len(d.lines))])
	body := len(lines)
	for i, line := range lines {
		if start, continued := strings.CutSuffix(strings.TrimRight(line, " \t"), d.escape); isComment(line) || strings.TrimSpace(line) == "" {
			lines[i] = `\`
		} else if continued {
			lines[i] = start + `\`
		} else {
			body = i + 1
			break
		}
	}
	if len(at.Heredocs) == 1 && loneHeredoc().MatchString(strings.TrimSpace(words[0])) {
		code := at.Heredocs[0].Content
		if strings.HasPrefix(code, "#!") && !shebang().MatchString(code) {
			d.fail(unparsable(at.StartLine, "a script for another interpreter is not read"))
			return
		}
		d.fail(d.read(code, at.StartLine+body))
		return
	}
	code := strings.Join(lines, "\n")
	prefix := runPrefix().FindString(code)
	d.fail(d.read(code[len(prefix):], at.StartLine+strings.Count(prefix, "\n")))
}
