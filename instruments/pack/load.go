package pack

import (
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/spell"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
)

const (
	packFile     = "pack.yaml"
	controlsFile = "controls.txtar"
	stubsFile    = "stubs.txtar"
)

// Pack is one folder of rule data that has met its static obligations.
type Pack struct {
	File
	// Path is the folder, as messages name it.
	Path     string
	Tier     Tier
	Controls []Control

	stubs map[string]string
	place *place
	// lacksRoutes is set when it has facts or rules of routes, and those are left out.
	lacksRoutes bool
}

func (p *Pack) defines(id string) bool {
	return slices.ContainsFunc(p.Rules, func(d Definition) bool { return d.ID == id })
}

// tree is a folder of packs.
type tree struct {
	files fs.FS
	// label stands for the folder in messages.
	label string
	// tiers lists those that its packs may have.
	tiers   []Tier
	heldout bool
	// loopOnly hides the packs that are for audits.
	loopOnly bool
}

// forAudit reports whether a shipped folder is one that the loop does without. Of the authorization and practice
// axes, the loop has only Python's unnamed practice pack.
func forAudit(file string) bool {
	parts := strings.Split(file, "/")
	return len(parts) > 3 && parts[1] != axes[0] && slices.Contains(axes, parts[1]) && path.Dir(file) != "python/practice/commodity"
}

func (t tree) name(file string) string { return filepath.Join(t.label, filepath.FromSlash(file)) }

func (t tree) read(file string) (string, error) {
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(t.files, file); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file: put one there", t.name(file))
	}
	opened, err := t.files.Open(file)
	if failure := new(fs.PathError); errors.As(err, &failure) {
		return "", fmt.Errorf("%s: %w", t.name(file), failure.Err)
	} else if err != nil {
		return "", err
	}
	defer opened.Close()
	return textfile.ReadFrom(t.name(file), opened)
}

// list names the data files under a folder, which need not exist. A link to a folder is refused, as what
// it holds would be passed over in silence.
func (t tree) list(folder string) ([]string, error) {
	var files []string
	err := fs.WalkDir(t.files, folder, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case file == folder && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("%s: %w", t.label, err)
		case file != folder && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case t.loopOnly && forAudit(file):
		case slices.Contains([]string{".yaml", ".yml", ".txtar"}, strings.ToLower(path.Ext(file))), meant(entry.Name()) == packFile:
			files = append(files, file)
		case entry.Type()&fs.ModeSymlink != 0:
			if info, err := fs.Stat(t.files, file); err != nil || info.IsDir() {
				return fmt.Errorf("%s is a link, which is not followed: put the folder itself there", t.name(file))
			}
		}
		return nil
	})
	return files, err
}

// meant is a name without what an editor or a slip may add, which would hide a whole pack.
func meant(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".txt")
}

// digest adds a folder's content to a hash. A file that cannot be read is refused when it is loaded.
func (t tree) digest(sum hash.Hash, folder string) {
	files, err := t.list(folder)
	fmt.Fprintln(sum, t.tiers, err)
	for _, file := range files {
		data, _ := t.read(file)
		fmt.Fprintf(sum, "%q %d\n%s", file, len(data), data)
	}
}

// checkLayout refuses a user's folder in which a file would be passed over.
func (t tree) checkLayout() error {
	files, err := t.list(".")
	if err != nil {
		return err
	}
	valid, found := topFolders(), false
	for _, file := range files {
		top, rest, nested := strings.Cut(file, "/")
		switch {
		case strings.EqualFold(path.Base(file), packFile) && !slices.Contains(valid, top):
			return fmt.Errorf("%s: a pack lives at RUNTIME/AXIS/TIER/%s, and %q is no runtime: %s", t.name(file), packFile, top, spell.Hint(top, valid))
		case nested && path.Base(file) != packFile && slices.Contains([]string{packFile, "pack.yml"}, meant(path.Base(file))):
			return t.stray(file)
		case nested && strings.HasPrefix(rest, "scanners/"):
			return fmt.Errorf("%s redefines a scanner's rules: reweight or suppress them in the profile", t.name(file))
		}
		found = found || path.Base(file) == packFile
	}
	if !found {
		return fmt.Errorf("%s holds no pack: put one at RUNTIME/AXIS/TIER/%s", t.label, packFile)
	}
	return nil
}

