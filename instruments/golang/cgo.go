package golang

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// dependencies lists each package after those that it imports. It only reads the heads of files: these fields need no
// build, and CC names nothing that could run.
func (t *toolchain) dependencies(ctx context.Context, dir string, paths []string) ([]listedPackage, error) {
	env := append(t.offline(), "GOFLAGS=", "CGO_ENABLED=1", "CC="+os.DevNull)
	return t.list(ctx, dir, env, paths, "-deps", "-json=ImportPath,Dir,Standard,GoFiles,CgoFiles,Imports,Error")
}

// resolveCgo has the worker read from source each import that uses cgo, directly or not. It reports whether there is one.
func (t *toolchain) resolveCgo(ctx context.Context, dir string, work *job) (bool, error) {
	_, own := t.splitImports(importPaths(work.Files))
	if own = slices.DeleteFunc(own, isPattern); len(own) == 0 {
		return false, nil
	}
	all, err := t.dependencies(ctx, dir, own)
	if ctx.Err() != nil {
		return false, stoppedLoading(ctx)
	}
	if err != nil {
		return false, nil //nolint:nilerr // The listing without cgo has already said why the module does not load.
	}
	sources := map[string][]string{}
	isSource := func(path string) bool { return sources[path] != nil }
	var beneath []string
	all = slices.DeleteFunc(all, func(d listedPackage) bool {
		if d.Standard || d.Error.Err != "" || len(d.CgoFiles) == 0 && !slices.ContainsFunc(d.Imports, isSource) {
			return true
		}
		for _, name := range slices.Concat(d.GoFiles, d.CgoFiles) {
			sources[d.ImportPath] = append(sources[d.ImportPath], filepath.Join(d.Dir, name))
		}
		beneath = append(beneath, d.Imports...)
		return false
	})
	if len(all) == 0 {
		return false, nil
	}
	slices.Sort(beneath)
	resolved, err := t.resolveIn(ctx, dir, slices.DeleteFunc(slices.Compact(beneath), func(path string) bool {
		return path == "C" || path == "unsafe" || isSource(path) || work.Imports[path].Export != ""
	}))
	if err != nil {
		return false, err
	}
	for _, d := range all {
		r := resolution{FromSource: true}
		for _, path := range d.Imports {
			if why := resolved[path].Unresolved + resolved[path].Invalid; why != "" {
				r = resolution{Unresolved: why}
			}
		}
		resolved[d.ImportPath] = r
	}
	// What loads without cgo is better than nothing.
	maps.DeleteFunc(resolved, func(path string, r resolution) bool {
		return !r.loads() && (work.Imports[path].loads() || work.Imports[path] == resolution{})
	})
	maps.Copy(work.Imports, resolved)
	work.Sources = sources
	return true, nil
}
