package repo

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"harness/instruments/inline"
	"harness/instruments/lanes"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

const (
	// clockTick bounds how far the clock that stamps files lags behind the true one.
	clockTick = 20 * time.Millisecond
	// A text of more than maxSoughtBytes is not searched, and so may hold anything.
	maxSoughtBytes = 32 << 20
	maxNames       = 24
)

// hidingPlace names a place to which the flaw may have moved, and where its instrument would not see it.
func (s *Sighting) hidingPlace(ctx context.Context, now *Result, current past) string {
	if s.Instrument == DependencyScanner { // Only the list of dependencies can hold its flaws.
		for _, f := range now.Files {
			if path.Ext(f.Path) == path.Ext(s.Path) && f.Path != s.Path && !now.readBy(s.Instrument, f.Path) && s.mentionsPackage(now.root, f.Path) {
				return "it may have moved to " + f.Path + ", which " + s.Instrument + " did not read"
			}
		}
		return ""
	}
	runtime := now.file(s.Path).Runtime
	for _, f := range now.Files {
		if isPage(f.Path) && s.inMarkup(now.root, f.Path) {
			return "it may have moved to a part of " + f.Path + " that is not read as code, such as srcdoc or a framework's attribute"
		}
		seen := now.readBy(s.Instrument, f.Path) && (f.Runtime == runtime || s.Instrument == secrets.Tool) && (!s.OfRoutes || !f.Test)
		if f.Path == s.Path || seen && (!current.Blind[f.Path] || f.Status != Read) {
			continue
		}
		fresh := current.Blind[f.Path] && !s.scan.Blind[f.Path]
		// No instrument runs on a page that has no script.
		partly := f.Status == Read && (!fresh && now.readBy(s.Instrument, f.Path) || isPage(f.Path))
		if why := s.suspect(now.root, f.Path, place{runtime: runtime, fresh: fresh, partly: partly}); why != "" {
			return "it may have moved to " + f.Path + ", which " + why + " and is not wholly read: " + cmp.Or(f.Reason, "the rule does not run on such a file")
		}
	}
	var doubt string
	built := outputs{s, now, map[string]bool{}}
	for _, omission := range now.LeftOut {
		at := place{runtime: runtime, fresh: !s.scan.Blind[omission.Path], leftOut: true}
		if built.holds(omission.Path) {
			at.output, at.partly = &built, true
		}
		// WalkDir follows no link.
		_ = filepath.WalkDir(filepath.Join(now.root, omission.Path), func(full string, entry fs.DirEntry, err error) error {
			name, _ := filepath.Rel(now.root, full)
			var why string
			switch {
			case ctx.Err() != nil:
				why = "was not searched"
			case err != nil && (at.fresh || changed(full, s.scan.Started)):
				why = "cannot be listed"
			case err == nil && !entry.IsDir():
				why = s.suspect(now.root, name, at)
			}
			if why == "" {
				return nil
			}
			doubt = "it may have moved to " + name + ", which " + why + " and is left out: " + omission.Reason
			return fs.SkipAll
		})
		if doubt != "" {
			break
		}
	}
	return doubt
}

// inMarkup reports whether a page has changed, and has the flaw's names outside the scripts that were read.
func (s *Sighting) inMarkup(root, name string) bool {
	full := filepath.Join(root, name)
	if s.Instrument == secrets.Tool || !changed(full, s.scan.First[s.ID]) { // gitleaks reads all of a page.
		return false
	}
	raw, _ := readRegular(os.OpenFile, full, verdict.MaxSourceBytes)
	_, text, _ := decode(name, raw) // A page that cannot be read is unread, and is searched as such.
	return !strings.Contains(text, s.ID) && slices.ContainsFunc(inline.Unread(text), func(part string) bool { return hasNames(part, s.Names) })
}

// mentionsPackage reports whether a file has changed, and names the package of a dependency's finding.
func (s *Sighting) mentionsPackage(root, name string) bool {
	full := filepath.Join(root, name)
	_, dependency, _ := strings.Cut(s.Rule, ":")
	return strings.HasSuffix(name, ".txt") && changed(full, s.scan.First[s.ID]) && strings.Contains(strings.ToLower(metadata(full)), strings.ToLower(dependency))
}

