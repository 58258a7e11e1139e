package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"harness/instruments/textfile"
)

// maxModBytes is the most that the go command allows a dependency's go.mod.
const maxModBytes = 16 << 20

// packagePath returns the import path of a folder, or "" if it is in no module.
func packagePath(dir string) string {
	dir, err := filepath.Abs(dir)
	for below := ""; err == nil; dir, below = filepath.Dir(dir), path.Join(filepath.Base(dir), below) {
		text, err := textfile.ReadBytes(filepath.Join(dir, "go.mod"), maxModBytes)
		if err == nil {
			return path.Join(modfile.ModulePath(text), below)
		}
		// One that is there but too large ends the search, or the go command would be sent to read it.
		if _, absent := errors.AsType[*fs.PathError](err); !absent || dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// splitImports tells the paths that mean the same everywhere from those that a module has to resolve.
func (t *toolchain) splitImports(paths []string) (plain, own []string) {
	// The go command would read these as patterns or files.
	reserved := []string{"C", "all", "cmd", "main", "std", "tool", "work"}
	for _, p := range paths {
		if module.CheckImportPath(p) != nil || slices.Contains(reserved, p) || isStandard(p) && hasGoFiles(filepath.Join(t.env.GOROOT, "src", p)) {
			plain = append(plain, p)
		} else {
			own = append(own, p)
		}
	}
	return plain, own
}

func isPattern(path string) bool { return strings.Contains(path, "...") }

// resolveIn finds export data as the module around dir would. It compiles into the build cache, and runs nothing.
func (t *toolchain) resolveIn(ctx context.Context, dir string, paths []string) (map[string]resolution, error) {
	plain, own := t.splitImports(paths)
	resolved, err := t.resolve(ctx, plain)
	if _, ok := resolved["C"]; ok {
		resolved["C"] = resolution{Unresolved: `import "C" needs a C compiler, which is never run: review the code that uses it by hand`}
	}
	if err != nil || len(own) == 0 {
		return resolved, err
	}
	// With no -mod flag, the go command reads vendor/ if there is one, and never edits go.mod or go.sum.
	env := append(t.offline(), "GOFLAGS=")
	packages, err := t.list(ctx, dir, env, slices.DeleteFunc(slices.Clone(own), isPattern), "-export", "-json=ImportPath,Export,Error,DepsErrors")
	if ctx.Err() != nil {
		return nil, stoppedLoading(ctx)
	}
	problems := map[string]string{}
	if err != nil {
		problems[""] = err.Error()
	}
	for _, p := range packages {
		if problems[p.ImportPath] = p.problem(); p.Export != "" {
			resolved[p.ImportPath] = resolution{Export: p.Export}
		}
	}
	for _, p := range own {
		if resolved[p] == (resolution{}) {
			why := strings.Join(strings.Fields(cmp.Or(problems[p], problems[""], "it is no package")), " ")
			resolved[p] = resolution{Unresolved: fmt.Sprintf(`%s does not load offline: run "go mod download" and "go build" in its module (%.300s)`, p, why)}
		}
	}
	return resolved, nil
}
