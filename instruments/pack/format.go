// Package pack loads rule data, resolves it with a profile into each language's policy, and applies that to findings.
package pack

import (
	"slices"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

// Tool is the name of the instrument that runs the packs' rules.
const Tool = "rules"

// Tier says who owns a pack.
type Tier string

// The tiers, from the widest to the narrowest. General binds nothing by itself.
const (
	General   Tier = "general"
	Commodity Tier = "commodity"
	Framework Tier = "framework"
	Org       Tier = "org"
	Project   Tier = "project"
)

var (
	tiers = []Tier{General, Commodity, Framework, Org, Project}
	axes  = []string{"security", "authorization", "practice"}
)

// Tightens reports whether t is a team's own tier, and narrower than other.
func (t Tier) Tightens(other Tier) bool {
	return slices.Index(tiers, t) > max(slices.Index(tiers, other), slices.Index(tiers, Framework))
}

// File is pack.yaml.
type File struct {
	Summary string `yaml:"summary"`
	Limits  string `yaml:"limits"`
	// Heldout keeps the pack from the loop: it loads only as an experiment's grader.
	Heldout bool                      `yaml:"heldout"`
	Words   map[string][]string       `yaml:"words"`
	Facts   map[string][]rule.Pattern `yaml:"facts"`
	Rules   []Definition              `yaml:"rules"`

	// Severities, Weaknesses and Deployments belong to the shipped general pack alone.
	Severities map[verdict.Severity]int `yaml:"severities"`
	// Weaknesses lists groups of CWEs that instruments give to one flaw.
	Weaknesses  [][]int               `yaml:"weaknesses"`
	Deployments map[string][]Reweight `yaml:"deployments"`
	// Inventory says what the names in a tree mean.
	Inventory *Inventory `yaml:"inventory"`
	// Secrets is what the explanation of any leaked credential says.
	Secrets *SecretAdvice `yaml:"secrets"`
}

// SecretAdvice says why a credential in the text is a flaw, and how to replace it.
type SecretAdvice struct {
	Attack   string `yaml:"attack"`
	Rotation string `yaml:"rotation"`
}

// Inventory classes files by name. Tests and Dependencies are patterns as in .gitignore.
type Inventory struct {
	Tests        []string `yaml:"tests"`
	Dependencies []string `yaml:"dependencies"`
	// Shipping lists the rules whose flaw is harmless in a test, where their findings are advisories.
	Shipping []string `yaml:"shipping"`
	// DetectOnly gives the extensions of each runtime that is recognised, but that no instrument reads.
	DetectOnly map[string][]string `yaml:"detect_only"`
}

// Definition is a rule as a pack writes it. It has either Bind, the id of a general rule, or an ID of its own.
type Definition struct {
	Bind     string `yaml:"bind"`
	Guidance `yaml:",inline"`
	// Supersedes names the scanner rules that become advisories while this one is in force.
	Supersedes    []string `yaml:"supersedes"`
	rule.Detector `yaml:",inline"`
}

// Guidance is what a person or a model is told about a rule.
type Guidance struct {
	ID        string           `yaml:"id" json:"id"`
	CWE       int              `yaml:"cwe" json:"cwe"`
	Severity  verdict.Severity `yaml:"severity" json:"severity"`
	Message   string           `yaml:"message" json:"message"`
	Attack    string           `yaml:"attack" json:"attack,omitempty"`
	Failure   string           `yaml:"failure" json:"failure,omitempty"`
	Remedy    string           `yaml:"remedy" json:"remedy"`
	Overreach string           `yaml:"overreach" json:"overreach"`
	Reference string           `yaml:"reference" json:"reference,omitempty"`
}

// Profile is profile.yaml.
type Profile struct {
	Summary string  `yaml:"summary"`
	Layers  []Layer `yaml:"layers"`
	// Deployment chooses the context that reprices rules.
	Deployment string `yaml:"deployment"`
	// Disable switches whole scanners off, for experiments that compare them.
	Disable []string `yaml:"disable"`
}

// Layer is what an organisation or a project changes.
type Layer struct {
	Tier Tier `yaml:"tier"`
	// Packs is a folder of packs of this tier, relative to the profile.
	Packs       string                `yaml:"packs"`
	Reweight    []Reweight            `yaml:"reweight"`
	Suppress    []Suppression         `yaml:"suppress"`
	Deployments map[string][]Reweight `yaml:"deployments"`
}

// Reweight gives a rule another severity.
type Reweight struct {
	Rule     string           `yaml:"rule"`
	Severity verdict.Severity `yaml:"severity"`
	Reason   string           `yaml:"reason"`
}

// Suppression turns a rule's findings into advisories.
type Suppression struct {
	Rule          string `yaml:"rule"`
	Justification string `yaml:"justification"`
	// Control is a file, relative to the profile, that shows the accepted case. The rule must fire on it.
	Control string `yaml:"control"`
}
