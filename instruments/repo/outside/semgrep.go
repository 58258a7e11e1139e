package outside

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"harness/instruments/external"
	"harness/instruments/repo"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
)

const (
	semgrepName = "semgrep"
	// maxRuleBytes bounds one file of rules. YAML can take a hundred times its size to parse.
	maxRuleBytes = 4 << 20
)

// Semgrep runs the user's rules. With none it is disabled.
type Semgrep struct {
	// Command is the program, if not "semgrep".
	Command string
	// Rules lists YAML files, and folders of them.
	Rules []string
}

// Scan implements repo.Outside.
func (s Semgrep) Scan(ctx context.Context, root string, files []repo.File) (verdict.Outcome, []repo.Finding, []string) {
	if len(s.Rules) == 0 {
		return outcome(semgrepName, verdict.Disabled, "give it rules with --semgrep"), nil, nil
	}
	return scan(semgrepName, cmp.Or(s.Command, semgrepName), root, func(w workspace, r *report) error {
		rules, err := loadRules(s.Rules)
		if err != nil {
			return err
		}
		if err := copyTree(ctx, w, files, r); err != nil {
			return err
		}
		args := []string{
			"scan", "--json", "--oss-only", "--metrics=off", "--disable-version-check", "--disable-nosem", "--no-git-ignore",
			"--no-rewrite-rule-ids", "--max-target-bytes=0", "--project-root=" + copyFolder,
		}
		for _, file := range rules.files {
			args = append(args, "--config="+file)
		}
		env := []string{
			"SEMGREP_SETTINGS_FILE=" + filepath.Join(w.scratch, "settings.yml"), "SEMGREP_LOG_FILE=" + filepath.Join(w.scratch, "log"),
		}
		data, exit, err := w.process(env, append(args, copyFolder)...).Run(ctx)
		if err != nil {
			return err
		}
		var output semgrepOutput
		if err := json.Unmarshal(data, &output); err != nil || output.Paths.Scanned == nil {
			return cmp.Or(exit, errors.New("its output is not Semgrep's JSON report: check the command"))
		}
		r.version = fmt.Sprintf("%s+rules.%.6x", output.Version, rules.digest.Sum(nil))
		if err := cmp.Or(output.failure(), exit); err != nil {
			return err
		}
		output.addTo(r, rules.messages)
		return nil
	})
}

const copyFolder = "tree"

func copyTree(ctx context.Context, w workspace, files []repo.File, r *report) error {
	for _, file := range files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if name := path.Base(file.Path); name == ".gitignore" || strings.Contains(file.Path, ".semgrepignore") {
			continue
		}
		data, err := w.load(file.Path)
		if err == nil {
			if err := w.store(path.Join(copyFolder, file.Path), data); err != nil {
				return err
			}
		} else if file.Status != repo.Unclaimed {
			r.miss(file.Path, err)
		}
	}
	// With no such file, Semgrep would skip tests and vendored code.
	return w.store(copyFolder+"/.semgrepignore", nil)
}

type ruleSet struct {
	files []string
	// messages are as their authors wrote them. Semgrep's have the matched code, maybe a secret, in place of $VARIABLES.
	messages map[string]string
	// digest goes into the version, so that a finding that goes with its rule is not taken for fixed.
	digest hash.Hash
}

type semgrepRule struct{ ID, Message string }

// UnmarshalYAML stops at the first that is no rule. The decoder would keep a message for each.
func (r *semgrepRule) UnmarshalYAML(node *yaml.Node) error {
	type plain semgrepRule
	if node.Decode((*plain)(r)) != nil {
		return fmt.Errorf("line %d: a rule was expected, with text for its id and message", node.Line)
	}
	return nil
}

