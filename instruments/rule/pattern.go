// Package rule defines the language in which packs tell the engines what to look for.
package rule

// Pattern picks out places in code. It has exactly one of Use, Call, Value, Assign, Literal, Parameter and Return.
//
// Names are qualified, after imports and aliases are resolved, and "*" in one stands for any text:
//
//	Go          os.Open, database/sql.DB.Query, net/http.Request.URL, github.com/gin-gonic/gin.Context.Query
//	            (a method or field follows its named type; a /vN at the end of a package's path is left out)
//	Python      eval, os.system, flask.request.args, sqlite3.connect().cursor().execute, *.execute
//	JavaScript  eval, child_process.exec, express().get, document.write, *.innerHTML
//	            (no "node:"; require, import and new resolve alike; "window." and "globalThis." are left out)
//
// In Python and JavaScript "()" stands for a call's result and "[]" for an item, and an object of unknown origin is "?".
type Pattern struct {
	// Use stands for all the patterns of a fact, to which any pack of the language can add.
	Use string `yaml:"use,omitempty"`

	// Call matches a call, or a construction, of any of these names.
	Call []string `yaml:"call,omitempty"`
	// Value matches a read of any of these names. As a source it taints all that is read from it.
	Value []string `yaml:"value,omitempty"`
	// Assign matches a write to a field, attribute or item, also in a Go composite literal or a JSX attribute. A plain
	// variable goes by its own name. Its operands are "value", "receiver" and, for an item, "key".
	Assign []string `yaml:"assign,omitempty"`
	// Literal matches a Go composite literal of any of these types. Its operands are its fields, with what is
	// assigned to them later in the function.
	Literal []string `yaml:"literal,omitempty"`
	// Parameter matches parameters of the functions that it describes.
	Parameter *Function `yaml:"parameter,omitempty"`
	// Return matches what those functions return. Its operand is "value".
	Return *Function `yaml:"return,omitempty"`

	// Arg lists the operands that matter: those that must not be tainted (a sink), that are checked (a guard), or that
	// are filled with input (a source; with none, its result). An operand is a position from 0 ("0"), that and all later
	// ones ("1.."), a keyword, "receiver", or "*" for every argument; ".key" after one steps into a dictionary, object,
	// list or struct ("1.shell", "0.0").
	Arg []string `yaml:"arg,omitempty"`
	// When holds conditions that must all be met.
	When []Condition `yaml:"when,omitempty"`

	// Outcome says when a guard vouches for its operand: "true", "false", or "returns" (with no exception, or a nil error).
	Outcome string `yaml:"outcome,omitempty"`
	// As gives a matched parameter a qualified name, so that other patterns can speak of it ("express.Request").
	As string `yaml:"as,omitempty"`
}

// Function describes functions, and some of their parameters. Every field that is set must fit.
type Function struct {
	// Entry fits a function that others may call with anything: one that is public, or that nothing but main calls.
	// It fits only in a snippet, and never in a source that is part of a larger program.
	Entry bool `yaml:"entry,omitempty"`
	// Decorator, PassedTo and Base are qualified names: of a decorator, of a call that is given the function, and of
	// a base of the method's class.
	Decorator []string `yaml:"decorator,omitempty"`
	PassedTo  []string `yaml:"passed_to,omitempty"`
	Base      []string `yaml:"base,omitempty"`
	// Function is a regular expression for the function's name.
	Function string `yaml:"function,omitempty"`

	// Index, Name (a regular expression) and Type (qualified names of its type or annotation) choose parameters.
	// A method's receiver is not counted.
	Index *int     `yaml:"index,omitempty"`
	Name  string   `yaml:"name,omitempty"`
	Type  []string `yaml:"type,omitempty"`
	// Route chooses a parameter by how the function's decorators declare it. It is a regular expression, in which
	// NAME stands for the parameter's name, that each decorator's constant first argument must hold if it has that
	// name, as one must: "<int:NAME>". Go lacks it.
	Route string `yaml:"route,omitempty"`
}

