package repo

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// outputs tells the folders that builds and test runs write from those to which a flaw may have been moved.
type outputs struct {
	*Sighting
	now *Result
	// used says, by a folder's name, whether changed code refers to it.
	used map[string]bool
}

// holds reports whether a path that is left out is such output. Code that was moved there must be called from changed code.
func (o outputs) holds(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool {
		return slices.Contains(shippedPolicy().Outputs, folder) && !o.isUsed(folder)
	})
}

func (o outputs) isUsed(folder string) bool {
	if _, known := o.used[folder]; !known {
		mention := regexp.MustCompile(strings.ReplaceAll(`\b(import|from)\b.*\WNAME\b|['"\x60/]NAME['"\x60/.]|\sNAME/`, "NAME", regexp.QuoteMeta(folder)))
		o.used[folder] = slices.ContainsFunc(o.now.Files, func(f File) bool {
			full := filepath.Join(o.now.root, f.Path)
			return f.Runtime != "" && changed(full, o.scan.First[o.ID]) && (f.Status != Read || mention.MatchString(metadata(full)))
		})
	}
	return o.used[folder]
}

// explains reports whether the flaw's names in an output file are also in the source that it is named after, which was read.
func (o outputs) explains(name string) bool {
	stem := func(name string) string { first, _, _ := strings.Cut(path.Base(name), "."); return first }
	return slices.ContainsFunc(o.now.Files, func(f File) bool {
		return stem(f.Path) == stem(name) && f.Status == Read && o.now.readBy(o.Instrument, f.Path) &&
			hasNames(metadata(filepath.Join(o.now.root, f.Path)), o.Names)
	})
}
