package pack

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
)

const profileFile = "profile.yaml"

// profile is a Profile with the files that it names. Its zero value changes nothing.
type profile struct {
	Profile
	place    *place
	trees    []tree
	controls []Control
	guard    []GuardSuppression
	// content is the text of the profile and of its controls.
	content []byte
	size    tally
}

func (p *profile) read(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, profileFile)
	}
	text, err := textfile.Read(file)
	if err != nil {
		return fmt.Errorf("cannot read the profile: %w", err)
	}
	p.place, p.content = newPlace(file, text), []byte(text)
	if err := yamlfile.Decode(file, text, &p.Profile); err != nil {
		return err
	}
	if len(p.Layers)+len(p.Disable) == 0 && p.Deployment == "" {
		return p.place.errorf("the profile changes nothing: give it layers, deployment or disable")
	}
	if p.entries() > maxEntries {
		return p.place.errorf("the profile is over the limit of %d layers, reweights and suppressions: load less at a time", maxEntries)
	}
	var errs faults
	for i, layer := range p.Layers {
		at := p.place.at("layers", i)
		switch {
		case errs.full:
			return errs.err()
		case layer.Tier != Org && layer.Tier != Project:
			errs.add(at.at("tier").unknown("tier", string(layer.Tier), []string{string(Org), string(Project)}))
			continue
		case i > 0 && layer.Tier == Org && p.Layers[i-1].Tier == Project:
			errs.add(at.errorf("put org layers before project layers, since a later layer wins"))
		}
		if layer.Packs != "" {
			folder := p.beside(layer.Packs)
			t := tree{files: os.DirFS(folder), label: folder, tiers: []Tier{layer.Tier}}
			if err := t.checkLayout(); err != nil {
				errs.add(at.at("packs").errorf("%v", err))
			} else if err := p.size.addTree(t); err != nil {
				errs.stop(at.at("packs").errorf("%v", err))
			}
			p.trees = append(p.trees, t)
		}
		for j, s := range layer.Suppress {
			if !errs.full {
				errs.add(p.readControl(s, at.at("suppress", j)))
			}
		}
	}
	return errs.err()
}

func (p *profile) entries() int {
	n := len(p.Layers) + len(p.Disable)
	for _, layer := range p.Layers {
		n += len(layer.Reweight) + len(layer.Suppress)
		for _, reweights := range layer.Deployments {
			n += len(reweights)
		}
	}
	return n
}

func (p *profile) beside(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(p.place.file), name)
}

func (p *profile) readControl(s Suppression, at *place) error {
	if err := errors.Join(require(at, "justification", s.Justification, "say why the rule's findings are acceptable here"),
		require(at, "control", s.Control, "name a file that shows the accepted case")); err != nil {
		return err
	}
	code, err := textfile.Read(p.beside(s.Control))
	if err == nil {
		err = p.size.add(s.Control, int64(len(code)))
	}
	if err != nil {
		return at.at("control").errorf("%v", err)
	}
	if isGuards(s.Rule) {
		p.guard = append(p.guard, GuardSuppression{s, at.String(), code})
		return nil
	}
	// A second extension keeps a flawed control from the team's own compilers and scanners.
	language, known := verdict.RuntimeOfControl(strings.TrimSuffix(s.Control, ".txt"))
	if !known {
		return at.at("control").errorf("%s names no language: end it like control.py or control.py.txt", s.Control)
	}
	p.controls = append(p.controls, Control{Pack: p.place.file, Name: s.Control, Rule: s.Rule, Kind: Suppressed, Place: at, Language: language, Code: code, Deployment: p.Deployment})
	p.content = fmt.Appendf(p.content, "\x00%s", code)
	return nil
}

// repricing is a Reweight with its origin.
type repricing struct {
	Reweight
	tier  Tier
	place *place
	// deployment is the context in which it applies, if it does not always.
	deployment string
}

// repricings lists every reweight, weakest first: layer by layer, and within one, a deployment's last.
func (p *profile) repricings(general *Pack) []repricing {
	var all []repricing
	add := func(tier Tier, at *place, always []Reweight, deployments map[string][]Reweight) {
		for i, r := range always {
			all = append(all, repricing{r, tier, at.at("reweight", i), ""})
		}
		for _, name := range sortedKeys(deployments) {
			for i, r := range deployments[name] {
				all = append(all, repricing{r, tier, at.at("deployments", name, i), name})
			}
		}
	}
	add(General, general.place, nil, general.Deployments)
	for i, layer := range p.Layers {
		add(layer.Tier, p.place.at("layers", i), layer.Reweight, layer.Deployments)
	}
	return all
}

