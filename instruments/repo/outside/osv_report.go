package outside

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/external"
	"harness/instruments/repo"
	"harness/instruments/verdict"
)

// vulnerableDependency is the weakness of an advisory that names none.
const vulnerableDependency = 1395

type (
	osvOutput struct {
		Results []struct {
			Source   struct{ Path string }
			Packages []osvPackage
		}
	}
	osvPackage struct {
		Package          struct{ Name, Version string }
		DependencyGroups []string `json:"dependency_groups"`
		Vulnerabilities  []advisory
		// Groups gathers the advisories that are one flaw.
		Groups []struct {
			IDs   []string
			Score string `json:"max_severity"`
		}
	}
	advisory struct {
		ID, Summary string
		Affected    []struct {
			Package struct{ Name string }
			Ranges  []struct {
				Type   string
				Events []struct{ Fixed string }
			}
		}
		// Extra has no fixed form. GitHub's advisories give "cwe_ids" and "severity".
		Extra map[string]any `json:"database_specific"`
	}
)

func (o osvOutput) packages(lock lockFile) (packages []osvPackage) {
	for _, result := range o.Results {
		if strings.HasSuffix("/"+filepath.ToSlash(result.Source.Path), "/"+lock.copied) {
			packages = append(packages, result.Packages...)
		}
	}
	return packages
}

var advisorySeverities = map[string]verdict.Severity{"CRITICAL": verdict.Critical, "HIGH": verdict.High, "LOW": verdict.Low}

func (p osvPackage) findings(lock lockFile) (findings []repo.Finding) {
	if len(p.Groups) == 0 {
		return nil
	}
	name, line := p.Package.Name, lock.line(p.Package.Name, p.Package.Version)
	// "dev" with "optional" may be npm's devOptional, which production installs too.
	development := slices.Equal(p.DependencyGroups, []string{"dev"}) ||
		lock.format == requirements && developmentName().MatchString(path.Base(lock.path))
	for _, group := range p.Groups {
		f := verdict.Finding{Instrument: repo.DependencyScanner, Path: lock.path, Line: line, Column: 1}
		var id, summary string
		var fixes []string
		for _, a := range p.Vulnerabilities {
			if slices.Contains(group.IDs, a.ID) {
				id, summary = min(cmp.Or(id, a.ID), a.ID), cmp.Or(summary, a.Summary)
				f.CWE = cmp.Or(f.CWE, external.CWE(fmt.Sprint(a.Extra["cwe_ids"])))
				f.Severity = cmp.Or(f.Severity, advisorySeverities[fmt.Sprint(a.Extra["severity"])])
				fixes = a.appendFixes(fixes, name)
			}
		}
		if group.Score != "" || f.Severity == "" {
			f.Severity = external.Severity("warning", group.Score)
		}
		f.Rule, f.CWE = id+":"+name, cmp.Or(f.CWE, vulnerableDependency)
		f.Message = fmt.Sprintf("%s %s: %s", name, p.Package.Version, cmp.Or(summary, "a known vulnerability"))
		f.Remedy = fmt.Sprintf("%s names no fixed version: replace %s, or check that the flaw cannot be reached.", id, name)
		if len(fixes) > 0 {
			f.Remedy = fmt.Sprintf("Upgrade %s. %s is fixed in %s.", name, id, strings.Join(fixes, ", "))
		}
		findings = append(findings, repo.Finding{Finding: f, Development: development})
	}
	return findings
}

var pypiSigns = strings.NewReplacer("_", "-", ".", "-")

func (a advisory) appendFixes(fixes []string, name string) []string {
	for _, affected := range a.Affected {
		if !strings.EqualFold(pypiSigns.Replace(affected.Package.Name), pypiSigns.Replace(name)) {
			continue
		}
		for _, versions := range affected.Ranges {
			for _, event := range versions.Events {
				if versions.Type != "GIT" && event.Fixed != "" && !slices.Contains(fixes, event.Fixed) {
					fixes = append(fixes, event.Fixed)
				}
			}
		}
	}
	return fixes
}