func topFolders() []string {
	folders := []string{string(General), Guard}
	for _, language := range runtimes(true) {
		folders = append(folders, string(language))
	}
	return folders
}

func (t tree) stray(file string) error {
	return fmt.Errorf("%s is no part of a pack: %s", t.name(file), spell.Hint(path.Base(file), []string{packFile, controlsFile, stubsFile}))
}

// runtimes gives one language for each runtime, with or without the formats.
func runtimes(formats bool) []verdict.Language {
	all := slices.DeleteFunc(verdict.Languages(), func(l verdict.Language) bool { return l.Runtime() != l })
	if formats {
		return append(all, verdict.Formats()...)
	}
	return all
}

// load reads the packs under a runtime's folder, or under "general".
func (t tree) load(runtime string) ([]*Pack, error) {
	files, err := t.list(runtime)
	if err != nil {
		return nil, err
	}
	var packs []*Pack
	var errs faults
	for _, file := range files {
		switch folder, base := path.Dir(file), path.Base(file); {
		case errs.full || folder == runtime+"/scanners":
		case base == packFile:
			if loaded, err := t.loadPack(runtime, folder); err != nil {
				errs.add(err)
			} else {
				packs = append(packs, loaded)
			}
		case base != controlsFile && base != stubsFile:
			errs.add(t.stray(file))
		case !slices.Contains(files, folder+"/"+packFile):
			errs.add(fmt.Errorf("%s has no %s beside it", t.name(file), packFile))
		}
	}
	if err := errs.err(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(packs, func(a, b *Pack) int { return slices.Index(tiers, a.Tier) - slices.Index(tiers, b.Tier) })
	return packs, nil
}

func (t tree) tierOf(folder string) (Tier, error) {
	parts := strings.Split(folder, "/")
	switch {
	case folder == string(General):
		return General, nil
	case parts[0] == string(General) || len(parts) < 3 || len(parts) > 4:
		return "", fmt.Errorf("%s: a pack lives at RUNTIME/AXIS/TIER, in a named folder below that, or at general", t.name(folder))
	case !slices.Contains(axes, parts[1]):
		return "", fmt.Errorf("%s: unknown axis %q: %s", t.name(folder), parts[1], spell.Hint(parts[1], axes))
	case !slices.Contains(t.tiers, Tier(parts[2])):
		return "", fmt.Errorf("%s: a pack here cannot have the tier %q: use one of %v", t.name(folder), parts[2], t.tiers)
	}
	return Tier(parts[2]), nil
}

func (t tree) loadPack(runtime, folder string) (*Pack, error) {
	tier, err := t.tierOf(folder)
	if err != nil {
		return nil, err
	}
	text, err := t.read(folder + "/" + packFile)
	if err != nil {
		return nil, err
	}
	p := &Pack{Path: t.name(folder), Tier: tier, place: newPlace(t.name(folder+"/"+packFile), text), stubs: map[string]string{}}
	if err := yamlfile.Decode(p.place.file, text, &p.File); err != nil {
		return nil, err
	}
	if err := p.check(t); err != nil || tier == General {
		return p, err
	}
	if text, err = t.read(folder + "/" + stubsFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range unpack(text).Files {
		p.stubs[file.Name] = string(file.Data)
	}
	if text, err = t.read(folder + "/" + controlsFile); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: every pack needs its controls", err)
	} else if err != nil {
		return nil, err
	}
	return p, p.readControls(runtime, t.name(folder+"/"+controlsFile), text)
}
