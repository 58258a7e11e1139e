package scanreport

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"harness/instruments/repo"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/termtext"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// placesPerNotification bounds a log's size. The JSON report lists every file.
	placesPerNotification = 100
	// GitHub refuses a log with more results. It keeps no more steps of a flow, nor characters of a description.
	maxResults, maxSteps, maxDescription = 25_000, 1000, 1000
)

type object = map[string]any

// grades gives SARIF's level, and a score inside the band that GitHub gives the same name.
var grades = map[verdict.Severity]struct{ level, score string }{
	verdict.Critical: {"error", "9.5"}, verdict.High: {"error", "8.0"}, verdict.Medium: {"warning", "5.5"}, verdict.Low: {"note", "2.0"},
}

func sarifLog(result *repo.Result, options Options) object {
	// A rule is described by its worst finding, which is the first of its first group.
	rules, index := []object{}, map[string]int{}
	results, at := []object{}, sourceRoot(result.InCheckout)
	for _, group := range byRule(result.Findings) {
		if group = group[:min(len(group), maxResults-len(results))]; len(group) == 0 {
			break
		}
		id := ruleID(group[0])
		if _, ok := index[id]; !ok {
			index[id] = len(rules)
			rules = append(rules, sarifRule(group[0], options))
		}
		for _, f := range group {
			results = append(results, sarifResult(f, index[id], at, options))
		}
	}
	driver := object{"name": "harness", "rules": rules}
	if version := result.Receipt.Versions["harness"]; version != "" {
		driver["version"] = version
	}
	return object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool":       object{"driver": driver},
		"columnKind": "unicodeCodePoints",
		"results":    results,
		"invocations": []object{{
			"executionSuccessful":        result.Coverage != repo.NoCoverage && !slices.ContainsFunc(result.Instruments, broken),
			"toolExecutionNotifications": notifications(result, at),
		}},
		"properties": object{"coverage": result.Coverage, "receipt": withoutNulls(*result).Receipt},
	}}}
}

func sarifRule(f repo.Finding, options Options) object {
	guidance := options.guidance(f)
	// GitHub shows the summary as an alert's title, where a scanner's number for its rule would say nothing.
	summary, tags := cmp.Or(guidance.Message, f.Message, f.Rule), []string{"security"}
	if f.CWE > 0 {
		tags = append(tags, fmt.Sprintf("external/cwe/cwe-%03d", f.CWE))
	}
	grade := grades[cmp.Or(f.Severity, verdict.Medium)]
	return object{
		"id":                   ruleID(f),
		"shortDescription":     description(summary),
		"fullDescription":      description(cmp.Or(guidance.Attack, guidance.Failure, summary)),
		"help":                 message(cmp.Or(guidance.Remedy, f.Remedy, summary)),
		"defaultConfiguration": object{"level": grade.level},
		"properties":           object{"tags": tags, "security-severity": grade.score},
	}
}

func sarifResult(f repo.Finding, ruleIndex int, root sourceRoot, options Options) object {
	result := object{
		"ruleId": ruleID(f), "ruleIndex": ruleIndex, "level": grades[cmp.Or(f.Severity, verdict.Medium)].level,
		"message":             message(cmp.Or(f.Message, f.Rule)),
		"locations":           []object{root.location(f.Path, max(f.Line, 1), f.EndLine)},
		"partialFingerprints": object{"harnessId/v1": f.ID},
		"properties":          object{"severity": f.Severity, "test": f.Test, "development": f.Development},
	}
	if f.Known {
		result["baselineState"] = "unchanged"
	} else if options.Baseline {
		result["baselineState"] = "new"
	}
	var steps []object
	for i, step := range f.Flow {
		if i >= maxSteps/2 && i < len(f.Flow)-maxSteps/2 {
			continue
		}
		at := root.location(cmp.Or(step.Path, f.Path), step.Line, 0)
		if step.Text != "" {
			at["message"] = message(step.Text)
		}
		steps = append(steps, object{"location": at})
	}
	if len(steps) > 0 {
		result["codeFlows"] = []object{{"threadFlows": []object{{"locations": steps}}}}
	}
	return result
}

// Braces make a placeholder, and "[text](address)" a link (sections 3.11.5 and 3.11.6). A backslash escapes a bracket
// only inside a link, and would be shown elsewhere, so a link is broken with a space.
var messageEscapes = strings.NewReplacer("](", "] (", "{", "{{", "}", "}}")

func message(text string) object { return object{"text": messageEscapes.Replace(termtext.Inert(text))} }

// description is a message that is cut to GitHub's limit, though never between two braces.
func description(text string) object {
	if all := []rune(messageEscapes.Replace(termtext.Inert(text))); len(all) > maxDescription {
		return object{"text": strings.TrimRight(string(all[:maxDescription-1]), "{}") + "…"}
	}
	return message(text)
}

// sourceRoot leads from the top of the checkout, where GitHub starts a path, to the scanned folder.
type sourceRoot string

// location leaves columns out, as instruments count them in bytes and SARIF cannot.
func (root sourceRoot) location(name string, line, endLine int) object {
	segments := strings.Split(path.Join(string(root), name), "/")
	for i, segment := range segments {
		// A colon in the first segment would be read as the end of a scheme.
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ":", "%3A")
	}
	physical := object{"artifactLocation": object{"uri": strings.Join(segments, "/"), "uriBaseId": "%SRCROOT%"}}
	if line >= 1 {
		physical["region"] = object{"startLine": line, "endLine": max(line, endLine)}
	}
	return object{"physicalLocation": physical}
}

func notifications(result *repo.Result, root sourceRoot) []object {
	notes := []object{}
	if result.Coverage == repo.NoCoverage {
		notes = append(notes, object{"level": "error", "message": message("No file was read.")})
	}
	if rest := len(result.Findings) - maxResults; rest > 0 {
		text := fmt.Sprintf("The log is full, and lacks the %s of least severity. The JSON report lists all.", spell.Count(rest, "finding"))
		notes = append(notes, object{"level": "warning", "message": message(text)})
	}
	for _, o := range result.Instruments {
		text := message(strings.TrimSuffix(fmt.Sprintf("Instrument %s %s: %s", o.Name, o.Status, o.Reason), ": "))
		switch {
		case broken(o):
			notes = append(notes, object{"level": "error", "message": text})
		case gapped(o):
			notes = append(notes, object{"level": "warning", "message": text})
		case o.Status == verdict.Disabled:
			notes = append(notes, object{"level": "note", "message": text})
		}
	}
	add := func(level, noun, state string, spots []blindSpot) {
		for _, spot := range spots {
			var places []object
			for _, name := range spot.paths[:min(len(spot.paths), placesPerNotification)] {
				places = append(places, root.location(name, 0, 0))
			}
			text := fmt.Sprintf("%s %s: %s", spell.Count(len(spot.paths), noun), state, spot.reason)
			notes = append(notes, object{"level": level, "message": message(text), "locations": places})
		}
	}
	spots := findBlindSpots(result)
	add("warning", "file", "unread", spots.unread)
	add("warning", "file", "read with limits", spots.limited)
	add("note", "file", "unclaimed", spots.unclaimed)
	add("note", "path", "left out", spots.leftOut)
	return notes
}
