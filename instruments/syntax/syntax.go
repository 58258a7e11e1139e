// Package syntax parses Python, JavaScript and TypeScript with tree-sitter, and runs queries on the result.
package syntax

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

const (
	// maxTime ends a parse or a query that error recovery or backtracking has made superlinear.
	maxTime = 20 * time.Second
	// chunk is how much text the parser is given at a time. The binding copies each piece.
	chunk = 4096
)

var (
	errSlow = errors.New("it takes too long to read: split it, or try again if the machine was busy")
	// errSyntax is the one failure that another grammar may not share.
	errSyntax = errors.New("cannot be parsed: mend its syntax")
)

// Grammar is the syntax of one language.
type Grammar struct {
	language      *sitter.Language
	kinds, fields []string
	named         []bool
	// script is set for JavaScript's grammars, and markup for the one that has JSX.
	script, markup bool
}

// The grammars, each loaded on first use. TSX also parses JavaScript.
var (
	Python     = sync.OnceValue(func() *Grammar { return load(sitter.NewLanguage(python.Language())) })
	TypeScript = sync.OnceValue(func() *Grammar { return load(sitter.NewLanguage(typescript.LanguageTypescript())) })
	TSX        = sync.OnceValue(func() *Grammar { return load(sitter.NewLanguage(typescript.LanguageTSX())) })
)

func load(language *sitter.Language) *Grammar {
	g := &Grammar{language: language}
	for id := range uint16(language.NodeKindCount()) {
		g.kinds = append(g.kinds, language.NodeKindForId(id))
		g.named = append(g.named, language.NodeKindIsNamed(id))
	}
	for id := range uint16(language.FieldCount() + 1) {
		g.fields = append(g.fields, language.FieldNameForId(id))
	}
	g.script, g.markup = slices.Contains(g.kinds, "arrow_function"), slices.Contains(g.kinds, "jsx_element")
	return g
}

// ParseFile reads a file of Python, JavaScript or TypeScript. JSX and casts in angle brackets need different grammars,
// and the file's name only says which to try first.
func ParseFile(ctx context.Context, language verdict.Language, file verdict.File) (*Tree, error) {
	if language == verdict.Python {
		return Python().Parse(ctx, file.Text)
	}
	first, second := TSX, TypeScript
	if slices.Contains([]string{".ts", ".mts", ".cts"}, strings.ToLower(filepath.Ext(file.Path))) {
		first, second = second, first
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errSlow)
	defer cancel()
	tree, err := first().Parse(ctx, file.Text)
	// Without an angle bracket the two grammars agree.
	if !errors.Is(err, errSyntax) || !strings.Contains(file.Text, "<") {
		return tree, err
	}
	tree, again := second().Parse(ctx, file.Text)
	if errors.Is(again, errSyntax) {
		return nil, err
	}
	return tree, again
}

// Parse reads text that is free of syntax errors, and refuses any other.
func (g *Grammar) Parse(ctx context.Context, text string) (*Tree, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errSlow)
	defer cancel()
	tree, err := g.parse(ctx, text, []byte(text))
	if !errors.Is(err, errSyntax) || !g.markup || !strings.Contains(text, "&") || !strings.Contains(text, "<") {
		return tree, err
	}
	// The grammar refuses a bare ampersand in JSX, as in R&D. A bar is text there, and elsewhere an operator of the
	// same shape. Nodes keep the true text.
	return g.parse(ctx, text, ampersands().ReplaceAllFunc([]byte(text), func(run []byte) []byte {
		if len(run) == 1 {
			return []byte("|")
		}
		return run
	}))
}

var ampersands = lazy.Regexp(`&+`)

// parse reads data, which is text or stands for it byte by byte.
func (g *Grammar) parse(ctx context.Context, text string, data []byte) (*Tree, error) {
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(g.language); err != nil {
		return nil, fmt.Errorf("load the grammar: %w", err)
	}
	// The binding never frees a progress callback, so a parse is stopped by ending its input.
	parsed := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		if offset >= len(data) || ctx.Err() != nil {
			return nil
		}
		return data[offset:min(offset+chunk, len(data))]
	}, nil, nil)
	if parsed == nil {
		return nil, errors.New("the parser gave no tree")
	}
	t := &Tree{Grammar: g, text: text, lines: lineStarts(text), tree: parsed}
	err := context.Cause(ctx)
	if err == nil {
		err = t.copyNodes()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}
