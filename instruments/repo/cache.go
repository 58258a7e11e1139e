package repo

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"

	"harness/instruments/verdict"
)

// cache keeps the latest reading of each set of files, so that it does not grow with edits.
type cache struct{ dir, salt string }

func newCache(dir, root, salt string) cache {
	if dir == "" {
		return cache{}
	}
	dir = filepath.Join(treeDir(dir, root), "readings")
	if os.MkdirAll(dir, 0o700) != nil {
		return cache{}
	}
	return cache{dir, salt}
}

// treeDir is where all that is known of one tree is kept.
func treeDir(cacheDir, root string) string { return filepath.Join(cacheDir, "scans", short(16, root)) }

// through gives the stored reading of a source, or else makes one, and stores it if it is settled.
func (c cache) through(source verdict.Source, surroundings string, read func() reading) reading {
	if c.dir == "" {
		return read()
	}
	names, key := []string{string(source.Language)}, []string{c.salt, surroundings}
	for _, file := range source.Files {
		names, key = append(names, file.Path), append(key, file.Path, file.Text)
	}
	file, seal := filepath.Join(c.dir, short(16, names...)), short(sha256.Size, key...)
	var r reading
	if data, err := os.ReadFile(file); err == nil && unseal(data, seal, &r) {
		return r
	}
	if r = read(); r.settled {
		if data, err := sealed(seal, r); err == nil {
			_ = os.WriteFile(file, data, 0o600) // A torn or missing entry is only read again.
		}
	}
	return r
}

// sealed encodes a value behind a checksum of it and its key. gob, unlike JSON, keeps names that are not UTF-8.
func sealed(key string, value any) ([]byte, error) {
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(value)
	return append([]byte(short(sha256.Size, key, body.String())), body.Bytes()...), err
}

func unseal(data []byte, key string, value any) bool {
	const n = 2 * sha256.Size
	return len(data) > n && string(data[:n]) == short(sha256.Size, key, string(data[n:])) &&
		gob.NewDecoder(bytes.NewReader(data[n:])).Decode(value) == nil
}

// short is the first size bytes of the hash of some texts, in hexadecimal.
func short(size int, texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(sum, "%d\n%s", len(text), text)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:size])
}
