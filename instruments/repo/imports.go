package repo

import (
	"crypto/sha256"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
)

// imports hashes what the go command reads from disk to give a package its types. Modules in its cache never
// change, so go.mod and go.sum stand for them.
type imports struct{ modules, folders sync.Map }

// goModule is the module around a folder.
type goModule struct {
	hash string
	// irregular is set when go.mod is a pipe or a device, on which its readers would wait for ever.
	irregular bool
	// homes gives the folder of each import path prefix that is on disk.
	homes map[string]string
}

// goFolder is an imported package.
type goFolder struct {
	hash    string
	imports []string
	// irregular is set when a source file is a pipe or a device.
	irregular bool
}

func once[T any](known *sync.Map, key string, find func() T) T {
	stored, _ := known.LoadOrStore(key, sync.OnceValue(find))
	get, _ := stored.(func() T)
	return get()
}

func (im *imports) module(dir string) goModule {
	return once(&im.modules, dir, func() goModule {
		if info, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return goModule{irregular: true}
		}
		text := metadata(dir, "go.mod")
		if text == "" && dir != filepath.Dir(dir) {
			return im.module(filepath.Dir(dir))
		} else if text == "" {
			return goModule{}
		}
		m := goModule{homes: map[string]string{modfile.ModulePath([]byte(text)) + "/": dir, "": filepath.Join(dir, "vendor")}}
		texts := []string{dir, text, metadata(dir, "go.sum"), metadata(dir, "vendor", "modules.txt")}
		if parsed, err := modfile.Parse("go.mod", []byte(text), nil); err == nil {
			for _, replace := range parsed.Replace {
				if replace.New.Version == "" {
					m.homes[replace.Old.Path+"/"] = from(dir, replace.New.Path)
					texts = append(texts, metadata(from(dir, replace.New.Path), "go.mod"))
				}
			}
		}
		m.hash = short(sha256.Size, texts...)
		return m
	})
}

func (im *imports) folder(dir string) goFolder {
	return once(&im.folders, dir, func() goFolder {
		var folder goFolder
		children, _ := os.ReadDir(dir) // Most import paths name nothing here.
		for _, child := range children {
			if !child.Type().IsRegular() && slices.Contains([]string{".go", ".s", ".c", ".h"}, filepath.Ext(child.Name())) {
				info, err := os.Stat(filepath.Join(dir, child.Name()))
				folder.irregular = folder.irregular || err == nil && !info.Mode().IsRegular() && !info.IsDir()
			}
			if name := child.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				text := metadata(dir, name)
				folder.hash = short(sha256.Size, folder.hash, name, text)
				folder.imports = append(folder.imports, parseGo(entry{}, text).imports...)
			}
		}
		slices.Sort(folder.imports)
		folder.imports = slices.Compact(folder.imports)
		return folder
	})
}

// hash covers the module around dir, and every package on disk that paths lead to. It is not ok if the go command
// would wait for ever on one of them.
func (im *imports) hash(dir string, paths []string) (sum string, ok bool) {
	m := im.module(dir)
	seen, hashes := map[string]bool{}, map[string]bool{m.hash: true}
	for queue := slices.Clone(paths); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] || !filepath.IsLocal(name) {
			continue
		}
		seen[name] = true
		for prefix, home := range m.homes {
			if rest, ok := strings.CutPrefix(name+"/", prefix); ok {
				folder := im.folder(filepath.Join(home, rest))
				if folder.irregular {
					return "", false
				}
				hashes[name+" "+folder.hash], queue = true, append(queue, folder.imports...)
			}
		}
	}
	return short(sha256.Size, slices.Sorted(maps.Keys(hashes))...), true
}
