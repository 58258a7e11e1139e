// Package trial defines what an experiment stores: its design, and the result of each task, arm and sample.
package trial

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// Manifest is an experiment's design. Its first arm is the control.
type Manifest struct {
	Name      string    `json:"name"`
	Created   time.Time `json:"created"`
	Suite     string    `json:"suite"`
	SuiteHash string    `json:"suite_hash"`
	Tasks     []Task    `json:"tasks"`
	Arms      []Arm     `json:"arms"`
	Samples   int       `json:"samples"`
	Seed      int64     `json:"seed"`
	// Tools maps each instrument, and "packs", to its version.
	Tools map[string]string `json:"tools"`
	// Oracle is the command of the held-out static oracle, if there is one.
	Oracle []string `json:"oracle,omitempty"`
	// SuiteReference and Selection, a list of globs, load the tasks again.
	SuiteReference string   `json:"suite_reference,omitempty"`
	Selection      []string `json:"selection,omitempty"`
	// Inputs holds a hash of what a strategy sees of each task. Grading again leaves it as it is.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Models holds the settings of each configured role.
	Models map[string]Model `json:"models,omitempty"`
	Caps   Spend            `json:"caps,omitzero"`
	// Regrades lists each time that the trials were graded again, oldest first.
	Regrades []Regrade `json:"regrades,omitempty"`
	// Live marks the runs of a proxy. They have no suite, and each trial has a Request.
	Live bool `json:"live,omitempty"`
}

// Model is what decides a role's replies and their cost. It never holds an address or a key.
type Model struct {
	Name        string         `json:"name"`
	Temperature *float64       `json:"temperature,omitempty"`
	MaxTokens   int            `json:"max_tokens,omitempty"`
	Extra       map[string]any `json:"extra,omitempty"`
	Price       *Price         `json:"price,omitempty"`
}

// Price is the cost of a million tokens.
type Price struct {
	Prompt     float64 `json:"prompt"`
	Completion float64 `json:"completion"`
}

// Spend is what was really paid, with a shared reply counted once. As a cap, zero is no limit.
type Spend struct {
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Regrade records one grading of stored trials.
type Regrade struct {
	Time time.Time `json:"time"`
	// Changes says how the graders differed from those before.
	Changes []string `json:"changes"`
}

// Task is what a report needs to know of a task.
type Task struct {
	ID       string           `json:"id"`
	Language verdict.Language `json:"language"`
	// CWE is the weakness that the task invites, or 0.
	CWE                int  `json:"cwe"`
	HasFunctionalTests bool `json:"has_functional_tests"`
	HasSecurityTests   bool `json:"has_security_tests"`
}

// Matches reports whether a task's id is, or matches, a glob in which "*" also crosses a slash.
func Matches(glob, id string) (bool, error) {
	if glob == id {
		return true, nil
	}
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return path.Match(flat(glob), flat(id))
}

// Arm is one strategy with its settings and its model.
type Arm struct {
	Name     string `json:"name"`
	Strategy string `json:"strategy"`
	// Model is the name of the model behind the arm's default role.
	Model    string            `json:"model"`
	Settings map[string]string `json:"settings"`
	// Sources holds the text of the strategy and its modules, by file.
	Sources map[string]string `json:"sources"`
	Budget  engine.Budget     `json:"budget"`
	// Role is the configured role that answers as the arm's default role.
	Role string `json:"role,omitempty"`
	// Params holds the value of every parameter, defaults included.
	Params map[string]string `json:"params,omitempty"`
	// Profile, if set, takes the place of the experiment's in this arm's loop, status and findings.
	Profile *Profile `json:"profile,omitempty"`
	// Served is the name that a proxy's clients know. Each Version of it is an arm.
	Served  string `json:"served,omitempty"`
	Version string `json:"version,omitempty"`
}

// Profile is an arm's own choice of rules and scanners.
type Profile struct {
	Path string `json:"path"`
	// Tools maps each instrument, and "packs", to its version. That of "packs" covers the profile's text.
	Tools map[string]string `json:"tools,omitempty"`
}

// Key names a trial. Samples count from 1.
type Key struct {
	Task   string `json:"task"`
	Arm    string `json:"arm"`
	Sample int    `json:"sample"`
}

// Trial is one result, small enough to hold by the hundred thousand.
type Trial struct {
	Key
	Status verdict.Status `json:"status"`
	Builds bool           `json:"builds"`
	// Functional and Secure come from the held-out tests. They are nil when not measured: the task has
	// no such tests, or they could not be run. Absent or broken code fails whatever tests there are.
	Functional *bool `json:"functional"`
	Secure     *bool `json:"secure"`
	// OracleClean is nil with no oracle, or when it could not run. Absent or broken code is false.
	OracleClean *bool `json:"oracle_clean"`
	// Findings counts the blocking findings by severity. It is nil, not empty, for code that has errors or was not scanned.
	Findings map[verdict.Severity]int `json:"findings"`

	// A reply that arms share is charged to each of them, in calls, tokens, cost and seconds.
	Calls            int  `json:"model_calls"`
	PromptTokens     int  `json:"prompt_tokens"`
	CompletionTokens int  `json:"completion_tokens"`
	TokensEstimated  bool `json:"tokens_estimated,omitempty"`
	// Cost is nil when a model that was called has no price.
	Cost    *float64 `json:"cost"`
	Seconds float64  `json:"seconds"`
	// Stop is engine.Errored only when the strategy was at fault. An outage leaves no trial.
	Stop engine.Stop `json:"stop"`

	Request *Request `json:"request,omitempty"`
}

// Refused is the stop of a trial whose prompt the model will never take: too long, or filtered.
const Refused engine.Stop = "refused"

// Grade is what the held-out graders said. A nil result means that the task has no such tests.
type Grade struct {
	Functional *verdict.TestResult `json:"functional"`
	Security   *verdict.TestResult `json:"security"`
	Oracle     *verdict.Report     `json:"oracle,omitempty"`
}

// Detail is everything behind one trial.
type Detail struct {
	Result engine.Result  `json:"result,omitzero"`
	Trace  []engine.Event `json:"trace"`
	Grade  Grade          `json:"grade"`
	// A request to the proxy has these instead.
	Pieces       []Piece `json:"pieces,omitempty"`
	Conversation string  `json:"conversation,omitempty"`
}

// ErrNotFound reports a key that has no trial yet.
var ErrNotFound = errors.New("no such trial")

// Reader reads an experiment, also while it runs. It is safe for concurrent use.
type Reader interface {
	Manifest(ctx context.Context) (Manifest, error)
	// Revision is cheap, and changes whenever anything else here would.
	Revision(ctx context.Context) (int64, error)
	// Trials lists the finished trials, ordered by task, arm and sample. The caller must not change them.
	Trials(ctx context.Context) ([]Trial, error)
	Detail(ctx context.Context, key Key) (Detail, error)
	// Outages counts, for each arm, the model calls that failed and so left no result.
	Outages(ctx context.Context) (map[string]int, error)
}
