package script

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/scripts"
)

// required matches the literal that starts a require: a whole name, or a folder such as "prompts.".
var required = lazy.Regexp(`\brequire\s*\(?\s*["']([^"'\n]+)["']`)

// Snapshot is Params, with the text of the strategy (under "NAME.lua") and of the modules that it can be
// seen to load (under their names).
func (s *Strategy) Snapshot(ctx context.Context, roles []string, settings map[string]string) (map[string]string, []Param, error) {
	// A copy starts with no modules, so that runs with other settings leave no mark.
	fresh := &Strategy{Name: s.Name, main: s.main, folder: s.folder, stored: s.stored}
	params, err := fresh.Params(ctx, roles, settings)
	if err != nil {
		return nil, nil, err
	}
	sources := map[string]string{s.Name + ".lua": s.main.source}
	pending := fresh.mentioned(s.main.source)
	for name := range fresh.modules.Range {
		pending = append(pending, name.(string))
	}
	for _, p := range params {
		if name, ok := p.Value.(string); ok {
			pending = append(pending, name)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if _, done := sources[pending[0]]; done {
			continue
		}
		// Some of these are only guesses, so a name that is no module is passed over.
		if _, source, err := fresh.find(pending[0]); err == nil {
			sources[pending[0]] = source
			pending = append(pending, fresh.mentioned(source)...)
		}
	}
	return sources, params, nil
}

func (s *Strategy) mentioned(source string) []string {
	var names []string
	for _, match := range required().FindAllStringSubmatch(source, -1) {
		if strings.HasSuffix(match[1], ".") {
			names = append(names, s.modulesUnder(match[1])...)
		} else {
			names = append(names, match[1])
		}
	}
	return names
}

// modulesUnder lists the modules of one folder, which is written as "lib." or, for the top, as "".
func (s *Strategy) modulesUnder(prefix string) []string {
	if s.stored != nil {
		return slices.DeleteFunc(slices.Collect(maps.Keys(s.stored)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	}
	roots := []fs.FS{scripts.Files}
	if s.folder != "" {
		roots = append(roots, os.DirFS(s.folder))
	}
	var names []string
	for _, root := range roots {
		files, _ := fs.Glob(root, moduleFile(prefix+"*"))
		for _, file := range files {
			names = append(names, moduleOf(file))
		}
	}
	return names
}

// Restore rebuilds a strategy from its snapshot. It reads no file, and loads no module that the snapshot lacks.
func Restore(name string, sources map[string]string) (*Strategy, error) {
	source, found := sources[name+".lua"]
	if !found {
		return nil, Errorf("the stored scripts lack %s.lua", name)
	}
	s, err := compileStrategy(name, "", name+".lua", source)
	if err == nil {
		s.stored = sources
	}
	return s, err
}
