package lanes

import (
	"context"
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits past which a file is unmeasured, so that none can exhaust the stack, the memory or the time.
const (
	maxFrames     = 20_000
	maxScripts    = 8
	maxStatements = 100_000
	maxOrigins    = 200
	maxExpand     = 16 << 20
)

var (
	errTooComplex = errors.New("it is too long, or nests or expands too far")

	shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh"}
	// wrappers run the command that follows their own options. These are the options that take a value.
	wrappers = map[string][]string{
		"sudo": {"-u", "-g", "-C", "-D"}, "doas": {"-u"}, "env": {"-u", "-C"}, "nice": {"-n"}, "exec": {"-a"},
		"command": nil, "nohup": nil, "busybox": nil,
	}
)

// deep reports whether the stack has passed its limit. Go cannot recover from an overflow.
func deep() bool { return runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 }

// shallowReader stops a recursive parser, which reads a little at a time, before it overflows the stack.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if deep() {
		return 0, errTooComplex
	}
	return r.text.Read(p)
}

// script lowers shell code in the order of its text, without regard to branches.
type script struct {
	statements []statement
	variables  map[string]value
	// saved names, for each file, the command that wrote it.
	saved map[string][]string
	// offset is the number of lines before the code being read.
	offset, nesting, functions, depth, spent int
	err                                      error
}

func newScript() *script { return &script{variables: map[string]value{}, saved: map[string][]string{}} }

func lowerShell(_ context.Context, file input) ([]statement, error) {
	s := newScript()
	s.fail(s.read(file.text, 1))
	return s.statements, s.err
}

func (s *script) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// read lowers code that starts on a line of the file.
func (s *script) read(code string, line int) error {
	if s.spent += len(code); s.nesting >= maxScripts || s.spent > maxExpand {
		s.fail(errTooComplex)
		return nil
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(code)}, "")
	var fault syntax.ParseError
	switch {
	case errors.As(err, &fault):
		return unparsable(line+int(fault.Pos.Line())-1, "it is not valid in bash")
	case errors.Is(err, errTooComplex):
		return err
	case err != nil:
		return unparsable(line, "the code from here on is not valid in bash")
	}
	outer := s.offset
	s.offset, s.nesting = line-1, s.nesting+1
	s.list(file.Stmts, nil)
	s.offset, s.nesting = outer, s.nesting-1
	return nil
}

// embedded lowers a command that is given as text. Its unknown parts may be syntax, so it need not parse.
func (s *script) embedded(code value, line int) {
	if err := s.read(strings.ReplaceAll(code.written, unknown, "${_}"), line); !strings.Contains(code.written, unknown) {
		s.fail(err)
	}
}

func (s *script) line(node syntax.Node) int { return s.offset + max(1, int(node.Pos().Line())) }

func (s *script) union(a, b []string) []string {
	a = slices.Clip(a)
	for _, name := range b {
		if s.spent++; len(a) >= maxOrigins || s.spent > maxExpand {
			s.fail(errTooComplex)
			break
		}
		if !slices.Contains(a, name) {
			a = append(a, name)
		}
	}
	return a
}

// list, like statement and command, takes the origins of its standard input and gives those of its output.
func (s *script) list(statements []*syntax.Stmt, stdin []string) (stdout []string) {
	for _, statement := range statements {
		stdout = s.union(stdout, s.statement(statement, stdin))
	}
	return stdout
}

// visit walks a tree, down to the limit on depth.
func (s *script) visit(root syntax.Node, enter func(syntax.Node) bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			s.depth--
			return true
		}
		if s.depth > maxFrames/4 {
			s.fail(errTooComplex)
			return false
		}
		s.depth++
		descend := enter(node)
		if !descend {
			s.depth--
		}
		return descend
	})
}

func (s *script) statement(st *syntax.Stmt, stdin []string) (stdout []string) {
	var targets []string
	for _, r := range st.Redirs {
		switch v := s.word(r.Word); r.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob:
			s.statements, targets = append(s.statements, call(">", s.line(r), v)), append(targets, v.text)
		case syntax.RdrIn, syntax.WordHdoc:
			stdin = s.union(stdin, v.from)
		case syntax.Hdoc, syntax.DashHdoc:
			body := s.word(r.Hdoc)
			if c, ok := st.Cmd.(*syntax.CallExpr); ok && r.Hdoc != nil && len(c.Args) > 0 && slices.Contains(shells, path.Base(c.Args[0].Lit())) {
				s.embedded(body, s.line(r.Hdoc))
			}
		}
	}
	if st.Cmd == nil {
		return nil
	}
	s.visit(st.Cmd, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			stdout = s.simple(n, stdin)
		case *syntax.BinaryCmd:
			if stdout = s.statement(n.X, stdin); n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				stdout = s.statement(n.Y, stdout)
			} else {
				stdout = s.union(stdout, s.statement(n.Y, stdin))
			}
		case *syntax.FuncDecl:
			s.functions++
			s.statement(n.Body, nil)
			s.functions--
		case *syntax.WordIter:
			item := value{text: unknown}
			for _, word := range n.Items {
				item.from = s.union(item.from, s.word(word).from)
			}
			s.variables[n.Name.Value] = item
		case *syntax.Stmt:
			stdout = s.union(stdout, s.statement(n, stdin))
		case *syntax.Assign:
			s.assign(n)
		case *syntax.Word:
			s.word(n)
		default:
			return true
		}
		return false
	})
	for _, target := range targets {
		s.saved[path.Clean(target)] = stdout
	}
	return stdout
}

