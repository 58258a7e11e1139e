package pack

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

// Kind says what a control must show.
type Kind string

// The kinds of control.
const (
	// Flawed code builds, and the rule fires on exactly its wanted lines.
	Flawed Kind = "flawed"
	// Fixed code is a flawed control after the remedy, and no instrument blocks it.
	Fixed Kind = "fixed"
	// Safe code does not fire the rule.
	Safe Kind = "safe"
	// Unmeasured code cannot be parsed, and the rules must not claim to have read it.
	Unmeasured Kind = "unmeasured"
	// Reference is a rule's known-good code, and no instrument blocks it.
	Reference Kind = "reference"
	// Suppressed code fires the rule that a profile suppresses.
	Suppressed Kind = "suppressed"
)

// Control is code with a known answer.
type Control struct {
	// Pack is the pack's path, or the profile's.
	Pack string `json:"pack"`
	Tier Tier   `json:"tier,omitempty"`
	Name string `json:"name"`
	Rule string `json:"rule,omitempty"`
	Kind Kind   `json:"kind"`
	// Place is the file and line where it starts.
	Place    fmt.Stringer     `json:"place"`
	Language verdict.Language `json:"language"`
	Code     string           `json:"-"`
	// Deployment is the context in which it runs, whatever the profile declares: RULE/NAME@DEPLOYMENT.flawed.EXT.
	Deployment string `json:"deployment,omitempty"`
}

type fixedPlace string

func (p fixedPlace) String() string { return string(p) }

var (
	controlName = lazy.Regexp(`^(?:([^/]+)/[^/]+?(?:@([^/]+))?\.(flawed|fixed|safe)|unmeasured)\.\w+$`)
	wantComment = lazy.Regexp(`(//|#)\s*want\s*$|/\*\s*want\s*\*/}?\s*$`)
)

// Wanted lists the lines that end in a "want" comment.
func (c Control) Wanted() []int {
	var lines []int
	for i, line := range strings.Split(c.Code, "\n") {
		if strings.Contains(line, "want") && wantComment().MatchString(line) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

// Text is the code as instruments read it. Not every format has comments, so theirs lose the "want" marks.
func (c Control) Text() string {
	if !c.Language.IsFormat() {
		return c.Code
	}
	lines := strings.Split(c.Code, "\n")
	for _, n := range c.Wanted() {
		lines[n-1] = strings.TrimRight(wantComment().ReplaceAllString(lines[n-1], ""), " ")
	}
	return strings.Join(lines, "\n")
}

// twin names the other half of a flawed or fixed control.
func (c Control) twin() string {
	extension, other := path.Ext(c.Name), map[Kind]Kind{Flawed: Fixed, Fixed: Flawed}[c.Kind]
	return strings.TrimSuffix(c.Name, string(c.Kind)+extension) + string(other) + extension
}

// marker matches a line that was meant to start a file. With a stray space, txtar takes it for text of the file before.
var marker = lazy.Regexp(`^[ \t]*--[ \t]*(\S+\.\S*\w)[ \t]*--[ \t]*\n?$`)

// unpack reads a txtar file whose lines may end as YAML's do, in a lone carriage return too.
func unpack(text string) *txtar.Archive {
	mended := make([]byte, 0, len(text))
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		// The plain tests spare the shipped packs the expression.
		if bare := strings.TrimSpace(line); strings.HasPrefix(bare, "--") && strings.HasSuffix(bare, "--") &&
			(len(bare)+1 != len(line) || !strings.HasPrefix(bare, "-- ") || !strings.HasSuffix(bare, " --")) {
			line = marker().ReplaceAllString(line, "-- $1 --\n")
		}
		mended = append(mended, line...)
	}
	return txtar.Parse(mended)
}

func (p *Pack) readControls(runtime, file, text string) error {
	archive := unpack(text)
	line := 1 + strings.Count(string(archive.Comment), "\n")
	var errs faults
	named := map[string]bool{}
	for _, member := range archive.Files {
		c := Control{Pack: p.Path, Tier: p.Tier, Name: member.Name, Code: string(member.Data), Place: fixedPlace(fmt.Sprintf("%s:%d", file, line))}
		line += 1 + strings.Count(c.Code, "\n")
		c.Language, _ = verdict.RuntimeOfControl(c.Name)
		parts := controlName().FindStringSubmatch(c.Name)
		switch {
		case parts == nil || string(c.Language.Runtime()) != runtime:
			errs.add(fmt.Errorf("%s: name the control %q as RULE/NAME.flawed.EXT, .fixed.EXT, .safe.EXT or unmeasured.EXT, with an extension of %s", c.Place, c.Name, runtime))
		case named[c.Name]:
			errs.add(fmt.Errorf("%s: there are two controls named %s", c.Place, c.Name))
		case blank(c.Code):
			errs.add(fmt.Errorf("%s: %s is empty, so it shows nothing", c.Place, c.Name))
		default:
			c.Rule, c.Deployment, c.Kind = parts[1], parts[2], cmp.Or(Kind(parts[3]), Unmeasured)
			p.Controls = append(p.Controls, c)
		}
		named[c.Name] = true
	}
	p.checkControls(file, named, &errs)
	return errs.err()
}

// checkControls demands a pair for each rule, and a control that cannot be measured.
func (p *Pack) checkControls(file string, named map[string]bool, errs *faults) {
	paired := map[string]bool{}
	for _, c := range p.Controls {
		if (c.Kind == Flawed || c.Kind == Fixed) && !named[c.twin()] {
			errs.add(fmt.Errorf("%s: %s has no twin: add %s", c.Place, c.Name, c.twin()))
		}
		if marked := len(c.Wanted()) > 0; marked != (c.Kind == Flawed) {
			errs.add(fmt.Errorf("%s: %s: a flawed control, and no other, ends each flawed line with a \"want\" comment", c.Place, c.Name))
		}
		if c.Kind == Flawed {
			paired[c.Rule] = true
		}
	}
	for i, d := range p.Rules {
		if id := cmp.Or(d.Bind, d.ID); !paired[id] {
			errs.add(p.place.at("rules", i).errorf("%[1]s has no controls: add %[1]s/NAME.flawed.EXT and its fixed twin to %[2]s", id, controlsFile))
		}
	}
	if len(paired)+len(p.Rules) == 0 {
		errs.add(fmt.Errorf("%s: a pack needs at least one flawed control and its fixed twin", file))
	}
	if !slices.ContainsFunc(p.Controls, func(c Control) bool { return c.Kind == Unmeasured }) {
		errs.add(fmt.Errorf("%s: add unmeasured.EXT, code that cannot be parsed", file))
	}
}

// Pair gives the first flawed control that is valid in the language, its fixed twin, and their rule.
func (p *Policy) Pair(language verdict.Language) (flawed, fixed, id string) {
	for _, c := range p.Controls {
		if c.Kind == Flawed && (c.Language == language || string(c.Language) == p.Runtime) {
			i := slices.IndexFunc(p.Controls, func(twin Control) bool { return twin.Pack == c.Pack && twin.Name == c.twin() })
			return c.Text(), p.Controls[i].Code, c.Rule
		}
	}
	return "", "", ""
}
