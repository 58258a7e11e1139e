package outside

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"harness/instruments/lazy"
)

const requirements = "requirements.txt"

var (
	ecosystems = map[string]string{
		"go.mod": "Go", "package-lock.json": "npm", "pnpm-lock.yaml": "npm", "yarn.lock": "npm",
		requirements: "PyPI", "Pipfile.lock": "PyPI", "poetry.lock": "PyPI", "pdm.lock": "PyPI", "uv.lock": "PyPI",
	}
	requirementsPath = lazy.Regexp(`(^|/)([^/]*requirements[^/]*|requirements/[^/]+)\.txt$`)
	developmentName  = lazy.Regexp(`(^|[-_.])(dev|development|tests?|testing|lint|docs?)[-_.]`)
	pinned           = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*===?\s*([\w.!+-]+)\s*(?:$|[;#\\]|--)`)
	included         = lazy.Regexp(`^(?:-r|--requirement)[\s=]*(\S+)`)
	// noPackage matches a blank, a comment, the project itself, or an option that installs nothing.
	noPackage = lazy.Regexp(`^($|#|(-e\s*)?\.(\[.*\])?$|-[cif]|--(hash|index|extra|no-|find|trusted|pre|only|require-hashes|constraint|use-))`)
)

// lockFormat is the name by which osv-scanner knows a file's format, or empty.
func lockFormat(file string) string {
	switch name := path.Base(file); {
	case name == "npm-shrinkwrap.json":
		return "package-lock.json"
	case ecosystems[name] != "":
		return name
	case requirementsPath().MatchString(file):
		return requirements
	}
	return ""
}

// lockFile is a list of dependencies, and its copy.
type lockFile struct {
	path, format, copied, text string
	// gap says what of it cannot be checked.
	gap string
}

// exactPins keeps the requirements with one version, and counts the lines that it cannot check.
// osv-scanner would guess a range's version, drop a bare name in silence, and follow -r out of the root.
func exactPins(file, text string, inventory map[string]bool) (pins string, loose int) {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if match := pinned().FindStringSubmatch(line); match != nil {
			fmt.Fprintf(&kept, "%s==%s\n", match[1], match[2])
		} else if match := included().FindStringSubmatch(line); match != nil {
			if other := path.Join(path.Dir(file), match[1]); path.IsAbs(match[1]) || !inventory[other] || lockFormat(other) == "" {
				loose++
			}
		} else if !noPackage().MatchString(line) {
			loose++
		}
	}
	return kept.String(), loose
}

// line finds where a package is listed, since osv-scanner does not say. It prefers a mention with the version near.
func (l lockFile) line(name, version string) int {
	if l.format == "go.mod" && name == "stdlib" {
		name = "go"
	}
	// PyPI takes these three signs, and both cases, for the same.
	spelling := strings.NewReplacer(`\.`, "[-_.]", "-", "[-_.]", "_", "[-_.]").Replace(regexp.QuoteMeta(name))
	mention := regexp.MustCompile(`(?i)(?:^|[\s"']|node_modules/|\s/)` + spelling + `(?:$|[\s"'@=\[:])`)
	lines, first := strings.Split(l.text, "\n"), 0
	for i, line := range lines {
		if strings.HasPrefix(line, "#") || !mention.MatchString(line) {
			continue
		}
		if strings.Contains(line, version) || i+1 < len(lines) && strings.Contains(lines[i+1], version) {
			return i + 1
		}
		first = cmp.Or(first, i+1)
	}
	return max(first, 1)
}