// amend records the profile's changes in a policy's rules. A general rule that only an audit binds is tried only there.
func (p *profile) amend(policy *Policy, scanners []string, audit bool) {
	for _, change := range p.repricings(policy.Packs[0]) {
		action := "reweights it to " + string(change.Severity)
		if change.deployment != "" {
			action += " in the deployment " + change.deployment
		}
		if change.deployment == "" || change.deployment == p.Deployment {
			for _, r := range policy.named(change.Rule, scanners) {
				r.Severity = change.Severity
				r.History = append(r.History, Change{change.tier, change.place, action, strings.TrimSpace(change.Reason)})
			}
		}
	}
	for i, layer := range p.Layers {
		for j, s := range layer.Suppress {
			for _, r := range policy.named(s.Rule, scanners) {
				r.Suppressed = strings.TrimSpace(s.Justification)
				r.History = append(r.History, Change{layer.Tier, p.place.at("layers", i, "suppress", j), "suppresses it, with the control " + s.Control, r.Suppressed})
			}
		}
	}
	for _, r := range policy.Rules {
		if i := slices.Index(p.Disable, r.Instrument); i >= 0 {
			r.Disabled = true
			r.History = append(r.History, Change{Tier: Project, Place: p.place.at("disable", i), Action: "disables " + r.Instrument})
		}
	}
	for _, c := range p.controls {
		if string(c.Language.Runtime()) == policy.Runtime && (policy.Rules[c.Rule] != nil || audit || !policy.Packs[0].defines(c.Rule)) {
			policy.Controls = append(policy.Controls, c)
		}
	}
}

// named gives the rules that an id covers: a scanner's rule takes its refined forms with it. A scanner with
// no catalogue gets an entry for whichever rule is named.
func (p *Policy) named(id string, scanners []string) []*Rule {
	if tool, name, _ := strings.Cut(id, "/"); p.Rules[id] == nil && name != "" && slices.Contains(scanners, tool) {
		p.Rules[id] = &Rule{Guidance: Guidance{ID: id}, Instrument: tool}
	}
	var rules []*Rule
	for name, r := range p.Rules {
		if !r.Heldout && (name == id || strings.HasPrefix(name, id+"/")) {
			rules = append(rules, r)
		}
	}
	return rules
}

// check refuses the names that no runtime knows.
func (p *profile) check(policies []*Policy, general *Pack, scanners []string) error {
	rules, tools := map[string]*Rule{}, append([]string{Tool}, scanners...)
	for _, policy := range policies {
		maps.Copy(rules, policy.Rules)
		tools = append(tools, policy.Catalog.scanners()...)
	}
	var errs faults
	known := func(id string, at *place) {
		if !errs.full && rules[id] == nil && !general.defines(id) {
			errs.add(at.at("rule").unknown("rule", id, sortedKeys(rules)))
		}
	}
	deployments := map[string]bool{}
	for _, change := range p.repricings(general) {
		if tool, _, _ := strings.Cut(change.Rule, "/"); !slices.Contains(scanners, tool) || tool == change.Rule {
			known(change.Rule, change.place)
		}
		errs.add(checkSeverity(change.place, change.Severity), require(change.place, "reason", change.Reason, "say why the rule has this weight here"))
		if change.deployment != "" {
			deployments[change.deployment] = true
		}
	}
	if p.Deployment != "" && !deployments[p.Deployment] {
		errs.add(p.place.at("deployment").unknown("deployment", p.Deployment, sortedKeys(deployments)))
	}
	for i, layer := range p.Layers {
		for j, s := range layer.Suppress {
			if !isGuards(s.Rule) {
				known(s.Rule, p.place.at("layers", i, "suppress", j))
			}
		}
	}
	for i, name := range p.Disable {
		if rules[name] != nil {
			errs.add(p.place.at("disable", i).errorf("a rule cannot be deleted: suppress %s in a layer, with a justification and a control", name))
		} else if !slices.Contains(tools, name) {
			errs.add(p.place.at("disable", i).unknown("scanner", name, tools))
		}
	}
	return errs.err()
}
