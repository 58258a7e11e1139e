// Package pack loads rule data: what each scanner rule means, and whether it blocks.
package pack

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/tools/txtar"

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
}

// LoadCatalog reads <language>/scanners.
func LoadCatalog(files fs.FS, language verdict.Language) (*Catalog, error) {
	folder := path.Join(string(language.Runtime()), "scanners")
	names, err := fs.Glob(files, folder+"/*.yaml")
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{Rules: map[string]map[string]Entry{}, Controls: map[string]string{}}
	for _, name := range names {
		rules, err := loadRules(files, name)
		if err != nil {
			return nil, err
		}
		catalog.Rules[strings.TrimSuffix(path.Base(name), ".yaml")] = rules
	}
	controls, err := fs.ReadFile(files, folder+"/controls.txtar")
	if err != nil {
		return nil, err
	}
	for _, file := range txtar.Parse(controls).Files {
		catalog.Controls[file.Name] = string(file.Data)
	}
	return catalog, nil
}

func loadRules(files fs.FS, name string) (map[string]Entry, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var file struct {
		Rules map[string]Entry `yaml:"rules"`
	}
	if err := yamlfile.Decode(name, string(data), &file); err != nil {
		return nil, err
	}
	for rule, entry := range file.Rules {
		if entry.CWE <= 0 || entry.Remedy == "" {
			return nil, fmt.Errorf("%s: rule %s needs a cwe and a remedy", name, rule)
		}
		if entry.Severity != "" && entry.Severity.Rank() == 0 {
			return nil, fmt.Errorf("%s: rule %s: unknown severity %q", name, rule, entry.Severity)
		}
	}
	return file.Rules, nil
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
