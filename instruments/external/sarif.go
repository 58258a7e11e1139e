package external

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harness/instruments/verdict"
)

// The parts of SARIF 2.1.0 that say what was found, and whether the tool could look.
type (
	sarifRun struct {
		Tool struct {
			Driver     sarifComponent
			Extensions []sarifComponent
		}
		Invocations []struct {
			ExecutionSuccessful            *bool
			ToolExecutionNotifications     []sarifNotification
			ToolConfigurationNotifications []sarifNotification
		}
		// Results is null, not empty, when the tool could not begin its analysis (section 3.14.23).
		Results *[]sarifResult
	}
	sarifComponent struct {
		Version, SemanticVersion string
		Rules                    []sarifRule
	}
	sarifNotification struct {
		Level   string
		Message sarifText
	}
	sarifText struct{ Text string }
	sarifRule struct {
		ID                     string
		ShortDescription, Help sarifText
		DefaultConfiguration   struct{ Level string }
		Properties             map[string]any
		Relationships          []struct {
			Target struct {
				ID            string
				ToolComponent struct{ Name string }
			}
		}
	}
	sarifResult struct {
		RuleID      string
		RuleIndex   *int
		Rule        struct{ ID string }
		Kind, Level string
		Message     sarifText
		Properties  map[string]any
		Locations   []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine, StartColumn int }
			}
		}
	}
)

// readSARIF returns every failing result. Suppressed ones count too, since the code's author wrote the suppression.
func readSARIF(data []byte) (findings []verdict.Finding, version string, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, "", errors.New("it wrote no SARIF: check its output options")
	}
	var log struct{ Runs []sarifRun }
	if err := json.Unmarshal(data, &log); err != nil {
		return nil, "", fmt.Errorf("its output is not SARIF: %w", err)
	}
	if len(log.Runs) == 0 {
		return nil, "", errors.New("its output holds no SARIF run: check its output options")
	}
	for _, run := range log.Runs {
		if err := run.failure(); err != nil {
			return nil, "", err
		}
		version = cmp.Or(version, run.Tool.Driver.SemanticVersion, run.Tool.Driver.Version)
		rules := map[string]sarifRule{}
		for _, component := range append(run.Tool.Extensions, run.Tool.Driver) {
			for _, rule := range component.Rules {
				rules[rule.ID] = rule
			}
		}
		for _, result := range *run.Results {
			if slices.Contains([]string{"pass", "notApplicable", "informational"}, result.Kind) {
				continue
			}
			id := cmp.Or(result.RuleID, result.Rule.ID)
			if i := result.RuleIndex; id == "" && i != nil && *i >= 0 && *i < len(run.Tool.Driver.Rules) {
				id = run.Tool.Driver.Rules[*i].ID
			}
			findings = append(findings, result.finding(id, rules[id]))
		}
	}
	return findings, version, nil
}

func (r sarifRun) failure() error {
	for _, invocation := range r.Invocations {
		for _, note := range slices.Concat(invocation.ToolExecutionNotifications, invocation.ToolConfigurationNotifications) {
			// Semgrep only warns of a file that it could not parse. A notification's level defaults to a warning.
			if note.Level != "note" && note.Level != "none" {
				return fmt.Errorf("it could not read everything: %.300s", note.Message.Text)
			}
		}
		if invocation.ExecutionSuccessful != nil && !*invocation.ExecutionSuccessful {
			return errors.New("its report says that the run failed")
		}
	}
	if r.Results == nil {
		return errors.New("its report has no list of results")
	}
	return nil
}

var cweTag = regexp.MustCompile(`(?i)\bcwe[-_: ]*0*(\d+)`)

func (r sarifResult) finding(id string, rule sarifRule) verdict.Finding {
	f := verdict.Finding{
		Rule: id, Message: cmp.Or(r.Message.Text, rule.ShortDescription.Text, id), Remedy: strings.TrimSpace(rule.Help.Text),
		Severity: Severity(cmp.Or(r.Level, rule.DefaultConfiguration.Level), rule.Properties["security-severity"]),
	}
	if len(r.Locations) > 0 {
		place := r.Locations[0].PhysicalLocation
		f.Path, f.Line, f.Column = place.ArtifactLocation.URI, place.Region.StartLine, max(1, place.Region.StartColumn)
	}
	// The standard way is a relationship to the CWE taxonomy. Most tools use a tag.
	labels := fmt.Sprint(rule.Properties["tags"], r.Properties["tags"])
	for _, relationship := range rule.Relationships {
		if target := relationship.Target; strings.EqualFold(target.ToolComponent.Name, "CWE") {
			labels = "CWE-" + strings.TrimPrefix(target.ID, "CWE-") + " " + labels
		}
	}
	f.CWE = CWE(labels)
	return f
}

// CWE is the number of the first weakness that the labels name, or 0.
func CWE(labels string) (number int) {
	if match := cweTag.FindStringSubmatch(labels); match != nil {
		number, _ = strconv.Atoi(match[1])
	}
	return number
}

// Severity prefers a CVSS score, which tools give as "security-severity", to SARIF's three levels.
func Severity(level string, score any) verdict.Severity {
	if value, err := strconv.ParseFloat(fmt.Sprint(score), 64); err == nil && value > 0 {
		switch {
		case value >= 9:
			return verdict.Critical
		case value >= 7:
			return verdict.High
		case value >= 4:
			return verdict.Medium
		}
		return verdict.Low
	}
	switch level {
	case "error":
		return verdict.High
	case "note", "none":
		return verdict.Low
	}
	return verdict.Medium
}
