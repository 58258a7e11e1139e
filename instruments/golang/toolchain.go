package golang

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/module"

	"harness/instruments/subprocess"
)

// pinnedCrypto is always importable, so that the secure way to hash a password builds.
const pinnedCrypto = "golang.org/x/crypto@v0.62.0"

// oldestGo is the release that pinnedCrypto needs. An older one would also report code of today as not building.
const oldestGo = "go1.26"

// goCure names the release, since a distribution's own Go is often another.
func goCure() string {
	return fmt.Sprintf("install Go %s (https://go.dev/dl) and put it first on PATH", strings.TrimPrefix(language(runtime.Version()), "go"))
}

// toolchain is the installed go command, and what it may import.
type toolchain struct {
	path     string
	env      struct{ GOROOT, GOVERSION, GOCACHE, GOMODCACHE, GOPATH, GOTOOLDIR, GOHOSTOS, GOHOSTARCH string }
	target   target
	modules  []module.Version
	cacheDir string
	indexDir string

	exports sync.Map      // import path to export file
	turn    chan struct{} // see takeTurn
}

// target is what code is built for.
type target struct{ Language, OS, Arch string }

func findToolchain(ctx context.Context, options Options) (*toolchain, error) {
	modules, err := parseModules(append([]string{pinnedCrypto}, options.Modules...))
	if err != nil {
		return nil, err
	}
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("the go command was not found: %s (%w)", goCure(), err)
	}
	t := &toolchain{path: path, modules: modules, turn: make(chan struct{}, 1)}
	if options.CacheDir != "" {
		if t.cacheDir, err = filepath.Abs(filepath.Join(options.CacheDir, "go")); err != nil {
			return nil, err
		}
	}

	// This call alone reads the user's settings, to learn where their caches are.
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := t.run(ctx, filepath.Dir(path), slices.Concat(subprocess.Environ(), pinnedSettings, []string{"GO111MODULE=off"}),
		"env", "-json", "GOROOT", "GOVERSION", "GOCACHE", "GOMODCACHE", "GOPATH", "GOTOOLDIR", "GOHOSTOS", "GOHOSTARCH")
	if err == nil {
		err = json.Unmarshal(out, &t.env)
	}
	if err != nil {
		return nil, fmt.Errorf(`%s did not answer: check that "go env" works (%w)`, path, err)
	}
	t.target = target{Language: language(t.env.GOVERSION), OS: t.env.GOHOSTOS, Arch: t.env.GOHOSTARCH}
	if own := language(runtime.Version()); t.target.Language == "" || version.Compare(t.target.Language, own) > 0 {
		return nil, fmt.Errorf("harness was built with %s and cannot read the packages of %q: rebuild it with that Go, or %s", own, t.env.GOVERSION, goCure())
	}
	if version.Compare(t.target.Language, oldestGo) < 0 {
		return nil, fmt.Errorf("%s is %s, which is too old: %s", path, t.env.GOVERSION, goCure())
	}
	if _, err := os.Stat(filepath.Join(t.env.GOROOT, "src", "runtime")); err != nil {
		return nil, fmt.Errorf("the standard library is missing: reinstall Go (%w)", err)
	}
	compiler, err := exec.LookPath(filepath.Join(t.env.GOTOOLDIR, "compile"))
	if err != nil {
		return nil, fmt.Errorf("the Go compiler is missing: reinstall Go (%w)", err)
	}
	if stat, err := os.Stat(compiler); err == nil && t.cacheDir != "" {
		key := sha256.Sum256(fmt.Append(nil, t.env, modules, stat.Size(), stat.ModTime().UnixNano()))
		t.indexDir = filepath.Join(t.cacheDir, fmt.Sprintf("exports-%x", key[:8]))
	}
	return t, nil
}

// language turns "go1.26.8 X:tag" into "go1.26", and anything else into "".
func language(release string) string {
	release, _, _ = strings.Cut(strings.TrimPrefix(release, "devel "), " ")
	return version.Lang(release)
}

// parseModules lets a later entry replace an earlier one of the same path.
func parseModules(specs []string) ([]module.Version, error) {
	var modules []module.Version
	for _, spec := range specs {
		path, release, _ := strings.Cut(spec, "@")
		if module.Check(path, release) != nil || module.CanonicalVersion(release) != release {
			return nil, fmt.Errorf("allowed module %q is not a path with an exact version, such as %s", spec, pinnedCrypto)
		}
		modules = slices.DeleteFunc(modules, func(m module.Version) bool { return m.Path == path })
		modules = append(modules, module.Version{Path: path, Version: release})
	}
	return modules, nil
}