// Condition tests an operand. Every field that is set must hold.
type Condition struct {
	// Arg lists the ways to write the operand, such as its position and its keyword. One of them must pass. With none,
	// the condition is about the pattern's own Arg.
	Arg []string `yaml:"arg,omitempty"`

	// Present tests whether the operand is given at all.
	Present *bool `yaml:"present,omitempty"`
	// Is is a regular expression for the whole of a value that the operand may have, after constants are folded: a
	// string's text, a number, true, false, null, or the qualified name of what it refers to.
	Is string `yaml:"is,omitempty"`
	// Below and Bits test a folded number: that it is less, or that it has any of these bits set.
	Below *int64 `yaml:"below,omitempty"`
	Bits  *int64 `yaml:"bits,omitempty"`
	// Constant tests whether the operand is fixed by the source text, as a literal or a never-filled buffer is.
	Constant *bool `yaml:"constant,omitempty"`
	// Text is a regular expression to find in a string that is being built, where each unknown part is the byte 0.
	// "^https://[^/\\x00]+/" is a URL whose host is fixed.
	Text string `yaml:"text,omitempty"`
	// Before is like Text, but is found in what comes before a tainted part. "^$" is a string that starts with input.
	Before string `yaml:"before,omitempty"`
	// Type lists qualified names of the operand's static type, without its pointer. A type with no name is spelled as
	// in Go ("[]byte", "any"). Only Go has it.
	Type []string `yaml:"type,omitempty"`
	// From holds if the operand was made from the result of a call, or from a value, with one of these names.
	From []string `yaml:"from,omitempty"`
	// Tainted tests whether the rule's sources reach the operand.
	Tainted *bool `yaml:"tainted,omitempty"`
	// Named is a word list. It holds if a variable, parameter, field or key that the operand came from has one of its
	// words in its name. The operand "result" is named by what the result is stored in, and "function" by the function around.
	Named string `yaml:"named,omitempty"`
	// Nearby holds if one of these patterns matches in the same function, and Anywhere if one does in the same source.
	Nearby   []Pattern `yaml:"nearby,omitempty"`
	Anywhere []Pattern `yaml:"anywhere,omitempty"`

	// Not holds if its condition does not, and Any if one of its conditions does. Both inherit Arg.
	Not *Condition  `yaml:"not,omitempty"`
	Any []Condition `yaml:"any,omitempty"`
}

// Taint finds input that reaches a sink.
//
// A call that the engine knows nothing of passes the taint of its receiver and arguments to its result. Numbers and
// booleans carry none. Being found equal to, or a member of, something untainted is a guard for every rule.
type Taint struct {
	Sources []Pattern `yaml:"sources"`
	Sinks   []Pattern `yaml:"sinks"`
	// Sanitizers are calls whose result is safe for this rule, and values that are.
	Sanitizers []Pattern `yaml:"sanitizers,omitempty"`
	// Guards are calls that make their operand safe for this rule, only on the paths where they gave their Outcome.
	// The guard of a part, or of a normal form, also covers the value that it was taken from.
	Guards []Pattern `yaml:"guards,omitempty"`
	// Dangerous lists the characters that an attack needs. A value is safe once a fixed regular expression has matched
	// the whole of it, or stripped it, so that it can hold none of them.
	Dangerous string `yaml:"dangerous,omitempty"`
}

// Detector is how one language finds one rule's flaw. It fires wherever any of its parts does.
type Detector struct {
	Match []Pattern `yaml:"match,omitempty"`
	Taint []Taint   `yaml:"taint,omitempty"`
	// Query is a tree-sitter query, whose capture @finding is the place. (#resolves? @node "NAME") tests a qualified name.
	Query string `yaml:"query,omitempty"`
	// Regex is a regular expression over the file's text.
	Regex string `yaml:"regex,omitempty"`
	// Routes is one of RouteFlaws. It is judged over a whole project, by the RouteFacts.
	Routes string `yaml:"routes,omitempty"`
}

// Set is all that an engine needs for one language, with every Use replaced by its patterns. It is never changed.
type Set struct {
	// Hash differs between any two sets, so that an engine can keep what it has compiled.
	Hash string
	// Detectors is keyed by rule id.
	Detectors map[string]Detector
	// Names holds the Parameter patterns that have As. They apply to every rule.
	Names []Pattern
	// Words holds the word lists, in lower case.
	Words map[string][]string
	// Routing holds the names in each of the RouteFacts.
	Routing map[string][]string
	// Stubs holds Go declarations by import path. They stand in for a module that is not installed, so that its
	// users are scanned although their build stays unmeasured.
	Stubs map[string]string
}
