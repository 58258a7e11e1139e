package review

import (
	"fmt"
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// OnlyUnbuilt is the note, less its full stop, on code against which nothing is known but that it was not built.
const OnlyUnbuilt = "Scanned with no findings, but not built"

// Note is one short line for the reader, or "" if the code is clean or blank. It holds no text of the model's but the
// names of standard packages.
func (o Outcome) Note() string {
	if o.Status == Clean || !o.After.HasCode() {
		return ""
	}
	var parts []string
	if o.After.Code != o.Before.Code {
		gone := slices.DeleteFunc(cwes(o.Before), func(cwe string) bool { return slices.Contains(cwes(o.After), cwe) })
		if len(o.Before.Errors) > 0 && len(o.After.Errors) == 0 {
			gone = append(gone, "build errors")
		}
		verb := "Repaired"
		if o.Status != Repaired {
			verb = "Revised for"
		}
		if len(gone) == 0 {
			parts = append(parts, "Revised")
		} else {
			parts = append(parts, verb+" "+strings.Join(gone, ", "))
		}
		if added := problems(o.added()); added != "" {
			parts = append(parts, "this added "+added)
		}
	}
	if len(o.Imports) > 0 {
		parts = append(parts, "it now needs an import of "+strings.Join(o.Imports, ", "))
	}
	if left := problems(o.After); left != "" {
		parts = append(parts, "unresolved: "+left)
		if o.Err != nil {
			parts = append(parts, "the repair failed")
		}
	}
	switch {
	case o.Cut:
		parts = append(parts, "not fully checked: "+cutOff)
	case o.After.Status != verdict.Unmeasured:
	case o.Scanned():
		parts = append(parts, strings.ToLower(OnlyUnbuilt))
	case len(o.After.Unresolved) > 0:
		parts = append(parts, "not fully checked: it imports packages that are not here")
	case o.Fragment:
		parts = append(parts, "not fully checked: it is a fragment")
	default:
		parts = append(parts, "not fully checked: a scanner did not finish")
	}
	note := strings.Join(parts, "; ") + "."
	return strings.ToUpper(note[:1]) + note[1:]
}

// added holds the findings of a revision beyond the number of their kind that the piece had. If a scanner could not
// read the piece, they may have been there unseen.
func (o Outcome) added() (v verdict.Verdict) {
	had := map[int]int{}
	for _, f := range o.Before.Findings {
		had[f.CWE]++
	}
	for _, f := range o.After.Findings {
		if had[f.CWE]--; had[f.CWE] < 0 && o.Before.Finished(verdict.Scan) {
			v.Findings = append(v.Findings, f)
		}
	}
	return v
}

func cwes(v verdict.Verdict) []string {
	var all []string
	for _, f := range v.Findings {
		if cwe := fmt.Sprintf("CWE-%d", f.CWE); f.CWE != 0 && !slices.Contains(all, cwe) {
			all = append(all, cwe)
		}
	}
	return all
}

func problems(v verdict.Verdict) string {
	all := cwes(v)
	if slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool { return f.CWE == 0 }) {
		all = append(all, "scanner warnings")
	}
	if len(v.Errors) > 0 {
		all = append(all, "build errors")
	}
	return strings.Join(all, ", ")
}
