package panel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"harness/instruments/external"
	"harness/instruments/golang"
	"harness/instruments/javascript"
	"harness/instruments/pack"
	"harness/instruments/python"
	"harness/instruments/rule"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
	"harness/packs"
)

// Options configures the shipped instruments.
type Options struct {
	// GoModules lists, as "path@version", what Go code may import beside golang.org/x/crypto.
	GoModules []string
	// Python is the interpreter to use in place of python3.
	Python string
	// Profile is a profile's file or folder, and Packs a folder to read in place of the shipped packs.
	Profile, Packs string
	// Scanners are the user's own. Each is required for a clean verdict.
	Scanners []Scanner
}

// Scanner is a command that writes SARIF.
type Scanner struct {
	external.Command
	// Languages lists those that it reads. With none, it reads all.
	Languages []verdict.Language
}

// BuiltIn lists the names that a Scanner cannot take.
var BuiltIn = []string{"go", "vet", "gosec", "python", "pyflakes", "bandit", "esbuild", pack.Tool, secrets.Tool}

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

// Standard seats the shipped instruments, and refuses a profile that is faulty or fails a control.
// With no profile, nothing starts until a language is used.
func Standard(options Options) (*Panel, error) {
	p, err := Unadmitted(options, "")
	if err != nil || options.Profile == "" {
		return p, err
	}
	return p.admitted(context.Background())
}

// admitted leaves a language whose tools are missing for later, so that they can still be installed.
func (p *Panel) admitted(ctx context.Context) (*Panel, error) {
	for _, language := range verdict.Languages() {
		if err := p.admit(ctx, language); err != nil && !errors.Is(err, errUndecided) {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
}

// Unadmitted is Standard before any control has run, for testing and showing packs. heldout, if set, is a folder
// of held-out packs to load too.
func Unadmitted(options Options, heldout string) (*Panel, error) {
	cacheDir, err := CacheDir()
	if err != nil {
		return nil, err
	}
	uncatalogued := []string{secrets.Tool}
	for _, scanner := range options.Scanners {
		uncatalogued = append(uncatalogued, scanner.Name)
	}
	library, err := pack.Open(pack.Options{Shipped: packs.Files, Dir: options.Packs, Profile: options.Profile, Heldout: heldout, Scanners: uncatalogued})
	if err != nil {
		return nil, err
	}
	return newPanel(cacheDir, library, func(language verdict.Language, rules *rule.Set) seats {
		return options.seat(cacheDir, library, language, rules)
	}), nil
}

func (o Options) seat(cacheDir string, library *pack.Library, language verdict.Language, rules *rule.Set) seats {
	var s seats
	switch language {
	case verdict.Go:
		s.toolchain = golang.New(golang.Options{CacheDir: cacheDir, Modules: o.GoModules, Rules: rules})
	case verdict.Python:
		s.toolchain = python.New(python.Options{CacheDir: cacheDir, Python: o.Python})
	default:
		s.toolchain = javascript.New(language)
	}
	unlessOff := func(name string, instrument verdict.Instrument) verdict.Instrument {
		if library.Disabled(name) {
			return off(name)
		}
		return instrument
	}
	if library.Disabled(pack.Tool) {
		s.scanners = append(s.scanners, off(pack.Tool))
	}
	s.scanners = append(s.scanners, unlessOff(secrets.Tool, secrets.New()))
	for _, scanner := range o.Scanners {
		if len(scanner.Languages) == 0 || slices.Contains(scanner.Languages, language) {
			s.commands = append(s.commands, unlessOff(scanner.Name, scanner.Command))
		}
	}
	return s
}
