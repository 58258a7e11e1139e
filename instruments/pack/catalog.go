package pack

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
)

// Entry is what we know about one rule of a scanner.
type Entry struct {
	CWE int `yaml:"cwe"`
	// Severity replaces the scanner's own when it is set.
	Severity verdict.Severity `yaml:"severity"`
	Remedy   string           `yaml:"remedy"`
	// Quarantine is the reason why the rule is only an advisory.
	Quarantine string `yaml:"quarantine"`
}

// Catalog describes the scanners of one language.
type Catalog struct {
	// Rules holds an entry for each tool and rule.
	Rules map[string]map[string]Entry
	// Controls holds code by "tool/insecure", "tool/secure" and "tool/broken".
	Controls map[string]string

	places map[string]*place
}

// loadCatalog reads <language>/scanners.
func (t tree) loadCatalog(language verdict.Language) (*Catalog, error) {
	folder := path.Join(string(language.Runtime()), "scanners")
	names, err := fs.Glob(t.files, folder+"/*.yaml")
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{Rules: map[string]map[string]Entry{}, Controls: map[string]string{}, places: map[string]*place{}}
	if language.IsFormat() {
		return catalog, nil
	}
	for _, name := range names {
		tool := strings.TrimSuffix(path.Base(name), ".yaml")
		if catalog.Rules[tool], catalog.places[tool], err = t.loadEntries(name); err != nil {
			return nil, err
		}
	}
	controls, err := t.read(folder + "/" + controlsFile)
	if err != nil {
		return nil, err
	}
	for _, file := range unpack(controls).Files {
		catalog.Controls[file.Name] = string(file.Data)
	}
	return catalog, nil
}

func (t tree) loadEntries(name string) (map[string]Entry, *place, error) {
	text, err := t.read(name)
	if err != nil {
		return nil, nil, err
	}
	var file struct {
		Rules map[string]Entry `yaml:"rules"`
	}
	root := newPlace(t.name(name), text)
	if err := yamlfile.Decode(root.file, text, &file); err != nil {
		return nil, nil, err
	}
	for rule, entry := range file.Rules {
		if entry.CWE <= 0 || entry.Remedy == "" {
			return nil, nil, root.at("rules", rule).errorf("%s needs a cwe and a remedy", rule)
		}
		if entry.Severity != "" && entry.Severity.Rank() == 0 {
			return nil, nil, checkSeverity(root.at("rules", rule), entry.Severity)
		}
	}
	return file.Rules, root, nil
}

// scanners names the tools that report findings, as opposed to those that build.
func (c *Catalog) scanners() []string {
	return slices.DeleteFunc(sortedKeys(c.Rules), func(tool string) bool { return c.Controls[tool+"/broken"] != "" })
}

// Apply gives each finding its CWE and remedy, and moves quarantined ones to the advisories.
// A rule that the catalogue lacks still blocks.
func (c *Catalog) Apply(report verdict.Report) verdict.Report {
	raw := report.Findings
	report.Findings = nil
	for _, f := range raw {
		if entry, known := c.Rules[f.Instrument][f.Rule]; known {
			f.CWE, f.Remedy, f.Quarantine = entry.CWE, strings.TrimSpace(entry.Remedy), strings.TrimSpace(entry.Quarantine)
			if entry.Severity != "" {
				f.Severity = entry.Severity
			}
		}
		if f.Quarantine != "" {
			report.Advisories = append(report.Advisories, f)
		} else {
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}
