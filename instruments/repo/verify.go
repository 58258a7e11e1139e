package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/secrets"
)

// Answer says what became of a finding.
type Answer string

// The answers. Fixed is earned: a finding that is merely out of sight is Inconclusive.
const (
	Fixed        Answer = "fixed"
	StillPresent Answer = "still_present"
	Inconclusive Answer = "inconclusive"
	NotFound     Answer = "not_found"
)

// Verification is an Answer with its grounds.
type Verification struct {
	ID     string `json:"id"`
	Status Answer `json:"status"`
	Reason string `json:"reason"`
	// Finding is the flaw as it is now, or else as it was last seen.
	Finding *Finding `json:"finding,omitempty"`
}

// Verify says what became of a finding in a later scan.
func (s *Sighting) Verify(ctx context.Context, now *Result) Verification {
	current := now.past()
	answer := func(status Answer, f Finding, reason string) Verification {
		return Verification{ID: s.ID, Status: status, Reason: reason, Finding: &f}
	}
	present := func(f Finding, how string) Verification {
		reason := fmt.Sprintf("%s at %s:%d", how, f.Path, f.Line)
		if f.ID != s.ID {
			reason += ", with the id " + f.ID
		}
		if f.Quarantine != "" {
			reason += ", as an advisory. " + f.Quarantine
		}
		return answer(StillPresent, f, reason)
	}
	if i := slices.IndexFunc(current.Findings, func(f Finding) bool { return f.ID == s.ID }); i >= 0 {
		return present(current.Findings[i], "it is")
	}
	survivor, doubt := s.amongTwins(current.Findings)
	if survivor != nil {
		return present(*survivor, "it is")
	}
	for _, f := range s.newcomers(current.Findings) {
		switch {
		case f.anchor().code == s.anchor().code && f.Rule == s.Rule:
			return present(f, "the same code is now")
		case f.Path == s.Path:
			return present(f, "a flaw of the same kind is now")
		}
		doubt = cmp.Or(doubt, fmt.Sprintf("it may have moved: the same rule has a new finding at %s:%d, with the id %s", f.Path, f.Line, f.ID))
	}
	if doubt = cmp.Or(s.outOfSight(ctx, now, current), doubt); doubt != "" {
		return answer(Inconclusive, s.Finding, doubt)
	}
	return answer(Fixed, s.Finding, fmt.Sprintf("%s read %s under the same policy, and no longer finds it", s.Instrument, s.Path))
}

// amongTwins finds the finding among its twins, whose ids changed with their number, or says why it cannot tell.
func (s *Sighting) amongTwins(current []Finding) (survivor *Finding, doubt string) {
	own := s.anchor()
	now := slices.DeleteFunc(slices.Clone(current), func(f Finding) bool { return f.anchor().family != own.family })
	var others []anchor
	for _, old := range s.scan.Findings {
		if a := old.anchor(); a.family == own.family && old.ID != s.ID {
			others = append(others, a)
		}
	}
	if len(now) > len(others) {
		best := slices.MaxFunc(now, func(a, b Finding) int { return own.likeness(a.anchor()) - own.likeness(b.anchor()) })
		return &best, ""
	}
	// claims counts the survivors that each other twin is taken to be. One twin cannot be two of them.
	rivals, claims := newTwins(others), map[int]int{}
	for _, f := range now {
		a := f.anchor()
		rival := rivals.likest(a)
		lead := a.likeness(own) - a.likeness(others[rival])
		if lead > 0 {
			return &f, ""
		}
		if claims[rival]++; lead == 0 || claims[rival] > 1 {
			doubt = fmt.Sprintf("%d of %d identical flaws remain in %s, and this may be one of them", len(now), len(others)+1, s.Path)
		}
	}
	return nil, doubt
}

// newcomers lists the findings that were not there before, and that could be this one in another form. Those of
// its own file come first.
func (s *Sighting) newcomers(current []Finding) []Finding {
	known := map[string]int{}
	for _, f := range s.scan.Findings {
		known[f.anchor().family]++
	}
	var near, far []Finding
	for _, f := range current {
		family, sameRule := f.anchor().family, pack.RuleOf(f.Finding) == pack.RuleOf(s.Finding.Finding)
		// A scanner's rule that this one had absorbed is left as an advisory by a sound fix too.
		sameKind := f.Quarantine == "" && (f.CWE != 0 && f.CWE == s.CWE || slices.Contains(s.Also, f.Instrument+"/"+f.Rule))
		switch known[family]--; {
		case known[family] >= 0:
		case f.Path == s.Path && (sameRule || sameKind):
			near = append(near, f)
		case sameRule:
			far = append(far, f)
		}
	}
	return append(near, far...)
}

// outOfSight says why the later scan could have missed the flaw, if it could.
func (s *Sighting) outOfSight(ctx context.Context, now *Result, current past) string {
	for _, omission := range now.LeftOut {
		if strings.HasPrefix(s.Path+"/", omission.Path+"/") {
			return s.Path + " is now left out: " + omission.Reason
		}
	}
	switch file, was := now.file(s.Path), s.scan.Receipt; {
	case file == nil:
		return s.Path + " was renamed or deleted, so no instrument could read it again"
	case !now.readBy(s.Instrument, s.Path):
		return fmt.Sprintf("%s did not complete on %s: %s", s.Instrument, s.Path, now.whyMissed(s.Instrument, *file))
	case current.Blind[s.Path] && !s.scan.Blind[s.Path]:
		return s.Path + " is read less well than before: " + file.Reason
	case was.Policy != now.Receipt.Policy:
		return "the policy has changed since it was found: verify with the same profile and packs"
	case was.Versions[s.Instrument] != now.Receipt.Versions[s.Instrument] || was.Versions["harness"] != now.Receipt.Versions["harness"]:
		return "harness or " + s.Instrument + " has changed its version since it was found"
	case s.IsSecret() && s.Instrument != secrets.Tool && commentedSecrets(metadata(now.root, s.Path)) > s.Commented:
		return "a new comment in " + s.Path + " looks like a credential: delete the value, as a comment still gives it away"
	}
	return s.hidingPlace(ctx, now, current)
}

// whyMissed says why an instrument did not complete on a file.
func (r *Result) whyMissed(instrument string, f File) string {
	if f.Reason != "" {
		return f.Reason
	}
	for _, o := range r.Instruments {
		if o.Name == instrument && o.Reason != "" {
			return o.Reason
		}
	}
	return "the file is empty, or the instrument is off"
}
