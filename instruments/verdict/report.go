package verdict

import (
	"context"
	"slices"
)

// Instrument measures source code. One may speak for several named tools that share a parse.
// It is safe for concurrent use.
type Instrument interface {
	// Probe names each tool with its version: Completed if it can run here, else why not. It is cheap to repeat.
	Probe(ctx context.Context) []Outcome
	// Measure reports one outcome for each tool that Probe names. A failure is an outcome, never an empty report.
	Measure(ctx context.Context, source Source) Report
}

// Report is what instruments saw in one source.
type Report struct {
	Errors       []Error       `json:"errors"`
	Findings     []Finding     `json:"findings"`
	Advisories   []Finding     `json:"advisories"`
	Instruments  []Outcome     `json:"instruments"`
	Declarations []Declaration `json:"declarations"`
	// Unresolved lists the imports that kept the build from being measured.
	Unresolved []string `json:"unresolved,omitempty"`
}

// Add appends another instrument's report.
func (r *Report) Add(other Report) {
	r.Errors = append(r.Errors, other.Errors...)
	r.Findings = append(r.Findings, other.Findings...)
	r.Advisories = append(r.Advisories, other.Advisories...)
	r.Instruments = append(r.Instruments, other.Instruments...)
	r.Declarations = append(r.Declarations, other.Declarations...)
	r.Unresolved = append(r.Unresolved, other.Unresolved...)
}

// Error is a reason why code is not a program. Lines and columns count from 1, and 0 means the whole file.
type Error struct {
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	// Instrument is empty when the host itself objects, as it does to a stub.
	Instrument string `json:"instrument,omitempty"`
}

// Severity is a step on the one scale that all instruments share.
type Severity string

// The severities, worst first.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Rank grows with severity, and is 0 for a word that is not on the scale.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Low, Medium, High, Critical}, s) + 1
}

// Finding is one flaw at one place.
type Finding struct {
	ID         string   `json:"id"`
	Rule       string   `json:"rule"`
	CWE        int      `json:"cwe"`
	Severity   Severity `json:"severity"`
	Path       string   `json:"path"`
	Line       int      `json:"line"`
	Column     int      `json:"column"`
	Message    string   `json:"message"`
	Remedy     string   `json:"remedy"`
	Instrument string   `json:"instrument"`
	// Flow leads from the source of the input to the sink.
	Flow []Step `json:"flow,omitempty"`
	// Also names the other rules that saw this flaw, as "instrument/rule".
	Also []string `json:"also,omitempty"`
	// EndLine is the last line of the flawed expression, where the instrument knows it.
	EndLine int `json:"end_line,omitempty"`
	// Quarantine says why an advisory does not block.
	Quarantine string `json:"quarantine,omitempty"`
}

// Step is one place that tainted input passes.
type Step struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Text names what is there, such as "flask.request.args" or "query". It never quotes a literal.
	Text string `json:"text"`
}

// State says how far a tool got.
type State string

// The states of a tool. Only Completed counts towards a clean verdict.
const (
	Completed     State = "completed"
	Unavailable   State = "unavailable"
	Failed        State = "failed"
	Disabled      State = "disabled"
	NotApplicable State = "not_applicable"
)

// Stage is the question that a tool answers.
type Stage string

// The stages of a measurement.
const (
	Build Stage = "build"
	Scan  Stage = "scan"
)

// Outcome is how one tool fared.
type Outcome struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Stage   Stage  `json:"stage"`
	Status  State  `json:"status"`
	// Reason says what went wrong and what to do, unless the tool completed.
	Reason string `json:"reason,omitempty"`
}

// Kind is the sort of thing that a declaration introduces.
type Kind string

// The kinds of declaration.
const (
	Function Kind = "function"
	Method   Kind = "method"
	Type     Kind = "type"
	Value    Kind = "value"
	// Statements stands for all the top-level code of a script that does something, and has no name.
	Statements Kind = "statements"
)

// Body says how much a function or method does.
type Body string

// The grades of a body.
const (
	// Stub does nothing, or only fails: pass, a bare or nil return, a lone panic or raise.
	Stub Body = "stub"
	// Constant only returns or prints fixed values.
	Constant Body = "constant"
	// Working is every other body.
	Working Body = "working"
	// Unread is a body in code that does not parse.
	Unread Body = "unread"
)

// Declaration is a top-level name, or a method named "Type.method".
type Declaration struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Line int    `json:"line"`
	Body Body   `json:"body,omitempty"`
}
