// Package routes finds a project's HTTP routes with the guards in front of them, and judges their authorization.
package routes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

// Summary is the names, calls and bindings of one file. It depends on no rule and no other file.
type Summary struct {
	Path    string           `json:"path"`
	Runtime verdict.Language `json:"runtime"`
	Body    Terms            `json:"body"`
}

// Term is an expression with its operators and loops left out. One with only Args is a list.
type Term struct {
	// Name is a dotted name: in scope, or else a member of Of or of the module Import.
	Name   string
	Import string
	Of     *Term
	// Call marks a call of Of with Args.
	Call bool
	Args []*Term
	// Branch marks a list whose first item is a condition, which chooses among the others.
	Branch bool
	// Optional marks a name that is read with "?.".
	Optional bool
	// Bind stores Of under a name, and Key labels Of as an argument or an entry.
	Bind string
	Key  string
	// Text is a string that may be a path or a key.
	Text     string
	Function *Function
	Line     int
	Column   int
}

// Function is a function or a class.
type Function struct {
	Name  string
	Class bool
	// Params has a Key for each parameter, with its annotation and default. A class has its bases here.
	Params     []*Term
	Decorators []*Term
	Body       []*Term
	Line       int
}

// The names under which a function's result, a default export and the whole of another module are bound.
const (
	result   = "return"
	exported = "default"
	star     = "*"
)

// Summarise reads one file, whose path is relative to the project's root and has forward slashes.
func Summarise(ctx context.Context, language verdict.Language, file verdict.File) (*Summary, error) {
	if len(file.Text) > verdict.MaxSourceBytes {
		return nil, errors.New("it is larger than 1 MiB: split it")
	}
	s := &Summary{Path: file.Path, Runtime: language.Runtime()}
	var err error
	switch s.Runtime {
	case verdict.Go:
		s.Body, err = readGo(file)
	case verdict.Python, verdict.JavaScript:
		s.Body, err = readTree(ctx, language, file)
	default:
		err = fmt.Errorf("routes are not read in %s", language)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

var (
	// kept leaves out most strings, as a summary may be stored and they may be secrets.
	kept = lazy.Regexp(`^(([A-Z]+ +)?/\S{0,200}|[A-Za-z_/:<>{}*-]{1,40}|v\d)$`)
	// statement finds SQL, of which only the verb is kept.
	statement = lazy.Regexp(`(?is)^\s*(select\s.*\sfrom|insert\s+into|update\s.*\sset|delete\s+from)\s`)
)

func text(s string) *Term {
	switch {
	case kept().MatchString(s):
		return &Term{Text: s}
	case statement().MatchString(s):
		return &Term{Name: "SQL." + strings.Fields(s)[0]}
	}
	return nil
}

// number keeps a status that may refuse a request.
func number(s string) *Term {
	if len(s) == 3 && s[0] == '4' {
		return &Term{Name: s}
	}
	return nil
}

func list(terms ...*Term) *Term {
	switch terms = present(terms); len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return &Term{Args: terms}
}

func branch(condition *Term, arms ...*Term) *Term {
	if condition == nil {
		return list(arms...)
	}
	return &Term{Branch: true, Args: append([]*Term{condition}, present(arms)...)}
}

func present(terms []*Term) []*Term {
	var all []*Term
	for _, t := range terms {
		if t != nil {
			all = append(all, t)
		}
	}
	return all
}

func member(of *Term, name string) *Term {
	if of != nil && of.Name+of.Import != "" {
		return &Term{Of: of.Of, Import: of.Import, Name: dotted(of.Name, name), Optional: of.Optional}
	}
	if of == nil {
		of = &Term{}
	}
	return &Term{Of: of, Name: name}
}

// index reads an item with a fixed key as a member.
func index(of, key *Term) *Term {
	if key != nil && key.Text != "" {
		return member(of, key.Text)
	}
	return list(of, key)
}

// call keeps an empty term for each argument that was left out, so that positions hold.
func call(callee *Term, args []*Term, line, column int) *Term {
	for i, arg := range args {
		if arg == nil {
			args[i] = &Term{}
		}
	}
	return &Term{Call: true, Of: callee, Args: args, Line: line, Column: column}
}

func bind(target, to *Term, line int) *Term {
	if target == nil || target.Name == "" {
		return list(target, to)
	}
	return &Term{Bind: target.spell(), Of: to, Line: line}
}

func dotted(a, b string) string { return strings.Trim(a+"."+b, ".") }

// spell writes a chain of members and calls as one dotted name. A call's fixed first argument is part of it.
func (t *Term) spell() string { return t.spellLast(maxLinks) }

// maxLinks bounds a spelling, since each link of a chain has its own. Go's parser takes chains of many thousands.
const maxLinks = 64

func (t *Term) spellLast(links int) string {
	switch {
	case t == nil || t.Bind != "" || links == 0:
		return ""
	case t.Call && len(t.Args) > 0:
		return dotted(t.Of.spellLast(links-1), t.Args[0].Text)
	}
	return dotted(dotted(t.Import, t.Of.spellLast(links-1)), t.Name)
}

// walk visits terms after their parts, and enters functions.
func walk(terms []*Term, visit func(*Term)) {
	for _, t := range terms {
		if t == nil {
			continue
		}
		walk([]*Term{t.Of}, visit)
		walk(t.Args, visit)
		if t.Function != nil {
			walk(t.Function.Body, visit)
		}
		visit(t)
	}
}
