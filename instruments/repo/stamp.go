package repo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"harness/instruments/pack"
	"harness/instruments/panel"
)

// Stamper gives a function whose answer changes whenever a file that a scan would read is changed, added or removed.
// It passes over those whose full path the caller owns, such as its log.
func (t *Tree) Stamper(owns func(path string) bool) func(context.Context) (string, error) {
	// No profile can change what the names in a tree mean, so they are loaded once.
	names := sync.OnceValues(func() (*pack.Library, error) {
		tools, err := panel.Unadmitted(panel.Options{Packs: t.tools.Packs, Audit: true}, "")
		if err != nil {
			return nil, err
		}
		defer tools.Close()
		return tools.Library(), nil
	})
	return func(ctx context.Context) (string, error) {
		library, err := names()
		if err != nil {
			return "", err
		}
		root, err := os.OpenRoot(t.root)
		if err != nil {
			return "", err
		}
		defer root.Close()
		in, err := takeInventory(ctx, root, library)
		if err != nil {
			return "", err
		}
		sum := sha256.New()
		fmt.Fprintf(sum, "%q", in.leftOut)
		for _, e := range in.entries {
			if owns(filepath.Join(t.root, e.Path)) {
				continue
			}
			fmt.Fprintf(sum, "%q", e.Path)
			if info, err := root.Stat(e.Path); err == nil {
				fmt.Fprintln(sum, info.Size(), info.Mode(), info.ModTime().UnixNano())
			}
		}
		return string(sum.Sum(nil)), nil
	}
}
