// Package script loads Lua strategies and binds them to a host's primitives.
package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"harness/instruments/lazy"
	"harness/instruments/spell"
	"harness/instruments/textfile"
	"harness/runtime/script/vm"
	"harness/scripts"
)

// Error is a fault in a strategy or its settings, as opposed to one in the model or the tools.
type Error struct {
	error
	// BadSetting is set if a run refused one of its settings, or had not declared it when it failed.
	BadSetting error
}

func (e Error) Unwrap() error { return e.error }

// Errorf blames the strategy.
func Errorf(format string, args ...any) error { return Error{error: fmt.Errorf(format, args...)} }

// Strategy is a compiled script. It is safe for any number of concurrent runs.
type Strategy struct {
	// Name is the script's name without folder or extension.
	Name string
	main *module
	// folder is where require looks first. It is empty for a shipped script.
	folder string
	// stored, if set, holds the only modules that there are.
	stored  map[string]string
	modules sync.Map // Module name to *module.
}

type module struct {
	file   string
	source string
	chunk  *vm.Chunk
}

// Load finds a strategy. A bare name is always a shipped script; NAME.lua is that file or, if there is
// none, the shipped script.
func Load(reference string) (*Strategy, error) {
	bare := filepath.Base(reference) == reference
	name := reference
	if extension := filepath.Ext(reference); extension != "" || !bare {
		name = strings.TrimSuffix(filepath.Base(reference), extension)
		if slices.Contains([]string{".md", ".txt"}, strings.ToLower(extension)) {
			return nil, Errorf("%s is not a Lua script: the strategy comes first, as in \"repair %[1]s\"", reference)
		}
		source, err := textfile.Read(reference)
		if err == nil && strings.TrimSpace(source) == "" {
			return nil, Errorf("%s is empty: write a strategy, or start from \"harness scripts new\"", reference)
		}
		if err == nil {
			return compileStrategy(name, filepath.Dir(reference), reference, source)
		}
		if !errors.Is(err, fs.ErrNotExist) || !bare || extension != ".lua" {
			return nil, Error{error: err}
		}
	}
	source, err := fs.ReadFile(scripts.Files, name+".lua")
	if err != nil {
		if _, err := os.Stat(name + ".lua"); err == nil {
			return nil, Errorf("%q is not a shipped strategy: for your file, write %[1]s.lua", name)
		}
		if name != reference {
			return nil, Errorf("there is no file %s, and no shipped strategy of that name: %s", reference, spell.Hint(name, Shipped()))
		}
		return nil, Errorf("unknown strategy %q: %s (for a file, give its path with .lua)", reference, spell.Hint(name, Shipped()))
	}
	return compileStrategy(name, "", name+".lua", string(source))
}

func compileStrategy(name, folder, file, source string) (*Strategy, error) {
	main, err := compile(file, source)
	if err != nil {
		return nil, Error{error: err}
	}
	return &Strategy{Name: name, main: main, folder: folder}, nil
}

func compile(file, source string) (*module, error) {
	chunk, err := vm.Compile(file, source)
	return &module{file: file, source: source, chunk: chunk}, err
}

// Source is the strategy's text.
func (s *Strategy) Source() string { return s.main.source }

// Summary is the first line of a script's leading "---" comment.
func Summary(source string) string {
	line, _, _ := strings.Cut(source, "\n")
	if summary, found := strings.CutPrefix(line, "--- "); found {
		return strings.TrimSpace(summary)
	}
	return ""
}

// Shipped lists the embedded strategies.
func Shipped() []string { return shipped("*.lua") }

// ShippedModules lists the embedded modules as require names them.
func ShippedModules() []string { return shipped("*/*.lua") }

func shipped(pattern string) []string {
	files, _ := fs.Glob(scripts.Files, pattern) // Fails only for a malformed pattern.
	var names []string
	for _, file := range files {
		if !strings.HasPrefix(file, "types/") {
			names = append(names, moduleOf(file))
		}
	}
	return names
}

// ShippedSource is the text of an embedded strategy or module.
func ShippedSource(name string) (string, bool) {
	source, err := fs.ReadFile(scripts.Files, moduleFile(name))
	return string(source), err == nil
}

func moduleFile(name string) string { return strings.ReplaceAll(name, ".", "/") + ".lua" }

func moduleOf(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(file, ".lua"), "/", ".")
}

// moduleName cannot spell "..", or an absolute path.
var moduleName = lazy.Regexp(`^[\pL\pN_-]+([./][\pL\pN_-]+)*$`)

// module compiles a module once, so that every run of this strategy sees the same text.
func (s *Strategy) module(name string) (*module, error) {
	if m, cached := s.modules.Load(name); cached {
		return m.(*module), nil
	}
	file, source, err := s.find(name)
	if err != nil {
		return nil, err
	}
	compiled, err := compile(file, source)
	if err != nil {
		return nil, err
	}
	m, _ := s.modules.LoadOrStore(name, compiled)
	return m.(*module), nil
}

func (s *Strategy) find(name string) (file, source string, err error) {
	if !moduleName().MatchString(name) {
		return "", "", fmt.Errorf("%q is not a module name: write it as in \"lib.prompt\"", name)
	}
	if s.stored != nil {
		if source, found := s.stored[name]; found {
			return moduleFile(name), source, nil
		}
		return "", "", fmt.Errorf("module %q was not stored with the experiment: require it before the first model or tool call", name)
	}
	if s.folder != "" {
		// A file that requires its own name is wrapping the shipped script.
		if file = filepath.Join(s.folder, moduleFile(name)); file != filepath.Clean(s.main.file) {
			if source, err = textfile.Read(file); !errors.Is(err, fs.ErrNotExist) {
				return file, source, err
			}
		}
	}
	if source, found := ShippedSource(name); found {
		return moduleFile(name), source, nil
	}
	known := append(ShippedModules(), s.modulesUnder(name[:strings.LastIndexByte(name, '.')+1])...)
	return "", "", spell.Unknown("module", name, known)
}