func (s *script) assign(a *syntax.Assign) {
	v := s.word(a.Value)
	if a.Array != nil {
		v = literal(unknown)
		for _, item := range a.Array.Elems {
			v.from = s.union(v.from, s.word(item.Value).from)
		}
	}
	if a.Name == nil || a.Naked {
		return
	}
	s.statements = append(s.statements, assignment(a.Name.Value, s.line(a), v))
	if a.Append {
		v.text, v.from = unknown+v.text, s.union(v.from, s.variables[a.Name.Value].from)
	}
	s.variables[a.Name.Value] = v
}

func (s *script) simple(c *syntax.CallExpr, stdin []string) []string {
	for _, a := range c.Assigns {
		s.assign(a)
	}
	words := make([]placed, len(c.Args))
	for i, word := range c.Args {
		words[i] = placed{s.word(word), s.line(word)}
	}
	return s.command(words, stdin)
}

// placed is a word of a command, with its line.
type placed struct {
	value
	line int
}

// unwrap drops sudo and its like from the front of a command, and lowers the variables that they set.
func (s *script) unwrap(words []placed) []placed {
	for len(words) > 0 {
		valued, wraps := wrappers[path.Base(words[0].text)]
		if !wraps {
			break
		}
		for words = words[1:]; len(words) > 0; words = words[1:] {
			if name, text, sets := strings.Cut(words[0].written, "="); sets && !strings.HasPrefix(name, "-") {
				s.statements = append(s.statements, assignment(name, words[0].line, literal(text)))
			} else if slices.Contains(valued, name) && len(words) > 1 {
				words = words[1:]
			} else if !strings.HasPrefix(name, "-") {
				break
			}
		}
	}
	return words
}

func (s *script) command(words []placed, stdin []string) []string {
	if len(s.statements) > maxStatements {
		s.fail(errTooComplex)
		return nil
	}
	if words = s.unwrap(words); len(words) == 0 {
		return stdin
	}
	c := call(path.Base(words[0].text), words[0].line)
	stdout := s.union(stdin, []string{c.name})
	var texts, written []string
	for i, word := range words[1:] {
		c.args, texts, written = append(c.args, word.value), append(texts, word.text), append(written, word.written)
		stdout = s.union(stdout, word.from)
		switch option := words[i].text; {
		case c.name == "read":
			s.variables[word.text] = value{text: unknown, from: s.union(stdin, []string{c.name})}
		case option == "--output" || isOption(option, "oO"):
			s.saved[path.Clean(word.text)] = []string{c.name}
		case slices.Contains(shells, c.name) && isOption(option, "c"):
			s.embedded(word.value, word.line)
		case strings.Contains(word.text, "://") && (c.name == "wget" || c.name == "curl"):
			s.saved[path.Base(word.text)] = []string{c.name}
		}
	}
	piped := literal(unknown)
	if last := len(s.statements) - 1; len(stdin) > 0 && last >= 0 && s.statements[last].name == "echo" && !s.statements[last].assign {
		piped = s.statements[last].operands("line")[0]
	}
	piped.from = stdin
	c.keywords = []keyword{
		{"line", value{text: strings.Join(texts, " "), written: strings.Join(written, " ")}}, {"stdin", piped}, {"program", s.file(words[0].value)},
	}
	if i := slices.IndexFunc(texts, func(text string) bool { return !strings.HasPrefix(text, "-") }); i >= 0 {
		c.keywords = append(c.keywords, keyword{"script", c.args[i]}, keyword{"file", s.file(c.args[i])})
	}
	s.statements = append(s.statements, c)
	return stdout
}

// file gives a path the origins of what the script saved under it.
func (s *script) file(name value) value {
	if name.from = nil; name.text != unknown {
		name.from = s.saved[path.Clean(name.text)]
	}
	return name
}

// isOption reports whether a word is a group of short options that ends in one of the letters.
func isOption(word, letters string) bool {
	return len(word) > 1 && word[0] == '-' && word[1] != '-' && strings.Contains(letters, word[len(word)-1:])
}
