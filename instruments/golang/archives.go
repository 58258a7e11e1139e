package golang

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Toolchain describes the installed Go to a caller that runs the compiler and the linker itself.
type Toolchain struct {
	// Version is like go1.26.2, and Language like go1.26.
	Version, Language string
	// ToolDir holds the compiler and the linker, and BuildCache the compiled packages.
	ToolDir, BuildCache string
}

// ImportError says that code imports what it may not, or what does not exist.
type ImportError string

func (e ImportError) Error() string { return string(e) }

// Library compiles the packages that code may import. It sees import paths and never code,
// so code cannot put anything in the build cache. It is safe for concurrent use.
type Library struct {
	Toolchain
	chain *toolchain
	cgo   bool

	needsCgo sync.Map // import path to bool
	compiled sync.Map // variant to listedPackage
}

type variant struct {
	path string
	cgo  bool
}

// OpenLibrary finds the toolchain. With cgo, the allowed modules may hold C.
func OpenLibrary(ctx context.Context, options Options, cgo bool) (*Library, error) {
	t, err := findToolchain(ctx, options)
	if err != nil {
		return nil, err
	}
	about := Toolchain{Version: t.env.GOVERSION, Language: t.target.Language, ToolDir: t.env.GOTOOLDIR, BuildCache: t.env.GOCACHE}
	return &Library{Toolchain: about, chain: t, cgo: cgo}, nil
}

// Missing lists the allowed modules that are not installed.
func (l *Library) Missing() (modules []string) {
	for _, m := range l.chain.modules {
		if l.chain.moduleDir(m) == "" {
			modules = append(modules, m.String())
		}
	}
	return modules
}

// Archives maps imports, and all that they depend on, to files in the build cache.
// An ImportError is the fault of the code; any other error is not.
func (l *Library) Archives(ctx context.Context, imports []string) (map[string]string, error) {
	cgo := false
	for _, path := range imports {
		if err := l.admit(path); err != nil {
			return nil, err
		}
		needed, err := l.usesCgo(ctx, path)
		if err != nil {
			return nil, err
		}
		cgo = cgo || needed
	}
	if archives, ok := l.known(imports, cgo); ok {
		return archives, nil
	}
	release, err := l.chain.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if archives, ok := l.known(imports, cgo); ok {
		return archives, nil
	}
	packages, err := l.list(ctx, cgo, imports, "-export")
	if err != nil {
		return nil, err
	}
	var problems []string
	for _, p := range packages {
		switch {
		case p.refusal() != "":
			return nil, ImportError(p.refusal())
		case p.Error.Err != "":
			problems = append(problems, p.Error.Err)
		default:
			l.compiled.Store(variant{p.ImportPath, cgo}, p)
		}
	}
	if archives, ok := l.known(imports, cgo); ok {
		return archives, nil
	}
	return nil, fmt.Errorf("an allowed package does not compile: install the modules again (%s)", strings.Join(problems, "; "))
}

func (l *Library) admit(path string) error {
	refusal := l.chain.refuse(path)
	if refusal == (resolution{}) {
		return nil
	}
	for _, m := range l.chain.modules {
		if refusal.Invalid == "" && strings.HasPrefix(path+"/", m.Path+"/") {
			return fmt.Errorf("%s needs %s, which is not installed: %s, or install the suite's dependencies", path, m, installCure)
		}
	}
	return ImportError(refusal.Invalid + refusal.Unresolved)
}

// usesCgo keeps the C compiler out of every build that can do without it.
func (l *Library) usesCgo(ctx context.Context, path string) (bool, error) {
	if !l.cgo || isStandard(path) {
		return false, nil
	}
	if needed, ok := l.needsCgo.Load(path); ok {
		return needed.(bool), nil
	}
	packages, err := l.list(ctx, true, []string{path})
	if err != nil {
		return false, err
	}
	needed := slices.ContainsFunc(packages, func(p listedPackage) bool { return !p.Standard && len(p.CgoFiles) > 0 })
	l.needsCgo.Store(path, needed)
	return needed, nil
}

// known looks for the files on every use, because "go clean -cache" may remove them at any time.
func (l *Library) known(imports []string, cgo bool) (map[string]string, bool) {
	archives := map[string]string{}
	for queue := slices.Clone(imports); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if path == "unsafe" || archives[path] != "" {
			continue
		}
		stored, _ := l.compiled.Load(variant{path, cgo})
		p, ok := stored.(listedPackage)
		if !ok || !exists(p.Export) {
			return nil, false
		}
		archives[path] = p.Export
		queue = append(queue, p.Deps...)
	}
	return archives, true
}

func (l *Library) list(ctx context.Context, cgo bool, paths []string, flags ...string) ([]listedPackage, error) {
	dir, err := l.chain.privateModule("", l.chain.installed())
	if err != nil {
		return nil, err
	}
	defer discard(dir)
	env := l.chain.offline()
	if cgo {
		env = append(env, "CGO_ENABLED=1", "PATH=/usr/bin:/bin")
	}
	return l.chain.list(ctx, dir, env, paths, append(flags, "-deps", "-trimpath", "-json=ImportPath,Name,Export,Standard,Deps,CgoFiles,Error")...)
}
