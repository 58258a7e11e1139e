package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp/syntax"
	"slices"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

const (
	// maxFiles and maxBytes bound a profile with all that it names, or a folder of packs.
	maxFiles = 1000
	maxBytes = 4 << 20
	// maxEntries bounds a profile's layers, and its changes, each of which is compared with every rule.
	maxEntries = 1000
	// maxRules and maxControls bound one runtime, whose admission runs every rule on every control.
	maxRules    = 1000
	maxControls = 10_000
	// maxParts bounds what one runtime's patterns grow to, since facts that use each other can double without end.
	maxParts = 200_000
	// maxFaults is how many faults are listed. Each may search all the valid names for the nearest.
	maxFaults = 10
)

// faults gathers errors. A loop that can add one for each item stops once it is full.
type faults struct {
	errs []error
	full bool
}

func (f *faults) add(errs ...error) {
	for _, err := range errs {
		if err == nil || f.full {
			continue
		}
		if len(f.errs) == maxFaults {
			f.stop(errors.New("there are more faults: mend these first"))
		} else {
			f.errs = append(f.errs, err)
		}
	}
}

// stop adds the last fault. Any later one might only follow from the work that is left undone.
func (f *faults) stop(err error) {
	if !f.full {
		f.errs, f.full = append(f.errs, err), true
	}
}

func (f *faults) err() error { return errors.Join(f.errs...) }

// tally counts a user's files before they are parsed.
type tally struct{ files, bytes int64 }

func (t *tally) add(name string, size int64) error {
	// A file that is too large by itself is refused when it is read.
	t.files, t.bytes = t.files+1, t.bytes+min(size, verdict.MaxSourceBytes)
	if t.files > maxFiles || t.bytes > maxBytes {
		return fmt.Errorf("%s takes the rule data over the limit of %d files or %d MiB: load less at a time", name, maxFiles, maxBytes>>20)
	}
	return nil
}

func (t *tally) addTree(packs tree) error {
	for _, folder := range topFolders() {
		files, _ := packs.list(folder) // Loading reports what cannot be listed or read.
		for _, file := range files {
			if info, err := fs.Stat(packs.files, file); err == nil {
				if err := t.add(packs.name(file), info.Size()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// weigh counts the parts of patterns: themselves, their conditions and their names.
func weigh(patterns ...rule.Pattern) (n int) {
	for _, p := range patterns {
		n += 1 + weighTexts(p.Call, p.Value, p.Assign, p.Literal, p.Arg, []string{p.As}) + weighConditions(p.When...)
		for _, f := range []*rule.Function{p.Parameter, p.Return} {
			if f != nil {
				n += weighTexts(f.Decorator, f.PassedTo, f.Base, f.Type, []string{f.Function, f.Name, f.Route})
			}
		}
	}
	return n
}

func weighConditions(conditions ...rule.Condition) (n int) {
	for _, c := range conditions {
		n += 1 + weighTexts(c.Arg, c.Type, c.From, []string{c.Is, c.Text, c.Before, c.Named})
		if n += weigh(c.Nearby...) + weigh(c.Anywhere...) + weighConditions(c.Any...); c.Not != nil {
			n += weighConditions(*c.Not)
		}
	}
	return n
}

// partBytes is how much text weighs as much as one part.
const partBytes = 64

func weighTexts(lists ...[]string) (n int) {
	for _, text := range slices.Concat(lists...) {
		n += (len(text) + partBytes - 1) / partBytes
	}
	return n
}

// weighRegexp counts the steps of an expression once it is compiled, when x{1000} has a thousand.
func weighRegexp(re *syntax.Regexp) int {
	n := len(re.Rune)
	if re.Op == syntax.OpCharClass {
		n /= partBytes
	}
	for _, sub := range re.Sub {
		n += weighRegexp(sub)
	}
	return (1 + n) * max(1, re.Min, re.Max)
}
