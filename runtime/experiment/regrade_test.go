package experiment

import (
	"strings"
	"testing"

	"harness/instruments/verdict"
	"harness/runtime/suite"
	"harness/runtime/trial"
)

func TestAnOraclesProofLastsAsLongAsItsResults(t *testing.T) {
	proof := trial.OracleProof(verdict.Python)
	stored := trial.Manifest{Oracle: []string{"old"}, Tools: map[string]string{proof: "finds a known flaw"}}
	blind := []string{"sh", "-c", `echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"o"}},"results":[]}]}'`}
	for _, oracle := range [][]string{nil, blind} {
		lab := Lab{Suite: &suite.Suite{Tasks: []suite.Task{{Language: verdict.Python}}}, Oracle: oracle}
		m, err := regraded(t.Context(), stored, lab, nil)
		if _, kept := m.Tools[proof]; err != nil || kept != (oracle == nil) {
			t.Errorf("with the oracle %q, the tools are %v (%v)", oracle, m.Tools, err)
		}
	}
}

func TestAFloodOfOracleFindingsIsCutAndStillFails(t *testing.T) {
	sarif := `{"runs":[{"results":[` + strings.Repeat(`{},`, 2*maxOracleFindings) + `{}]}]}`
	lab := Lab{Oracle: []string{"sh", "-c", `echo "$0"`, sarif}}
	report := lab.consult(t.Context(), verdict.Snippet(verdict.Python, "x = 1"))
	var result trial.Trial
	mark(&result, trial.Manifest{Oracle: lab.Oracle}, verdict.Verdict{Code: "x = 1"}, trial.Grade{Oracle: report})
	if len(report.Findings) != maxOracleFindings || result.OracleClean == nil || *result.OracleClean {
		t.Errorf("%d findings are kept, and the trial is %+v", len(report.Findings), result)
	}
}