// pinnedSettings override the user's in every call of the go command.
var pinnedSettings = []string{
	"GOFLAGS=-mod=mod", "GOWORK=off", "GOTOOLCHAIN=local", "GO111MODULE=on", "CGO_ENABLED=0",
	"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH,
}

// offline is the whole environment of a go command that works on a model's behalf.
func (t *toolchain) offline() []string {
	env := append([]string{
		"GOENV=off", "GOPROXY=off", "GOSUMDB=off", "GOVCS=*:off",
		"GOROOT=" + t.env.GOROOT, "GOCACHE=" + t.env.GOCACHE, "GOMODCACHE=" + t.env.GOMODCACHE, "GOPATH=" + t.env.GOPATH,
	}, pinnedSettings...)
	for _, name := range []string{"TMPDIR", "TEMP", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (t *toolchain) command(ctx context.Context, dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	subprocess.CancelWithChildren(cmd)
	return cmd
}

// run returns standard output. Its error holds standard error.
func (t *toolchain) run(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	return output(ctx, t.command(ctx, dir, env, args...), args[0])
}

func output(ctx context.Context, cmd *exec.Cmd, verb string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("go %s was stopped: %w", verb, context.Cause(ctx))
	}
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", verb, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// privateModule makes a module of one command's own, which the caller removes.
func (t *toolchain) privateModule(parent string, requires []module.Version) (string, error) {
	dir, err := os.MkdirTemp(parent, "harness-module-")
	if err != nil {
		return "", fmt.Errorf("make a folder for the go command: %w", err)
	}
	text := fmt.Appendf(nil, "module snippet\n\ngo %s\n", strings.TrimPrefix(t.target.Language, "go"))
	for _, m := range requires {
		text = fmt.Appendf(text, "require %s %s\n", m.Path, m.Version)
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), text, 0o600); err != nil {
		discard(dir)
		return "", err
	}
	return dir, nil
}

// discard removes a scratch folder. One that stays behind changes no result.
func discard(dir string) { _ = os.RemoveAll(dir) }

// moduleDir is where the module cache keeps m, or "" if it does not hold it.
func (t *toolchain) moduleDir(m module.Version) string {
	// parseModules has checked both parts, so escaping cannot fail.
	path, _ := module.EscapePath(m.Path)
	release, _ := module.EscapeVersion(m.Version)
	dir := filepath.Join(t.env.GOMODCACHE, path+"@"+release)
	if !exists(dir) {
		return ""
	}
	return dir
}

// installed leaves out absent modules, since requiring one would break the imports of the others.
func (t *toolchain) installed() []module.Version {
	return slices.DeleteFunc(slices.Clone(t.modules), func(m module.Version) bool { return t.moduleDir(m) == "" })
}

// roots lists the source trees that imports may come from.
func (t *toolchain) roots() []root {
	roots := []root{{Dir: filepath.Join(t.env.GOROOT, "src")}}
	for _, m := range t.installed() {
		roots = append(roots, root{Path: m.Path, Dir: t.moduleDir(m)})
	}
	return roots
}

// Install downloads the allowed modules and what their packages import. Nothing else here uses the network.
func (i *Instrument) Install(ctx context.Context, progress io.Writer) error {
	t, err := i.toolchain(ctx)
	if err != nil {
		return err
	}
	if t.cacheDir != "" {
		if err := os.MkdirAll(t.cacheDir, 0o700); err != nil {
			return fmt.Errorf("make the cache folder: %w", err)
		}
	}
	dir, err := t.privateModule(t.cacheDir, t.modules)
	if err != nil {
		return err
	}
	defer discard(dir)
	online := slices.Concat(subprocess.Environ(), pinnedSettings)
	for _, m := range t.modules {
		if _, err := fmt.Fprintf(progress, "go: installing %s\n", m); err != nil {
			return err
		}
		for _, args := range [][]string{{"mod", "download", m.String()}, {"list", "-deps", m.Path + "/..."}} {
			if _, err := t.run(ctx, dir, online, args...); err != nil {
				return fmt.Errorf("install %s: check its version, the network and GOPROXY: %w", m, err)
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
