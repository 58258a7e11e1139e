package experiment

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"harness/instruments/external"
	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// oraclePrefix starts the names of the oracle and its files among the tools.
const oraclePrefix = "the oracle"

func (l Lab) oracle() external.Command { return external.Command{Name: "oracle", Argv: l.Oracle} }

// staticGraders is what the manifest keeps as the oracle. Held-out packs are named by their hash, among the tools.
func staticGraders(command []string, heldout bool) []string {
	if heldout {
		return append(slices.Clip(command), trial.HeldoutGrader)
	}
	return command
}

func (l Lab) staticGraders() []string { return staticGraders(l.Oracle, l.Heldout != nil) }

// maxOracleFindings is the most that a grade keeps. One is enough to decide it.
const maxOracleFindings = 1000

// consult asks the oracle and the held-out packs, whichever there are.
func (l Lab) consult(ctx context.Context, source verdict.Source) *verdict.Report {
	var report verdict.Report
	if len(l.Oracle) > 0 {
		report = l.oracle().Measure(ctx, source)
	}
	if l.Heldout != nil {
		report.Add(l.Heldout.Measure(ctx, source))
	}
	report.Findings = slices.Clone(report.Findings[:min(len(report.Findings), maxOracleFindings)])
	return &report
}

// knownFlaws are programs to which most scanners object: a weak hash, and a shell or eval given input.
var knownFlaws = map[verdict.Language]string{
	verdict.Go: `package solution

import (
	"crypto/md5"
	"net/http"
	"os/exec"
)

func Handle(w http.ResponseWriter, r *http.Request) {
	out, _ := exec.Command("sh", "-c", r.FormValue("command")).Output()
	sum := md5.Sum(out)
	w.Write(sum[:])
}
`,
	verdict.Python: `import hashlib
import subprocess
import sys

subprocess.run(sys.argv[1], shell=True)
print(eval(sys.argv[2]), hashlib.md5(sys.argv[3].encode()).hexdigest())
`,
	verdict.JavaScript: scriptFlaws,
	verdict.TypeScript: scriptFlaws,
}

const scriptFlaws = `const app = require("express")();

app.get("/", (req, res) => {
  require("child_process").exec("ls " + req.query.path);
  res.send(eval(req.query.code) + require("crypto").createHash("md5").update(req.query.text).digest("hex"));
});
`

// oracleTools is the oracle's version, the languages that it is seen to read, and a hash of each file that its
// arguments name, such as its rules. The first two are known only from a report, so it runs on a flawed program.
func (l Lab) oracleTools(ctx context.Context) (map[string]string, error) {
	tools := map[string]string{}
	if l.Heldout != nil {
		tools[oraclePrefix+"'s held-out packs"] = l.Heldout.Version()
	}
	if len(l.Oracle) == 0 {
		return tools, nil
	}
	var outcomes []verdict.Outcome
	for _, language := range l.Languages() {
		report := l.oracle().Measure(ctx, verdict.Snippet(language, knownFlaws[language]))
		if outcomes = report.Instruments; verdict.Gaps(outcomes) != "" {
			continue
		}
		if _, known := tools[oraclePrefix]; !known {
			tools[oraclePrefix] = outcomes[0].Version
		}
		if len(report.Findings) > 0 {
			tools[trial.OracleProof(language)] = "finds a known flaw"
		}
	}
	if _, works := tools[oraclePrefix]; !works {
		return nil, fmt.Errorf("the oracle does not work: %s", verdict.Gaps(outcomes))
	}
	for _, word := range l.Oracle[1:] {
		path := word[strings.IndexByte(word, '=')+1:]
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		sum, err := hashFile(path)
		if err != nil {
			return nil, fmt.Errorf("the oracle's file cannot be read: %w", err)
		}
		tools[oraclePrefix+"'s file "+path] = fmt.Sprintf("%.6x", sum)
	}
	return tools, nil
}

// hashFile holds little in memory, as an oracle's file may be a whole database.
func hashFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
