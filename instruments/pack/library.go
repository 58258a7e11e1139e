package pack

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"harness/instruments/verdict"
)

// Options says where rule data comes from.
type Options struct {
	// Shipped holds the packs that are built in. Dir, if set, is a folder that takes their place.
	Shipped fs.FS
	Dir     string
	// Profile is a profile's file, or the folder of its profile.yaml.
	Profile string
	// Heldout is a folder of held-out packs. Only an experiment's grader sets it.
	Heldout string
	// Scanners names the instruments that have no catalogue, so that a profile can speak of them.
	Scanners []string
	// Audit adds the shipped packs that only the scan of a whole tree uses.
	Audit bool
}

// Library resolves each runtime's policy when it is first asked for. It is safe for concurrent use.
type Library struct {
	options  Options
	trees    []tree
	profile  profile
	general  func() ([]*Pack, error)
	policies map[string]func() (*Policy, error)
}

// Open reads a user's profile and packs in full, so that a fault in them shows at once. The shipped packs wait.
func Open(options Options) (*Library, error) {
	l := &Library{options: options, policies: map[string]func() (*Policy, error){}}
	l.trees = []tree{{files: options.Shipped, label: "packs", tiers: []Tier{Commodity, Framework}, loopOnly: !options.Audit}}
	if options.Dir != "" {
		l.trees[0].files, l.trees[0].label = os.DirFS(options.Dir), options.Dir
		if _, err := l.trees[0].read(string(General) + "/" + packFile); err != nil {
			return nil, fmt.Errorf("%w: --packs takes a whole copy of the shipped packs; add your own with --profile", err)
		}
		if err := new(tally).addTree(l.trees[0]); err != nil {
			return nil, err
		}
	}
	if options.Profile != "" {
		if err := l.profile.read(options.Profile); err != nil {
			return nil, err
		}
		l.trees = append(l.trees, l.profile.trees...)
	}
	if options.Heldout != "" {
		heldout := tree{files: os.DirFS(options.Heldout), label: options.Heldout, tiers: []Tier{Org, Project}, heldout: true}
		if err := cmp.Or(heldout.checkLayout(), new(tally).addTree(heldout)); err != nil {
			return nil, err
		}
		l.trees = append(l.trees, heldout)
	}
	l.general = sync.OnceValues(func() ([]*Pack, error) { return l.load(string(General)) })
	for _, language := range runtimes(true) {
		l.policies[string(language.Runtime())] = sync.OnceValues(func() (*Policy, error) { return l.resolve(language) })
	}
	if options.Profile+options.Heldout == "" {
		return l, nil
	}
	return l, l.check()
}

// Policy gives what is in force for a language.
func (l *Library) Policy(language verdict.Language) (*Policy, error) {
	return l.policies[string(language.Runtime())]()
}

// Policies gives the policy of every runtime that loads, and the faults of the others.
func (l *Library) Policies() ([]*Policy, error) { return l.policiesOf(runtimes(l.options.Audit)) }

func (l *Library) policiesOf(languages []verdict.Language) ([]*Policy, error) {
	var policies []*Policy
	var errs []error
	for _, language := range languages {
		if policy, err := l.Policy(language); err == nil {
			policies = append(policies, policy)
		} else if !slices.ContainsFunc(errs, func(other error) bool { return errors.Is(other, err) }) {
			errs = append(errs, err)
		}
	}
	return policies, errors.Join(errs...)
}

func (l *Library) load(folder string) ([]*Pack, error) {
	var all []*Pack
	for _, t := range l.trees {
		packs, err := t.load(folder)
		if err != nil {
			return nil, err
		}
		if !l.options.Audit {
			for _, p := range packs {
				p.dropRoutes()
			}
		}
		all = append(all, packs...)
	}
	return all, nil
}

func (l *Library) resolve(language verdict.Language) (*Policy, error) {
	general, err := l.general()
	if err != nil {
		return nil, err
	}
	packs, err := l.load(string(language.Runtime()))
	if err != nil {
		return nil, err
	}
	catalog, err := l.trees[0].loadCatalog(language)
	if err != nil {
		return nil, err
	}
	policy, err := resolve(language, slices.Concat(general, packs), catalog)
	if err != nil {
		return nil, err
	}
	policy.Set.Hash = l.hash(l.trees, string(General), policy.Runtime)
	l.profile.amend(policy, l.options.Scanners, l.options.Audit)
	return policy, nil
}

// check tests the names that need only be known to one runtime.
func (l *Library) check() error {
	policies, err := l.policiesOf(runtimes(true))
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, policy := range policies {
		maps.Copy(used, policy.usedWords)
	}
	general, _ := l.general() // Every policy has loaded it.
	for _, pack := range general {
		err = errors.Join(err, checkWords(pack, general[0], used))
	}
	return errors.Join(err, l.profile.check(policies, general[0], l.options.Scanners))
}

// Disabled reports whether the profile switches a scanner off.
func (l *Library) Disabled(tool string) bool { return slices.Contains(l.profile.Disable, tool) }

// Deployment is the context that the profile declares, if any.
func (l *Library) Deployment() string { return l.profile.Deployment }

// Audit reports whether the packs and formats of a tree's scan are in force.
func (l *Library) Audit() bool { return l.options.Audit }

// Hash covers all the rule data in force, wherever it is kept.
func (l *Library) Hash() string {
	folders := []string{string(General)}
	for _, language := range runtimes(l.options.Audit) {
		folders = append(folders, string(language.Runtime()))
	}
	return l.hash(l.trees, folders...)
}

func (l *Library) hash(trees []tree, folders ...string) string {
	sum := sha256.New()
	for _, t := range trees {
		for _, folder := range folders {
			t.digest(sum, folder)
		}
	}
	sum.Write(l.profile.content)
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// Custom reports whether anything that a language's controls depend on is not built in, and so must be admitted.
func (l *Library) Custom(language verdict.Language) bool {
	folders := []string{string(General), string(language.Runtime())}
	for _, t := range l.trees[1:] {
		for _, folder := range folders {
			if files, err := t.list(folder); err != nil || len(files) > 0 {
				return true
			}
		}
	}
	if slices.ContainsFunc(l.profile.controls, func(c Control) bool { return c.Language.Runtime() == language.Runtime() }) {
		return true
	}
	builtIn := tree{files: l.options.Shipped, tiers: l.trees[0].tiers, loopOnly: l.trees[0].loopOnly}
	return l.options.Dir != "" && l.hash(l.trees[:1], folders...) != l.hash([]tree{builtIn}, folders...)
}
