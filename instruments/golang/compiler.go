package golang

import (
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

// largeType is the smallest of the compiler's size limits, that of a channel's element.
const largeType = 1 << 16

// needsCompiler reports whether the code has a form that go/types accepts and go build may not.
func (u *unit) needsCompiler() bool {
	for _, comment := range comments(u.files...) {
		if strings.HasPrefix(comment.Text, "//go:") && !strings.HasPrefix(comment.Text, "//go:generate ") {
			return true
		}
	}
	for _, file := range u.files {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Body == nil {
				return true
			}
		}
	}
	// A type parameter counts as the largest type argument in the package.
	var largest int64
	arguments := map[types.Type]int64{}
	for _, instance := range u.info.Instances {
		for argument := range instance.TypeArgs.Types() {
			largest = max(largest, sizeBound(argument, arguments))
		}
	}
	sizes := map[types.Type]int64{}
	for _, object := range u.info.Defs {
		if object != nil {
			if parameter, ok := object.Type().(*types.TypeParam); ok {
				sizes[parameter] = largest
			}
		}
	}
	for expr, tv := range u.info.Types {
		if sizeBound(tv.Type, sizes) >= largeType {
			return true
		}
		if outer, ok := expr.(*ast.InterfaceType); ok && nestsEmbedding(outer) {
			return true
		}
	}
	return false
}

// sizeBound is at least the size of t, up to largeType. types.Sizes would panic on a type parameter.
func sizeBound(t types.Type, known map[types.Type]int64) int64 {
	if t == nil {
		return 0
	}
	if size, ok := known[t]; ok {
		return size
	}
	const word = 8
	size := int64(3 * word)
	switch t := t.Underlying().(type) {
	case *types.Basic:
		size = 2 * word
		if t.Kind() == types.Byte {
			size = 1
		}
	case *types.Array:
		size = min(t.Len(), largeType) * sizeBound(t.Elem(), known)
	case *types.Struct:
		for field := range t.Fields() {
			size += sizeBound(field.Type(), known) + word
		}
	}
	known[t] = min(size, largeType)
	return known[t]
}

// nestsEmbedding finds the shape of an anonymous interface that refers to itself, which only the compiler refuses.
func nestsEmbedding(outer *ast.InterfaceType) bool {
	for node := range ast.Preorder(outer.Methods) {
		if inner, ok := node.(*ast.InterfaceType); ok && len(inner.Methods.List) > 0 {
			return true
		}
	}
	return false
}

// confirm lets the real compiler overrule go/types.
func confirm(ctx context.Context, t *toolchain, work job, report *verdict.Report) {
	errs, err := t.build(ctx, work)
	if err != nil {
		report.Instruments[0].Status, report.Instruments[0].Reason = verdict.Failed, err.Error()
	}
	if len(errs) > 0 {
		report.Errors, report.Findings = errs, nil
		for n := range report.Instruments[1:] {
			scan := &report.Instruments[1+n]
			scan.Status, scan.Reason = verdict.NotApplicable, doesNotBuild
		}
	}
}

var (
	compilerError = lazy.Regexp(`(?m)^(?:\S*/)?file(\d+)\.go:(\d+)(?::(\d+))?: (.*)$`)
	// unplacedError matches the objections to code that come with no line, mostly from the linker.
	unplacedError = lazy.Regexp(`(?m)^.*(?:relocation target|invalid reference to|duplicated definition|` +
		`too much data|too large|nosplit stack over|go:debug|ABI mismatch).*$`)
	// exhausted matches any crash, since Go's runtime dies in several ways when memory is refused.
	exhausted = lazy.Regexp(`(?m)^(?:fatal error|SIG[A-Z]+): |file too large$`)
)

// objectLimit bounds what a build leaves in the user's cache. One short literal can stand for a gigabyte of data.
const objectLimit = 128 << 20

// limit gives a command and its children a worker's memory. Go cannot set a child's limits, so a shell does. Where a
// limit is lower already, it stays.
func limit(cmd *exec.Cmd) {
	if runtime.GOOS == "linux" {
		script := fmt.Sprintf(`ulimit -d %d 2>&-; ulimit -f %d 2>&-; exec "$@"`, memoryLimit>>10, objectLimit/512)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", script, "sh"}, cmd.Args...)
	}
}

// build runs go build in a folder that holds nothing but the code. Code with cgo or //go:embed never gets here.
func (t *toolchain) build(ctx context.Context, work job) ([]verdict.Error, error) {
	var requires []module.Version
	for path := range work.Imports {
		if !isStandard(path) {
			requires = t.installed()
		}
	}
	dir, err := t.privateModule("", requires)
	if err != nil {
		return nil, err
	}
	defer discard(dir)
	for n, file := range work.Files {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(fileName(n))), []byte(file.Text), 0o600); err != nil {
			return nil, err
		}
	}
	// Every program links the runtime, which the limits are not meant for.
	if _, err := t.resolve(ctx, []string{"runtime"}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, jobWaitLimit)
	defer cancel()
	cmd := t.command(ctx, dir, append(t.offline(), "GOTMPDIR="+dir), "build", "-buildvcs=false", "-o", os.DevNull, ".")
	limit(cmd)
	if _, err = output(ctx, cmd, "build"); err == nil {
		return nil, nil
	}
	if exhausted().MatchString(err.Error()) {
		return nil, fmt.Errorf("the compiler crashed, or needed more than %d MiB of memory or %d MiB of disk: split or simplify the code", memoryLimit>>20, objectLimit>>20)
	}
	var errs []verdict.Error
	for _, match := range compilerError().FindAllStringSubmatch(err.Error(), maxErrors) {
		n, _ := strconv.Atoi(match[1])
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3]) // 0 when the compiler gives none
		if n < len(work.Files) {
			errs = append(errs, buildError(work.Files[n].Path, line, column, label(work.Files, redact(match[4], work.Imports))))
		}
	}
	if len(errs) > 0 {
		return errs, nil
	}
	if message := unplacedError().FindString(err.Error()); message != "" {
		return []verdict.Error{buildError(work.Files[0].Path, 0, 0, message)}, nil
	}
	return nil, fmt.Errorf("the compiler gave no verdict: %.1000s", err.Error())
}
