package pack

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

var (
	ruleID     = lazy.Regexp(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	severities = []string{string(verdict.Critical), string(verdict.High), string(verdict.Medium), string(verdict.Low)}
)

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func require(at *place, key, text, purpose string) error {
	if blank(text) {
		return at.at(key).errorf("%q is missing: %s", key, purpose)
	}
	return nil
}

func checkSeverity(at *place, severity verdict.Severity) error {
	if severity.Rank() == 0 {
		return at.at("severity").unknown("severity", string(severity), severities)
	}
	return nil
}

// check enforces the obligations that need nothing but the file.
func (p *Pack) check(t tree) error {
	shipped := slices.Contains(t.tiers, Commodity)
	var errs faults
	errs.add(require(p.place, "summary", p.Summary, "say in one line what the pack is for"),
		require(p.place, "limits", p.Limits, "say what the pack cannot see"))
	refuse := func(broken bool, key, why string) {
		if broken {
			errs.add(p.place.at(key).errorf("%s", why))
		}
	}
	refuse(p.Heldout && !t.heldout, "heldout", "a held-out pack loads only as an experiment's grader: pass its folder to --heldout")
	refuse(!p.Heldout && t.heldout, "heldout", "a grader's pack needs \"heldout: true\", which keeps it out of the loop")
	refuse(p.Heldout && len(p.Rules) == 0, "rules", "a held-out pack grades by its own rules, and has none")
	refuse(p.Tier == General && len(p.Facts) > 0, "facts", "facts belong in a language's pack")
	if !shipped || p.Tier != General {
		const why = "only the shipped general pack sets this"
		refuse(p.Severities != nil, "severities", why)
		refuse(p.Inventory != nil, "inventory", why)
		refuse(p.Secrets != nil, "secrets", why)
		refuse(p.Weaknesses != nil, "weaknesses", why)
		refuse(p.Deployments != nil, "deployments", why+": define a deployment in the profile")
	}
	for i, d := range p.Rules {
		if errs.full {
			break
		}
		at := p.place.at("rules", i)
		errs.add(d.checkIdentity(at), d.checkBinding(at, p.Tier))
		if !shipped && len(d.Supersedes) > 0 {
			errs.add(at.at("supersedes").errorf("only a shipped rule supersedes another: suppress it in the profile, with a justification"))
		}
	}
	return errs.err()
}

func (d Definition) checkIdentity(at *place) error {
	switch {
	case (d.Bind == "") == (d.ID == ""):
		return at.errorf("a rule needs either \"bind\" or \"id\"")
	case d.Bind != "" && (d.CWE != 0 || d.Severity != ""):
		return at.errorf("%s has one cwe and severity in every language: reweight it in a profile instead", d.Bind)
	case d.Bind != "":
		return nil
	case !ruleID().MatchString(d.ID):
		return at.at("id").errorf("write the id %q in lower case, with dashes between words", d.ID)
	case d.CWE <= 0:
		return at.at("cwe").errorf("%s needs a \"cwe\", as a number", d.ID)
	}
	return errors.Join(checkSeverity(at, d.Severity), require(at, "message", d.Message, "say what is wrong"),
		require(at, "attack", cmp.Or(d.Attack, d.Failure), "state the attack, or under \"failure\" what the rule prevents"))
}

func (d Definition) checkBinding(at *place, tier Tier) error {
	detects := len(d.Match)+len(d.Taint) > 0 || d.Query+d.Regex+d.Routes != ""
	switch {
	case tier == General && (detects || d.Bind+d.Remedy+d.Overreach+d.Reference != "" || len(d.Supersedes) > 0):
		return at.errorf("a general rule has only id, cwe, severity, message, and attack or failure: the rest belongs where a language binds it")
	case tier == General:
		return nil
	case !detects:
		return at.errorf("the rule has no detector: give it match, taint, query or regex")
	}
	return errors.Join(require(at, "remedy", d.Remedy, "say how to clear the finding"),
		require(at, "overreach", d.Overreach, "say what too strict a use breaks"))
}
