package main

import (
	cryptorand "crypto/rand"
	"embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"

	"gopkg.in/yaml.v3"
)

//go:embed fragments/*.yaml
var fragmentFiles embed.FS

// snippet is a generated source file.
type snippet struct {
	name, code string
	cwe        int // of the planted flaw, or 0
}

// fragment is one function, with a statement that calls it.
type fragment struct {
	CWE       int
	Imports   []string
	Code, Use string
}

// language is the stock from which one language's snippets are made.
type language struct {
	Extension    string
	Layout       string
	Safe, Flawed []fragment
	layout       *template.Template
}

func loadLanguage(name string) (*language, error) {
	file, err := fragmentFiles.Open("fragments/" + name + ".yaml")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	var l language
	if err := decoder.Decode(&l); err != nil {
		return nil, fmt.Errorf("fragments of %s: %w", name, err)
	}
	l.layout, err = template.New(name).Parse(l.Layout)
	return &l, err
}

// generate returns n snippets of two to four functions. Every second one is a program, and every
// third has a flaw. The choice of functions is the same on each call, so that runs and baselines
// compare, but the salt is new, so that no cache has seen the code.
func generate(name string, n int) ([]snippet, error) {
	l, err := loadLanguage(name)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 1))
	snippets := make([]snippet, n)
	for i := range snippets {
		var parts []fragment
		for _, j := range random.Perm(len(l.Safe))[:2+random.IntN(3)] {
			parts = append(parts, l.Safe[j])
		}
		if i%3 == 0 {
			parts[0] = l.Flawed[i/3%len(l.Flawed)]
		}
		code, err := l.compose(parts, i%2 == 0)
		if err != nil {
			return nil, err
		}
		snippets[i] = snippet{name: fmt.Sprintf("s%05d.%s", i, l.Extension), code: code, cwe: parts[0].CWE}
	}
	return snippets, nil
}

func (l *language) compose(parts []fragment, program bool) (string, error) {
	var imports []string
	for _, part := range parts {
		imports = append(imports, part.Imports...)
	}
	slices.Sort(imports)
	var code strings.Builder
	err := l.layout.Execute(&code, map[string]any{"Imports": slices.Compact(imports), "Parts": parts, "Program": program})
	// The salt goes in names, since a cache may ignore comments.
	return strings.ReplaceAll(code.String(), "SALT", cryptorand.Text()[:10]), err
}
