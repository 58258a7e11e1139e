package golang

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/mod/module"
)

// resolution says what an import path stands for. One field is set.
type resolution struct {
	Export     string // the file that holds its export data
	FromSource bool   // it depends on cgo, and its files are in the job's Sources
	Invalid    string // why go build would refuse it
	Unresolved string // why it cannot be judged here
}

func (r resolution) loads() bool { return r.Export != "" || r.FromSource }

const installCure = `run "harness doctor --install"`

// resolve finds export data for paths. Only a path that exists in an allowed tree ever reaches the go command.
func (t *toolchain) resolve(ctx context.Context, paths []string) (map[string]resolution, error) {
	resolved := make(map[string]resolution, len(paths))
	var missing []string
	for _, path := range paths {
		if file := t.indexed(path); file != "" {
			resolved[path] = resolution{Export: file}
		} else if refusal := t.refuse(path); refusal != (resolution{}) {
			resolved[path] = refusal
		} else {
			missing = append(missing, path)
		}
	}
	if len(missing) == 0 {
		return resolved, nil
	}
	release, err := t.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var standard, outside []string
	for _, path := range missing {
		switch file := t.indexed(path); {
		case file != "":
			resolved[path] = resolution{Export: file}
		case isStandard(path):
			standard = append(standard, path)
		default:
			outside = append(outside, path)
		}
	}
	if err := t.export(ctx, standard, nil, resolved); err != nil {
		return nil, fmt.Errorf(`the standard library does not load: check that "go build std" works: %w`, err)
	}
	if err := t.export(ctx, outside, t.installed(), resolved); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		for _, path := range outside {
			if resolved[path] == (resolution{}) {
				resolved[path] = resolution{Unresolved: fmt.Sprintf("%s does not load: %s (%v)", path, installCure, err)}
			}
		}
	}
	return resolved, nil
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

// refuse returns the zero resolution if path is worth asking the go command about.
func (t *toolchain) refuse(path string) resolution {
	if path == "C" {
		return resolution{Unresolved: `import "C" is never built, because cgo can read local files: use pure Go`}
	}
	if err := module.CheckImportPath(path); err != nil {
		return resolution{Invalid: err.Error()}
	}
	elements := strings.Split(path, "/")
	dir, home := filepath.Join(t.env.GOROOT, "src", path), "std"
	if !isStandard(path) {
		var owner module.Version
		for _, m := range t.modules {
			if strings.HasPrefix(path+"/", m.Path+"/") && len(m.Path) > len(owner.Path) {
				owner = m
			}
		}
		if owner.Path == "" {
			return resolution{Unresolved: path + " is outside the standard library and the allowed modules: do without it, or allow its module"}
		}
		if dir, home = t.moduleDir(owner), owner.String(); dir == "" {
			return resolution{Unresolved: fmt.Sprintf("%s needs %s, which is not installed: %s", path, owner, installCure)}
		}
		dir = filepath.Join(dir, strings.TrimPrefix(path, owner.Path))
	}
	switch {
	case slices.Contains(elements, "internal"):
		return resolution{Invalid: fmt.Sprintf("use of internal package %s not allowed", path)}
	case !hasGoFiles(dir) || !importable(path):
		return resolution{Invalid: fmt.Sprintf("package %s is not in %s", path, home)}
	}
	return resolution{}
}

// importable is false for the folders of a source tree that hold no public package.
func importable(path string) bool {
	elements := strings.Split(path, "/")
	return elements[0] != "cmd" && path != "builtin" && !slices.ContainsFunc(elements, func(e string) bool {
		return e == "internal" || e == "vendor" || e == "testdata" || strings.HasPrefix(e, "_") || strings.HasPrefix(e, ".")
	})
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

// export compiles paths, unless the build cache has them, and records where their export data is.
func (t *toolchain) export(ctx context.Context, paths []string, requires []module.Version, into map[string]resolution) error {
	if len(paths) == 0 {
		return nil
	}
	dir, err := t.privateModule("", requires)
	if err != nil {
		return err
	}
	defer discard(dir)
	packages, err := t.list(ctx, dir, t.offline(), paths, "-export", "-json=ImportPath,Name,Export,Error,DepsErrors")
	if err != nil {
		return err
	}
	var problems []string
	for _, p := range packages {
		switch {
		case p.refusal() != "":
			into[p.ImportPath] = resolution{Invalid: p.refusal()}
		case p.Export != "":
			into[p.ImportPath] = resolution{Export: p.Export}
			t.index(p.ImportPath, p.Export)
		default:
			problems = append(problems, p.problem())
		}
	}
	for _, path := range paths {
		if into[path] == (resolution{}) {
			return fmt.Errorf("no export data for %s: %s", path, strings.Join(problems, "; "))
		}
	}
	return nil
}

// indexed looks for the file on every use, because "go clean -cache" may remove it at any time.
func (t *toolchain) indexed(path string) string {
	if file, ok := t.exports.Load(path); ok && exists(file.(string)) {
		return file.(string)
	}
	if t.indexDir == "" {
		return ""
	}
	file, err := lockedfile.Read(t.indexFile(path))
	if err != nil || !bytes.HasSuffix(file, []byte("-d")) || !exists(string(file)) {
		return ""
	}
	t.exports.Store(path, string(file))
	return string(file)
}

// index ignores a cache folder that cannot be written: that costs the next process time, and nothing else.
func (t *toolchain) index(path, file string) {
	t.exports.Store(path, file)
	if t.indexDir != "" && os.MkdirAll(t.indexDir, 0o700) == nil {
		_ = lockedfile.Write(t.indexFile(path), strings.NewReader(file), 0o600)
	}
}

// indexFile is named by a hash, or a file system that ignores case, as macOS's does, would take "Fmt" for "fmt".
func (t *toolchain) indexFile(path string) string {
	return filepath.Join(t.indexDir, fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
}