func loadRules(paths []string) (*ruleSet, error) {
	set := &ruleSet{messages: map[string]string{}, digest: sha256.New()}
	for _, start := range paths {
		found, err := ruleFiles(start)
		if err != nil {
			return nil, fmt.Errorf("rules must be a local file or folder: %w", err)
		}
		before := len(set.files)
		for _, file := range found {
			var content struct {
				Rules []semgrepRule
			}
			data, err := textfile.ReadBytes(file, maxRuleBytes)
			if err != nil {
				return nil, err
			}
			if err := yamlfile.Unmarshal(data, &content); err != nil {
				return nil, fmt.Errorf("the rules in %s: %w", file, err)
			}
			for _, rule := range content.Rules {
				set.messages[rule.ID] = strings.TrimSpace(rule.Message)
			}
			if len(content.Rules) > 0 {
				set.files = append(set.files, file)
				set.digest.Write(data)
			}
		}
		if len(set.files) == before {
			return nil, fmt.Errorf("%s holds no Semgrep rules: name a YAML file with a list of rules, or a folder of them", start)
		}
	}
	return set, nil
}

// ruleFiles returns absolute paths, which Semgrep cannot take for names in its registry.
func ruleFiles(start string) (files []string, err error) {
	if start, err = filepath.Abs(start); err != nil {
		return nil, err
	}
	switch info, err := os.Stat(start); {
	case err != nil || info.Mode().IsRegular():
		return []string{start}, err
	case !info.IsDir(): // Semgrep reads the rules again, and would wait on a pipe that is now empty.
		return nil, fmt.Errorf("%s is a pipe or a device", start)
	}
	err = fs.WalkDir(os.DirFS(start), ".", func(name string, entry fs.DirEntry, err error) error {
		ext := path.Ext(name)
		// Beside a rule for YAML, NAME.test.yaml is the code that tests it.
		if err == nil && !entry.IsDir() && (ext == ".yaml" || ext == ".yml") && !strings.Contains(entry.Name(), ".test.") {
			files = append(files, filepath.Join(start, name))
		}
		return err
	})
	return files, err
}

type semgrepOutput struct {
	Version string
	Results []struct {
		Rule       string `json:"check_id"`
		Path       string
		Start, End struct{ Line, Col int }
		Extra      struct {
			Severity string
			Metadata struct{ CWE any }
		}
	}
	Errors []struct{ Level, Message, Path string }
	Paths  struct{ Scanned []string }
}

func inTree(copied string) (string, bool) { return strings.CutPrefix(copied, copyFolder+"/") }

// failure is a problem with the rules or the run, rather than with one file.
func (o semgrepOutput) failure() error {
	for _, problem := range o.Errors {
		if _, ok := inTree(problem.Path); !ok {
			return fmt.Errorf("it could not run every rule: %.300s", problem.Message)
		}
	}
	return nil
}

var semgrepSeverities = map[string]verdict.Severity{
	"CRITICAL": verdict.Critical, "ERROR": verdict.High, "HIGH": verdict.High, "INFO": verdict.Low, "LOW": verdict.Low,
}

func (o semgrepOutput) addTo(r *report, messages map[string]string) {
	failed := map[string]bool{}
	for _, problem := range o.Errors {
		if file, _ := inTree(problem.Path); !failed[file] {
			failed[file] = true
			// Its own message quotes the code.
			r.miss(file, "a syntax error or a limit")
		}
	}
	for _, copied := range o.Paths.Scanned {
		if file, _ := inTree(copied); !failed[file] && file != ".semgrepignore" {
			r.read = append(r.read, file)
		}
	}
	for _, result := range o.Results {
		file, _ := inTree(result.Path)
		r.findings = append(r.findings, repo.Finding{Finding: verdict.Finding{
			Instrument: semgrepName, Rule: result.Rule, Message: cmp.Or(messages[result.Rule], "matches "+result.Rule),
			Severity: cmp.Or(semgrepSeverities[result.Extra.Severity], verdict.Medium),
			CWE:      external.CWE(fmt.Sprint(result.Extra.Metadata.CWE)),
			Path:     file, Line: result.Start.Line, Column: result.Start.Col, EndLine: result.End.Line,
		}})
	}
	slices.SortStableFunc(r.findings, byPlace)
}

func byPlace(a, b repo.Finding) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Rule, b.Rule))
}
