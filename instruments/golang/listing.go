package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// listedPackage is what "go list" says of a package. Only the fields that were asked for are set.
type listedPackage struct {
	ImportPath, Name, Dir, Export    string
	Standard                         bool
	GoFiles, CgoFiles, Imports, Deps []string
	Error                            struct{ Err string }
	DepsErrors                       []struct{ Err string }
}

// refusal says why go build would not let code import the package, or is "".
func (p listedPackage) refusal() string {
	switch {
	case p.Name == "main":
		return p.ImportPath + " is a program, not an importable package"
	case strings.HasPrefix(p.Error.Err, "build constraints exclude all Go files"):
		return "build constraints exclude all Go files in " + p.ImportPath
	}
	return ""
}

// problem says why the package, or else one that it needs, does not load.
func (p listedPackage) problem() string {
	if len(p.DepsErrors) > 0 {
		return cmp.Or(p.Error.Err, p.DepsErrors[0].Err)
	}
	return p.Error.Err
}

// list runs "go list" in dir. A package that does not load is listed with its error.
func (t *toolchain) list(ctx context.Context, dir string, env, paths []string, flags ...string) ([]listedPackage, error) {
	if len(paths) == 0 {
		return nil, nil // The go command would list dir itself.
	}
	out, err := t.run(ctx, dir, env, slices.Concat([]string{"list", "-e", "-buildvcs=false"}, flags, []string{"--"}, paths)...)
	if err != nil {
		return nil, err
	}
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// takeTurn keeps two callers from compiling the same package.
func (t *toolchain) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case t.turn <- struct{}{}:
		return func() { <-t.turn }, nil
	case <-ctx.Done():
		return nil, stoppedLoading(ctx)
	}
}

func stoppedLoading(ctx context.Context) error {
	return fmt.Errorf("stopped while loading imports: %w", context.Cause(ctx))
}
