package external

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harness/instruments/jsonsize"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// maxValues bounds a report's memory. An empty result takes some 250 bytes.
const maxValues = 1_000_000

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
			RuleConfigurationOverrides     []struct {
				Descriptor    sarifReference
				Configuration struct{ Level string }
			}
		}
		Artifacts                      []struct{ Location struct{ URI string } }
		ExternalPropertyFileReferences struct{ Results, Invocations []struct{} }
		// Results is null, not empty, when the tool could not begin its analysis (section 3.14.23).
		Results *[]sarifResult
	}
	sarifComponent struct {
		Version, SemanticVersion string
		Rules                    []sarifRule
		GlobalMessageStrings     map[string]sarifText
	}
	sarifNotification struct {
		Level   string
		Message sarifText
	}
	sarifText struct{ Text string }
	// sarifReference names a rule, or an entry of a taxonomy.
	sarifReference struct {
		ID            string
		Index         *int
		ToolComponent struct {
			Name  string
			Index *int
		}
	}
	sarifRule struct {
		ID                     string
		ShortDescription, Help sarifText
		MessageStrings         map[string]sarifText
		DefaultConfiguration   struct{ Level string }
		Properties             map[string]any
		Relationships          []struct{ Target sarifReference }
	}
	sarifResult struct {
		RuleID                     string
		RuleIndex                  *int
		Rule                       sarifReference
		Kind, Level, BaselineState string
		Message                    struct {
			Text, ID  string
			Arguments []string
		}
		Taxa       []sarifReference
		Provenance struct{ InvocationIndex *int }
		Properties map[string]any
		Locations  []struct {
			PhysicalLocation struct {
				ArtifactLocation struct {
					URI   string
					Index *int
				}
				Region struct{ StartLine, StartColumn int }
			}
		}
	}
)

// readSARIF returns every failing result. Suppressed ones count too, since the code's author wrote the suppression.
func readSARIF(data []byte) (findings []verdict.Finding, version string, err error) {
	if data, err = io.ReadAll(textfile.Decode(bytes.NewReader(data))); err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, "", errors.New("it wrote no SARIF: check its output options")
	}
	if jsonsize.Of(data).Values > maxValues {
		return nil, "", errors.New("its report is over the limit of 1,000,000 JSON values: give it fewer rules")
	}
	var log struct {
		Version string
		Runs    []sarifRun
	}
	switch err := json.Unmarshal(data, &log); {
	case log.Runs != nil && (strings.HasPrefix(log.Version, "1.") || strings.HasPrefix(log.Version, "2.0.")):
		return nil, "", fmt.Errorf("it wrote SARIF %.20q: ask it for version 2.1.0", log.Version)
	case err != nil:
		return nil, "", fmt.Errorf("its output is not SARIF: %w", err)
	case len(log.Runs) == 0:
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
			// An absent result is one that only the tool's own baseline holds.
			if !slices.Contains([]string{"pass", "notApplicable", "informational"}, result.Kind) && result.BaselineState != "absent" {
				findings = append(findings, run.finding(result, rules))
			}
		}
	}
	return findings, version, nil
}

// at follows an index, which is absent or -1 where there is nothing to point to.
func at[T any](list []T, index *int) (item T, found bool) {
	if index == nil || *index < 0 || *index >= len(list) {
		return item, false
	}
	return list[*index], true
}

// rule finds what a reference names. An id may add parts to its rule's, as in "CA5350/md5".
func (r sarifRun) rule(reference sarifReference, byID map[string]sarifRule) (sarifComponent, sarifRule) {
	component, found := at(r.Tool.Extensions, reference.ToolComponent.Index)
	if !found {
		component = r.Tool.Driver
	}
	rule, found := at(component.Rules, reference.Index)
	if found && (reference.ID == "" || strings.HasPrefix(reference.ID+"/", rule.ID+"/")) {
		return component, rule
	}
	if rule, found = byID[reference.ID]; !found {
		rule = byID[path.Dir(reference.ID)]
	}
	return component, rule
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
	if outside := r.ExternalPropertyFileReferences; len(outside.Results)+len(outside.Invocations) > 0 {
		return errors.New("its report goes on in other files: ask it for a single file")
	}
	if r.Results == nil {
		return errors.New("its report has no list of results")
	}
	return nil
}

var cweTag = regexp.MustCompile(`(?i)\bcwe[-_: ]*0*(\d+)`)

func (r sarifRun) finding(result sarifResult, byID map[string]sarifRule) verdict.Finding {
	reference := result.Rule
	reference.ID, reference.Index = cmp.Or(result.RuleID, reference.ID), cmp.Or(reference.Index, result.RuleIndex)
	component, rule := r.rule(reference, byID)
	id, said := cmp.Or(reference.ID, rule.ID), result.Message
	message := cmp.Or(said.Text, rule.MessageStrings[said.ID].Text, component.GlobalMessageStrings[said.ID].Text)
	f := verdict.Finding{
		Rule: id, Message: cmp.Or(fill(message, said.Arguments), rule.ShortDescription.Text, id), Remedy: strings.TrimSpace(rule.Help.Text),
		Severity: Severity(r.level(result, rule, byID), rule.Properties["security-severity"]),
	}
	if len(result.Locations) > 0 {
		place := result.Locations[0].PhysicalLocation
		artifact, _ := at(r.Artifacts, place.ArtifactLocation.Index)
		f.Path, f.Line, f.Column = cmp.Or(place.ArtifactLocation.URI, artifact.Location.URI), place.Region.StartLine, max(1, place.Region.StartColumn)
	}
	// The standard way is a reference to the CWE taxonomy. Most tools use a tag.
	taxa, labels := slices.Clone(result.Taxa), ""
	for _, relationship := range rule.Relationships {
		taxa = append(taxa, relationship.Target)
	}
	for _, taxon := range taxa {
		if strings.EqualFold(taxon.ToolComponent.Name, "CWE") {
			labels += "CWE-" + strings.TrimPrefix(taxon.ID, "CWE-") + " "
		}
	}
	f.CWE = CWE(fmt.Sprint(labels, rule.Properties["tags"], result.Properties["tags"]))
	return f
}

// level is a result's own, or else the one that its rule had in this run (section 3.27.10).
func (r sarifRun) level(result sarifResult, rule sarifRule, byID map[string]sarifRule) string {
	if result.Kind != "" && result.Kind != "fail" {
		return cmp.Or(result.Level, "none")
	}
	invocation, _ := at(r.Invocations, result.Provenance.InvocationIndex)
	for _, override := range invocation.RuleConfigurationOverrides {
		if _, other := r.rule(override.Descriptor, byID); other.ID != "" && other.ID == rule.ID {
			return cmp.Or(result.Level, override.Configuration.Level, rule.DefaultConfiguration.Level)
		}
	}
	return cmp.Or(result.Level, rule.DefaultConfiguration.Level)
}

// fill puts arguments in a message's placeholders. One with no arguments stays as it is, since tools quote code in it.
func fill(message string, arguments []string) string {
	if len(arguments) == 0 {
		return message
	}
	pairs := []string{"{{", "{", "}}", "}"}
	for i, argument := range arguments {
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", argument)
	}
	return strings.NewReplacer(pairs...).Replace(message)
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
