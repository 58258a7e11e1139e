package vm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"harness/instruments/spell"
)

const maxSource = 1 << 20

// absent lists the globals of Lua 5.1 and gopher-lua that the sandbox leaves out on purpose.
var absent = []string{
	"channel", "collectgarbage", "debug", "dofile", "gcinfo", "getfenv", "io", "load", "loadfile",
	"loadstring", "module", "newproxy", "os", "package", "setfenv",
}

// Chunk is compiled source. It is immutable, so machines may share it.
type Chunk struct {
	proto    *lua.FunctionProto
	reads    []globalRead
	assigned map[string]bool
}

// globalRead is a place where a chunk reads a global.
type globalRead struct {
	name  string
	line  int
	scope *variable
}

// Compile compiles source, which may start with a shebang line. An error reads "name:line: message".
func Compile(name, source string) (chunk *Chunk, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s:1: the script is over %d MiB: split it into modules", name, maxSource>>20)
	}
	if strings.HasPrefix(source, "#") {
		source = "-- " + source
	}
	defer func() {
		if r := recover(); r != nil {
			refused, ok := r.(compileError)
			if !ok {
				panic(r)
			}
			chunk, err = nil, fmt.Errorf("%s:%d: %s", name, refused.line, refused.message)
		}
	}()
	checkNesting(source)
	body, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, syntaxError(name, source, err)
	}
	chunk = &Chunk{assigned: map[string]bool{}}
	chunk.proto = compileMain(chunk, name, body)
	return chunk, nil
}

// checkNesting refuses runs of brackets and prefix operators before the parser, whose stack takes
// hundreds of bytes for each. The code generator checks all other nesting.
func checkNesting(source string) {
	scanner, lexer := parse.NewScanner(strings.NewReader(source), ""), &parse.Lexer{}
	brackets, prefixes := 0, 0
	for {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return // The parser reports the error.
		}
		switch token.Type {
		case '(', '{', '[':
			brackets++
		case ')', '}', ']':
			brackets--
		case '-', '#', parse.TNot:
			prefixes++
		default:
			prefixes = 0
		}
		if brackets+prefixes > maxSyntaxDepth {
			panic(compileError{token.Pos.Line, tooDeep})
		}
	}
}

func syntaxError(name, source string, err error) error {
	var syntax *parse.Error
	switch {
	case !errors.As(err, &syntax):
		return fmt.Errorf("%s:1: %w", name, err)
	case syntax.Pos.Line == parse.EOF:
		return fmt.Errorf("%s:%d: %s at the end of the file", name, 1+strings.Count(source, "\n"), syntax.Message)
	}
	// The scanner has already counted the newline that cut a string short.
	line := syntax.Pos.Line
	if syntax.Pos.Column == 0 && line > 1 {
		line--
	}
	// The scanner reads bytes, and would quote a third of a curly quotation mark.
	if len(syntax.Token) == 1 && syntax.Token[0] >= utf8.RuneSelf {
		return fmt.Errorf("%s:%d: a character outside ASCII, such as a no-break space, a curly quote or an accent, "+
			"may stand only in a string or a comment: type it again", name, line)
	}
	return fmt.Errorf("%s:%d: %s near %.40q", name, line, syntax.Message, syntax.Token)
}

// CheckGlobals reports the first global that the chunk reads although it is not in the sandbox's
// library, not in extra, and not assigned anywhere in the chunk.
func (c *Chunk) CheckGlobals(extra []string) error {
	known := append(libraryNames(), extra...)
	for _, read := range c.reads {
		if c.assigned[read.name] || slices.Contains(known, read.name) {
			continue
		}
		for name := range c.assigned {
			known = append(known, name)
		}
		for v := read.scope; v.name != globalsName; v = v.outer {
			known = append(known, v.name)
		}
		return fmt.Errorf("%s:%d: %s", c.proto.SourceName, read.line, unknownGlobal(read.name, known))
	}
	return nil
}

func unknownGlobal(name string, known []string) string {
	if slices.Contains(absent, name) {
		return fmt.Sprintf("unknown global %q: the sandbox has none; its libraries are string, table, math and coroutine", name)
	}
	return fmt.Sprintf("unknown global %q: %s", name, spell.Hint(name, known))
}

func compileMain(chunk *Chunk, name string, body []ast.Stmt) *lua.FunctionProto {
	globals := &variable{name: globalsName}
	g := &generator{
		chunk: chunk, proto: &lua.FunctionProto{SourceName: name}, line: 1,
		scope: globals, visible: map[string]*variable{globalsName: globals},
	}
	g.upvalue(globals) // Machine.Load fills the first upvalue.
	g.body(&ast.ParList{HasVargs: true}, body)
	return g.proto
}
