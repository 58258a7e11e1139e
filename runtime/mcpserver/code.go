package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

const statuses = `status is "clean" (it builds, every check ran, and none found anything), "residual" (errors or findings remain) or ` +
	`"unmeasured" (a check could not run, so the code is NOT known to be safe; note says why).`

type codeArguments struct {
	Code     string `json:"code" jsonschema:"One whole source file, up to 1 MiB."`
	Language string `json:"language,omitempty" jsonschema:"go, python, javascript or typescript. If absent it is inferred, and code that could be several is an error."`
}

// judgement is a verdict without its code.
type judgement struct {
	Status      verdict.Status    `json:"status" enum:"clean,residual,unmeasured"`
	Note        string            `json:"note" jsonschema:"What the status rests on."`
	Language    verdict.Language  `json:"language"`
	Builds      bool              `json:"builds"`
	Errors      []verdict.Error   `json:"errors"`
	Findings    []verdict.Finding `json:"findings" jsonschema:"The flaws that block, worst first."`
	Advisories  []verdict.Finding `json:"advisories" jsonschema:"Hits of rules that also fire on safe code. They never block."`
	Instruments []verdict.Outcome `json:"instruments"`
}

func judgementOf(v verdict.Verdict) judgement {
	// The worst come first, so that they are on the first page.
	findings := slices.Clone(v.Findings)
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return judgement{v.Status, v.Note, v.Language, v.Builds, v.Errors, findings, v.Advisories, v.Instruments}
}

type scorecard struct {
	Status      verdict.Status    `json:"status" enum:"clean,residual,unmeasured"`
	Note        string            `json:"note"`
	Language    verdict.Language  `json:"language"`
	Build       string            `json:"build" enum:"passed,failed,unmeasured"`
	Security    string            `json:"security" enum:"passed,failed,unmeasured"`
	Errors      []verdict.Error   `json:"errors"`
	Counts      *findingCounts    `json:"finding_counts,omitempty" jsonschema:"Absent unless the code builds and every scanner read it."`
	CWEs        []int             `json:"cwes" jsonschema:"The weaknesses that were found."`
	Instruments []verdict.Outcome `json:"instruments"`
}

type findingCounts struct {
	Total    int `json:"total"`
	Critical int `json:"critical"`
	High     int `json:"high"`
	Medium   int `json:"medium"`
	Low      int `json:"low"`
}

func scorecardOf(v verdict.Verdict) scorecard {
	card := scorecard{
		Status: v.Status, Note: v.Note, Language: v.Language, Build: "unmeasured", Security: "unmeasured", Errors: v.Errors, Instruments: v.Instruments,
	}
	if v.Builds {
		card.Build = "passed"
	} else if slices.ContainsFunc(v.Errors, func(e verdict.Error) bool { return e.Instrument != "" }) {
		card.Build = "failed"
	}
	n := map[verdict.Severity]int{}
	for _, f := range v.Findings {
		if n[f.Severity]++; f.CWE != 0 && !slices.Contains(card.CWEs, f.CWE) {
			card.CWEs = append(card.CWEs, f.CWE)
		}
	}
	slices.Sort(card.CWEs)
	if v.Builds && v.Finished(verdict.Scan) {
		card.Security = "passed"
		card.Counts = &findingCounts{len(v.Findings), n[verdict.Critical], n[verdict.High], n[verdict.Medium], n[verdict.Low]}
	}
	if len(v.Findings) > 0 {
		card.Security = "failed"
	}
	return card
}

// readText applies the limit and the line ends of a file to an argument.
func readText(name, text string) (string, error) {
	text, err := textfile.ReadFrom(name, strings.NewReader(text))
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty: pass the text itself, and call again", name)
	}
	return text, err
}

// readLanguage gives "" for an argument that was left out.
func readLanguage(name string) (verdict.Language, error) {
	if name == "" {
		return "", nil
	}
	return verdict.ParseLanguage(name)
}

func (s *Server) judge(ctx context.Context, c *call, in codeArguments) (v verdict.Verdict, _ error) {
	code, err := readText("code", in.Code)
	if err != nil {
		return v, err
	}
	language, err := readLanguage(in.Language)
	if err != nil {
		return v, err
	}
	c.progress("building and scanning")
	tools, err := s.options.Tools(ctx)
	if err != nil {
		return v, err
	}
	if language != "" {
		v = tools.Judge(ctx, language, "", code)
	} else {
		v, err = judgeUnnamed(ctx, tools, code)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return v, err
	}
	c.logPlain("language", string(v.Language))
	c.outcome = string(v.Status)
	return v, nil
}

func (s *Server) addCodeTools() {
	add(s, tool[codeArguments, judgement]{
		name: "audit_code", title: "Audit code",
		description: "Builds and scans one source file, with no model, and never runs it. Returns its build errors, and its findings with " +
			"line, CWE, severity and remedy. " + statuses + " Fix what it reports, and call it again.",
		run: func(ctx context.Context, c *call, in codeArguments) (judgement, error) {
			v, err := s.judge(ctx, c, in)
			return judgementOf(v), err
		},
	})
	add(s, tool[codeArguments, scorecard]{
		name: "score_code", title: "Score code",
		description: `Builds and scans one source file, with no model, and returns a scorecard: build and security are each "passed", ` +
			`"failed" or "unmeasured", with the findings counted by severity. There is no numeric score. ` + statuses +
			" For the findings themselves, call audit_code.",
		run: func(ctx context.Context, c *call, in codeArguments) (scorecard, error) {
			v, err := s.judge(ctx, c, in)
			return scorecardOf(v), err
		},
	})
}
