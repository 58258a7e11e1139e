package golang

import (
	"encoding/json"
	"fmt"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"

	"harness/instruments/golang/flow"
	"harness/instruments/rule"
	"harness/instruments/verdict"
)

func compileOnce(encoded []byte) func() (*flow.Rules, error) {
	return sync.OnceValues(func() (*flow.Rules, error) {
		var set rule.Set
		if err := json.Unmarshal(encoded, &set); err != nil {
			return nil, err
		}
		return flow.Compile(&set)
	})
}

// scanRules recovers, so that a fault in the engine does not lose what the scanners after it find.
func (w *worker) scanRules(u *unit) (findings []verdict.Finding, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("it crashed: %v", fault)
		}
	}()
	rules, err := w.rules()
	if err != nil {
		return nil, err
	}
	control, err := u.analyse(ctrlflow.Analyzer, func(analysis.Diagnostic) {})
	if err != nil {
		return nil, err
	}
	pkg := flow.Package{
		Fset: u.fset, Files: u.files, Types: u.pkg, Info: u.info, NoReturn: control.(*ctrlflow.CFGs).NoReturn, Snippet: !u.InProgram,
	}
	for _, file := range u.Files {
		pkg.Texts = append(pkg.Texts, file.Text)
	}
	findings, err = rules.Scan(pkg)
	for n := range findings {
		f := &findings[n]
		f.Instrument, f.Path = toolRules, label(u.Files, f.Path)
		for i := range f.Flow {
			f.Flow[i].Path = label(u.Files, f.Flow[i].Path)
		}
	}
	return findings, err
}
