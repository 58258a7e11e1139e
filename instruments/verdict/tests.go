package verdict

// TestStatus is how code fared against a set of tests.
type TestStatus string

// The statuses of a test run. Whatever the code itself causes (no build, a crash, a limit) is TestsFailed;
// TestsUnmeasured is only for a fault on our side, such as a missing sandbox.
const (
	TestsPassed     TestStatus = "passed"
	TestsFailed     TestStatus = "failed"
	TestsUnmeasured TestStatus = "unmeasured"
)

// TestCase is one test's result.
type TestCase struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Skipped is set if all or part of the test was skipped, and none of it failed. It has not passed.
	Skipped bool   `json:"skipped,omitempty"`
	Message string `json:"message,omitempty"`
}

// TestResult is the result of one set of tests. It passes only if there are tests, and each ran and passed.
type TestResult struct {
	Status TestStatus `json:"status"`
	Cases  []TestCase `json:"cases"`
	// Output is what the build and the tests printed, cut to a limit.
	Output string `json:"output"`
	// Reason says why the set did not pass and, if it is unmeasured, what to do.
	Reason string `json:"reason,omitempty"`
}
