package panel

import (
	"fmt"
	"os"
	"path/filepath"

	"harness/instruments/golang"
	"harness/instruments/javascript"
	"harness/instruments/python"
	"harness/instruments/verdict"
)

// Options configures the shipped toolchains.
type Options struct {
	// GoModules lists, as "path@version", what Go code may import beside golang.org/x/crypto.
	GoModules []string
	// Python is the interpreter to use in place of python3.
	Python string
}

// CacheDir is where tools and passed self-tests are kept.
func CacheDir() (string, error) {
	if dir := os.Getenv("HARNESS_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: set HARNESS_CACHE_DIR", err)
	}
	return filepath.Join(dir, "harness"), nil
}

// Standard seats the shipped toolchains. Nothing starts until a language is used.
func Standard(options Options) (*Panel, error) {
	cacheDir, err := CacheDir()
	if err != nil {
		return nil, err
	}
	return New(cacheDir, map[verdict.Language]Toolchain{
		verdict.Go:         golang.New(golang.Options{CacheDir: cacheDir, Modules: options.GoModules}),
		verdict.Python:     python.New(python.Options{CacheDir: cacheDir, Python: options.Python}),
		verdict.JavaScript: javascript.New(verdict.JavaScript),
		verdict.TypeScript: javascript.New(verdict.TypeScript),
	}), nil
}
