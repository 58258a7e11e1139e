package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"harness/instruments/textfile"
)

// A profile that is larger shares its folder with other things, which a plugin would publish.
const (
	maxProfileFiles = 1000
	maxProfileBytes = 16 << 20
)

// CopyProfile copies what a plugin would hold of a profile's folder.
func CopyProfile(to, from string) error {
	files, err := readProfile(from)
	for name, text := range files {
		name = filepath.Join(to, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return err
}

func readProfile(folder string) (map[string]string, error) {
	names, err := listFiles(folder)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, name := range names {
		data, err := textfile.ReadBytes(filepath.Join(folder, name), maxProfileBytes)
		if err != nil {
			return nil, err
		}
		files[name] = string(data)
	}
	return files, nil
}

// listFiles leaves out hidden files and refuses links, either of which could publish something private.
func listFiles(folder string) (names []string, err error) {
	var size int64
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a plain file, which a plugin's profile cannot hold: put a copy there", filepath.Join(folder, name))
		default:
			info, err := entry.Info()
			if err != nil {
				return err
			}
			if names, size = append(names, name), size+info.Size(); len(names) > maxProfileFiles || size > maxProfileBytes {
				return fmt.Errorf("%s is over the limit of %d files or %d MiB for a plugin's profile: move out all that is not the profile's",
					folder, maxProfileFiles, maxProfileBytes>>20)
			}
		}
		return nil
	})
	return names, err
}
