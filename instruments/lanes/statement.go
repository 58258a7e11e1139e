package lanes

import (
	"fmt"
	"strconv"
	"strings"
)

// unknown stands in a value's text for a part that is not fixed.
const unknown = "\x00"

// value is an operand.
type value struct {
	// text has the file's own variables filled in, and written does not.
	text, written string
	// name is the variable or key that holds it.
	name string
	// from names the commands and variables that it was made from.
	from []string
}

func literal(text string) value { return value{text: text, written: text} }

// statement is what every format is lowered to: a call, or an assignment.
type statement struct {
	assign   bool
	name     string
	line     int
	args     []value
	keywords []keyword
}

// keyword is an operand with a name. A map of them would take five times the memory.
type keyword struct {
	key   string
	value value
}

func call(name string, line int, args ...value) statement {
	return statement{name: name, line: line, args: args}
}

func assignment(name string, line int, v value) statement {
	v.name = name
	return statement{assign: true, name: name, line: line, keywords: []keyword{{"key", literal(name)}, {"value", v}}}
}

// operands gives the values that a pattern's "arg" names.
func (s statement) operands(arg string) []value {
	if arg, found := strings.CutSuffix(arg, ".written"); found {
		var values []value
		for _, v := range s.operands(arg) {
			v.text = v.written
			values = append(values, v)
		}
		return values
	}
	for _, k := range s.keywords {
		if k.key == arg {
			return []value{k.value}
		}
	}
	if arg == "*" {
		return s.args
	}
	position, onward := strings.CutSuffix(arg, "..")
	if position == "" || position[0] > '9' {
		return nil
	}
	i, err := strconv.Atoi(position)
	switch {
	case err != nil || i < 0 || i >= len(s.args):
		return nil
	case onward:
		return s.args[i:]
	}
	return s.args[i : i+1]
}

// unparsable never quotes the file, as a parser's own message might, since the text may be a secret.
func unparsable(line int, what string) error { return fmt.Errorf("line %d: %s", max(line, 1), what) }