// place is what is known of a file that is out of an instrument's sight.
type place struct {
	// runtime is that of the flaw.
	runtime string
	// fresh is set if it was in sight, or absent, when the flaw was last seen, and partly if the instrument read it with limits.
	fresh, partly, leftOut bool
	// output is set if a build or a test run wrote it.
	output *outputs
}

// suspect says why a file may hold the flaw. Code of the flaw's own kind may if it has changed at all, since the flaw
// may be reworded. Other text may if it has the flaw's names.
func (s *Sighting) suspect(root, name string, at place) string {
	full := filepath.Join(root, name)
	// A copy may have been made while scans still saw the original.
	if !at.fresh && !changed(full, s.scan.First[s.ID]) {
		return ""
	}
	lately := at.fresh || changed(full, s.scan.Started)
	info, err := os.Lstat(full)
	if err == nil && !info.Mode().IsRegular() {
		if lately && info.Mode()&fs.ModeSymlink != 0 {
			return "is a new link"
		}
		return ""
	}
	head, err := readRegular(os.OpenFile, full, lanes.HeadBytes-1)
	if err != nil {
		return "cannot be opened"
	}
	language, _ := languageOf(name, head)
	kin := at.runtime != "" && string(language.Runtime()) == at.runtime || path.Ext(name) != "" && path.Ext(name) == path.Ext(s.Path)
	// A secret belongs in an ignored file of settings.
	if s.IsSecret() && at.leftOut && (!kin || language == verdict.Credentials) || !kin && (at.output != nil || bytes.IndexByte(head, 0) >= 0) {
		return ""
	}
	text, err := readRegular(os.OpenFile, full, maxSoughtBytes)
	switch {
	case err != nil || len(text) > maxSoughtBytes:
		return "cannot be searched"
	case len(bytes.TrimSpace(text)) == 0:
		return ""
	case kin && lately && !at.partly:
		return "has changed since the flaw was seen"
	case !kin && bytes.Contains(text, []byte(s.ID)): // It is a report of the finding.
		return ""
	case hasNames(string(text), s.Names) && (at.output == nil || !at.output.explains(name)):
		return "has words like the flaw's"
	}
	return ""
}

// changed goes by the time of a file's last change of status, which unlike its modification time cannot be set back.
func changed(name string, since time.Time) bool {
	var status unix.Stat_t
	if unix.Lstat(name, &status) != nil {
		return true
	}
	at := time.Unix(status.Ctim.Unix())
	if at.Nanosecond() == 0 { // Some file systems count in steps of two seconds.
		at = at.Add(2 * time.Second)
	}
	return !at.Before(since)
}

func partsNames(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func hashName(name string) uint32 { return crc32.ChecksumIEEE([]byte(strings.ToLower(name))) }

// namesIn hashes the first names of a statement. Numbers are values, and may be secret.
func namesIn(tokens []string) (names []uint32) {
	for name := range strings.FieldsFuncSeq(strings.Join(tokens, " "), partsNames) {
		if sum := hashName(name); len(names) < maxNames && !unicode.IsDigit(rune(name[0])) && !slices.Contains(names, sum) {
			names = append(names, sum)
		}
	}
	return names
}

// hasNames reports whether half of the names, and at least two, stand close together. Any text may hold a flaw with none.
func hasNames(text string, names []uint32) bool {
	needed, reach := min(len(names), max(2, (len(names)+1)/2)), 16+4*len(names)
	last, position := make([]int, len(names)), reach
	for word := range strings.FieldsFuncSeq(text, partsNames) {
		position++
		if i := slices.Index(names, hashName(word)); i >= 0 {
			last[i] = position
			near := 0
			for _, at := range last {
				if position-at <= reach {
					near++
				}
			}
			if near >= needed {
				return true
			}
		}
	}
	return needed == 0
}
