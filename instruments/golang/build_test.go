package golang

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

var buildForms = map[string]string{
	"empty":                   "",
	"only a clause":           "package p",
	"program":                 "package main\nfunc main() {}",
	"no main":                 "package main\nfunc f() {}",
	"main with a result":      "package main\nfunc main() int { return 0 }",
	"main as a variable":      "package main\nvar main = 1",
	"blank package":           "package _",
	"documentation":           "package documentation",
	"syntax":                  "package p\nfunc f( {",
	"statement at top":        "package p\nx := 1",
	"NUL":                     "package p\n// \x00",
	"not UTF-8":               "package p\n// \xff",
	"BOM":                     "\uFEFFpackage p",
	"two BOMs":                "\uFEFF\uFEFFpackage p",
	"unused variable":         "package p\nfunc f() { x := 1 }",
	"unused import":           "package p\nimport \"errors\"",
	"unused label":            "package p\nfunc f() { L: for {} }",
	"missing return":          "package p\nfunc f() int {}",
	"late import":             "package p\nvar x int\nimport _ \"errors\"",
	"no body":                 "package p\nfunc f()",
	"no method body":          "package p\ntype T int\nfunc (T) f()",
	"linkname without unsafe": "package p\n//go:linkname f runtime.nanotime\nfunc f() int64",
	"linkname":                "package p\nimport _ \"unsafe\"\n//go:linkname f runtime.nanotime\nfunc f() int64",
	"linkname to nothing":     "package main\nimport _ \"unsafe\"\n//go:linkname f nowhere.f\nfunc f()\nfunc main() { f() }",
	"directive":               "package p\n//go:noinline\nfunc f() {}",
	"misplaced directive":     "package p\n//go:noinline\nvar x int",
	"runtime directive":       "package p\n//go:systemstack\nfunc f() {}",
	"unknown directive":       "package p\n//go:whatever\nfunc f() {}",
	"bad debug setting":       "//go:debug nonsense=1\npackage main\nfunc main() {}",
	"late constraint":         "package p\n//go:build linux\nfunc f() {}",
	"excluding constraint":    "//go:build ignore\n\npackage p",
	"old constraint":          "// +build ignore\n\npackage p",
	"including constraint":    "//go:build !plan9\n\npackage p",
	"malformed constraint":    "//go:build &&\n\npackage p",
	"future constraint":       "//go:build go1.999\n\npackage p",
	"older language":          "//go:build go1.21\n\npackage p\nfunc f() { for range 3 {} }",
	"current language":        "package p\nvar p = new(3)\nfunc f() { for range 3 {} }",
	"generic method":          "package p\ntype T int\nfunc (T) M[P any]() {}",
	"line directive":          "package p\n//line a.go:10\nvar x int",
	"bad line directive":      "package p\n//line a.go:0\nvar x int",
	"large array":             "package p\nvar x [1 << 20]byte",
	"oversized array":         "package p\nvar x [1 << 50]int",
	"oversized variable":      "package p\nvar x [1 << 32]byte",
	"oversized element":       "package p\nvar c chan [1 << 16]byte",
	"oversized instance":      "package p\ntype T[P any] [1 << 10]P\nvar c chan T[[64]byte]",
	"oversized inside":        "package p\nfunc f[P any]() any { return make(chan [1 << 10]P) }\nvar _ = f[[64]byte]()",
	"oversized frame":         "package p\nfunc f(a [1 << 31]byte) byte { return a[0] }",
	"interface cycle":         "package p\ntype T interface{ m() interface{ T } }",
	"initialisation cycle":    "package p\nvar a, b = b, a",
	"duplicate case":          "package p\nfunc f(x int) { switch x { case 1, 1: } }",
	"division by zero":        "package p\nfunc f(x int) int { return x / 0 }",
	"generics":                "package p\nfunc F[T ~int | ~string](a [4]T) T { return a[0] + a[1] }",
	"internal":                "package p\nimport _ \"internal/abi\"",
	"vendored":                "package p\nimport _ \"vendor/golang.org/x/net/idna\"",
	"command":                 "package p\nimport _ \"cmd/gofmt\"",
	"no such package":         "package p\nimport _ \"net/nothing\"",
	"folder":                  "package p\nimport _ \"container\"",
	"pattern":                 "package p\nimport _ \"std\"",
	"wildcard":                "package p\nimport _ \"net/...\"",
	"relative":                "package p\nimport _ \"./x\"",
	"empty path":              "package p\nimport _ \"\"",
	"option as path":          "package p\nimport _ \"-x\"",
	"other platform":          "package p\nimport _ \"syscall/js\"",
	"unsafe":                  "package p\nimport \"unsafe\"\nconst n = unsafe.Sizeof(0)",
}

func TestBuildAgreesWithGoBuild(t *testing.T) {
	chain, err := shared.toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, code := range buildForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := goBuild(t, chain, code).CombinedOutput()
			r := measure(shared, code)
			if r.Instruments[0].Reason != "" || (err == nil) != (len(r.Errors) == 0) || err == nil && states(r) != allCompleted {
				t.Errorf("go build: %v %s\nours: %+v", err, out, r)
			}
		})
	}
}

func TestAShortLiteralCannotExhaustTheCompiler(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux limits the compiler")
	}
	wantStates(t, measure(shared, "package p\nvar X = [1 << 27]int{1<<27 - 1: 1}"), "failed completed completed", "needed more than 1024 MiB")
}

func goBuild(t testing.TB, chain *toolchain, code string) *exec.Cmd {
	dir, err := chain.privateModule(t.TempDir(), nil)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "a.go"), []byte(code), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return chain.command(t.Context(), dir, chain.offline(), "build", "-buildvcs=false", "-o", os.DevNull, ".")
}
