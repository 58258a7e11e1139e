// Package taint finds what a rule set describes in Python, JavaScript and TypeScript, by running the code on abstract values.
package taint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"harness/instruments/rule"
	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
	"harness/instruments/verdict"
)

const name = "rules"

// Instrument runs one language's rules.
type Instrument struct {
	language verdict.Language
	dialect  *dialect
	rules    *ruleset
	version  string

	mu      sync.Mutex
	queries map[*syntax.Grammar]*syntax.Query
}

// New prepares a rule set. Its queries are slow to compile, so they wait for Validate or for their first use.
func New(set *rule.Set, language verdict.Language) (*Instrument, error) {
	d := dialects[language]
	if d == nil {
		return nil, fmt.Errorf("the rules engine for syntax trees does not read %s", language)
	}
	rules, err := compile(set)
	if err != nil {
		return nil, err
	}
	return &Instrument{language: language, dialect: d, rules: rules, version: set.Hash[:min(12, len(set.Hash))],
		queries: map[*syntax.Grammar]*syntax.Query{}}, nil
}

// Validate reports a query that is not valid in the language's main grammar.
func (in *Instrument) Validate() error {
	_, err := in.compiled(in.dialect.grammar())
	return err
}

// compiled gives the rules' queries as one, or nil if there are none.
func (in *Instrument) compiled(grammar *syntax.Grammar) (*syntax.Query, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if query := in.queries[grammar]; query != nil || len(in.rules.queries) == 0 {
		return query, nil
	}
	var sources []string
	for _, q := range in.rules.queries {
		sources = append(sources, q.source)
	}
	query, err := grammar.Compile(sources...)
	if err != nil {
		for i, q := range in.rules.queries {
			if _, err := in.dialect.grammar().Compile(q.source); err != nil {
				return nil, fmt.Errorf("rule %s: query: %w", q.rule, err)
			}
			if _, err := grammar.Compile(q.source); err != nil {
				sources[i] = "" // It asks for nodes that this grammar lacks, as TypeScript does JSX.
			}
		}
		query, err = grammar.Compile(sources...)
	}
	in.queries[grammar] = query
	return query, err
}

// Probe reports the engine, which is always there.
func (in *Instrument) Probe(context.Context) []verdict.Outcome {
	return []verdict.Outcome{{Name: name, Version: in.version, Stage: verdict.Scan, Status: verdict.Completed}}
}

// file is one parsed file of a source.
type file struct {
	verdict.File
	tree *syntax.Tree
	body ir.Node
	// names holds what each expression resolved to, if a query may ask.
	names map[ir.Span][]string
}

// Measure reports the findings. If a file cannot be read to the end the outcome is Failed, with what was found elsewhere.
func (in *Instrument) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	report := verdict.Report{Instruments: in.Probe(ctx)}
	found := findings{}
	if err := in.scan(ctx, source, found); err != nil {
		report.Instruments[0].Status, report.Instruments[0].Reason = verdict.Failed, err.Error()
	}
	report.Findings = found.sorted()
	return report
}

func (in *Instrument) scan(ctx context.Context, source verdict.Source, found findings) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the rules engine broke on this code (%v): please report it", fault)
		}
	}()
	var files []*file
	var unread error
	for _, given := range source.Files {
		f, err := in.parse(ctx, given)
		if err != nil {
			unread = cmp.Or(unread, fmt.Errorf("%s: %w", given.Path, err))
			continue
		}
		defer f.tree.Close()
		f.body = in.dialect.lower(f.tree.Root)
		files = append(files, f)
	}
	err = analyse(ctx, &program{dialect: in.dialect, rules: in.rules, files: files, snippet: source.Dir == ""}, found)
	for _, f := range files {
		err = cmp.Or(err, in.search(ctx, f, found))
	}
	return cmp.Or(unread, err, context.Cause(ctx))
}

func (in *Instrument) parse(ctx context.Context, given verdict.File) (*file, error) {
	if len(given.Text) > verdict.MaxSourceBytes {
		return nil, errors.New("it is larger than 1 MiB: split it")
	}
	tree, err := syntax.ParseFile(ctx, in.language, given)
	if err != nil {
		return nil, err
	}
	return &file{File: given, tree: tree, names: map[ir.Span][]string{}}, nil
}

// search runs the detectors that need no data flow.
func (in *Instrument) search(ctx context.Context, f *file, found findings) error {
	for _, r := range in.rules.regexes {
		for _, at := range r.expression.FindAllStringIndex(f.Text, -1) {
			found.add(r.rule, f, f.tree.Span(at[0], at[1]), nil)
		}
	}
	query, err := in.compiled(f.tree.Grammar)
	if query == nil {
		return err
	}
	matches, err := query.Find(ctx, f.tree, func(at ir.Span, pattern string) bool { return fits([]string{pattern}, f.names[at]) })
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	for _, m := range matches {
		found.add(in.rules.queries[m.Source].rule, f, m.Span, nil)
	}
	return nil
}
