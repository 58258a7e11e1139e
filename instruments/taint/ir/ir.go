// Package ir is the small language-neutral tree that front ends lower code to, and that the taint engine runs.
//
// Statements and expressions are both Nodes. A front end lowers what has no Node of its own to an Opaque of its
// parts, so that no call goes unseen. A nil Node is allowed anywhere, and is an unknown, untainted value.
package ir

import "harness/instruments/syntax"

// Node is a pointer to one of this package's structs that embeds a Span.
type Node interface{ Place() Span }

// Span is where a node is written. Lower with syntax.Node's own Span.
type Span = syntax.Span

// Const is a literal: a string, an int64, a float64, a bool, or nil for None, null and undefined.
type Const struct {
	Span
	Value any
}

// Regex is a regular expression literal. It is named "RegExp()", as is the result of a call of RegExp.
type Regex struct {
	Span
	Pattern, Flags string
}

// Name is a variable. One that nothing binds is a global of that qualified name, such as "eval" or "document".
// "this" and "super" are Names too, which a Method binds.
type Name struct {
	Span
	ID string
}

// Import is a module. It is a file of the source if one fits ("./db", ".db", "app.db"), and otherwise has Module
// as its qualified name. `from a import b as c` and `import {b as c} from "a"` are both c = Attr{Import{a}, b},
// and require("a"), `import * as c` and a default import are all Import{a}.
//
// A file offers its top-level variables, and what it assigns to `exports.x` or `module.exports`; lower
// `export default x` to module.exports = x.
type Import struct {
	Span
	Module string
	// Star makes all the module's names visible, as a statement.
	Star bool
}

// Attr is Object.Name.
type Attr struct {
	Span
	Object Node
	Name   string
}

// Index is Object[Key]. In JavaScript the engine treats a constant string key as an Attr.
type Index struct {
	Span
	Object, Key Node
	// Optional is as in a Call.
	Optional bool
}

// Slice is Object[Low:High:Step].
type Slice struct {
	Span
	Object, Low, High, Step Node
}

// Item is an argument, an element of a list, or an entry of a dictionary or an object.
type Item struct {
	// Key is an entry's key, or a Const that holds an argument's keyword.
	Key   Node
	Value Node
	// Spread marks *x and ...x. Keywords marks **x among arguments.
	Spread, Keywords bool
}

// Call is a call or a construction. A tagged template is a call with a List of its texts, and then its values.
type Call struct {
	Span
	Callee Node
	Args   []Item
	// Awaited marks the operand of an await, and Dropped a call that is a whole statement.
	Awaited, Dropped bool
	// Optional marks a call after "?.", which may be skipped along with its arguments.
	Optional bool
}

// List is a list, a tuple, a set or an array. As a target it unpacks by position, and a Spread item takes the rest.
type List struct {
	Span
	Items []Item
	Tuple bool
}

// Dict is a dictionary or an object literal. As a target it unpacks by key, and a Spread item takes the rest.
type Dict struct {
	Span
	Items []Item
}

// Default is a target with the value that it takes when there is nothing to unpack: {a = 1} = x.
type Default struct {
	Span
	Target, Value Node
}

// Text is a string built from parts: an f-string or a template string.
type Text struct {
	Span
	Parts []Node
}

// Binary is an operator, spelt as in Python: + - * / // % ** << >> & | ^, == != < <= > >=, "in", "and", "or",
// and also "??". Lower === and `is` to ==, and `not in` to a Unary "not". Any other Op, such as "instanceof",
// gives an unknown boolean.
type Binary struct {
	Span
	Op          string
	Left, Right Node
	// InPlace marks Python's +=, which changes a list for all who hold it.
	InPlace bool
}

// Unary is "not", "-", "+", "typeof", or "delete", which takes some member from its operand. Any other Op gives an
// unknown number. Lower `await x`, `x as T`, `x!` and `(x)` to x alone.
type Unary struct {
	Span
	Op      string
	Operand Node
}

// Opaque evaluates its parts, and gives an unknown value with the taint of them all.
type Opaque struct {
	Span
	Parts []Node
}

// Element is a JSX element. Each attribute is a write, which Assign patterns see under the name "Tag.attribute".
type Element struct {
	Span
	Tag        string
	Attributes []Attribute
	Children   []Node
}

// Attribute is one attribute of an Element. Name is empty for {...props}.
type Attribute struct {
	Span
	Name  string
	Value Node
}

// Comprehension runs Body, which is made of Loop, If and Yield, and gives a container of what it yields.
type Comprehension struct {
	Span
	Body Node
}

// Yield hands a value to the Comprehension around it, or else to the caller of a generator.
type Yield struct {
	Span
	Value Node
}

// Function is a closure. Lower a declaration to an Assign, at the top of its block if the language hoists it.
type Function struct {
	Span
	// Name is the declared name, or that of the variable or key that an anonymous function is stored in.
	Name       string
	Params     []Param
	Decorators []Node
	// Body of an arrow function or a lambda is a Return.
	Body Node
	// Receiver is the variable that holds the object when the function is called as a method: "this", or Python's
	// first parameter, which is then not in Params. It is empty for an arrow function and a static method.
	Receiver string
	// Self is a variable that holds the function inside itself alone, as the name of a function expression does.
	Self string
	// Private marks a function that is not meant to be called from outside, so that it is an entry only if
	// nothing calls it.
	Private bool
	// Getter marks a method that is called by reading it.
	Getter bool
	// Async marks a function that holds up only a caller that awaits it.
	Async bool
}

// Param is a parameter.
type Param struct {
	Span
	// Target is a Name, or a List or Dict to unpack.
	Target  Node
	Default Node
	// Type is the annotation as an expression: Name{"number"}, Attr{Name{"express"}, "Request"}.
	Type Node
	// Decorators count as the function's own, for this parameter alone.
	Decorators []Node
	// Rest takes the remaining arguments, and Keywords the remaining keywords.
	Rest, Keywords bool
}

// Class is a class. Body is a Block of Assigns with Declare, one for each method and field. A constructor is the
// method named __init__ or constructor.
type Class struct {
	Span
	Name       string
	Bases      []Node
	Decorators []Node
	Body       Node
}

// Assign stores Value in Target, and gives Value. Target is a Name, Attr, Index, List, Dict or Default.
// Lower `a += b` to a = a + b, and `a++` to a = a + 1.
type Assign struct {
	Span
	Target, Value Node
	// Declare makes the names variables of the current function. Without it, each is the nearest variable of that name.
	Declare bool
}

// Block runs nodes in order, and gives the value of the last.
type Block struct {
	Span
	Body []Node
	// Scoped lists the names that the block declares for itself alone, with let or const.
	Scoped []string
}

// If is a statement, or a conditional expression.
type If struct {
	Span
	Test, Then, Else Node
}

// Loop runs Body and then Step, while Test holds or for each item of Over, which is stored in Target as if declared.
// With neither Test nor Over it ends only by a Jump. Lower `do B while (T)` to a loop with Step: if not T, break.
type Loop struct {
	Span
	Label        string
	Test         Node
	Target, Over Node
	Body, Step   Node
	// Else runs if no break ended the loop.
	Else Node
}

// Switch runs from the first case that equals Subject until a break, falling through as JavaScript does. A labelled
// block is a Switch with one default case. Only such a block has a Label, and only a break with that label leaves it.
type Switch struct {
	Span
	Label   string
	Subject Node
	Cases   []Case
}

// Case is a case of a Switch. Value is nil for the default.
type Case struct{ Value, Body Node }

// Jump is a break, or a continue.
type Jump struct {
	Span
	Continue bool
	Label    string
}

// Return leaves a function.
type Return struct {
	Span
	Value Node
}

// Raise is a raise or a throw.
type Raise struct {
	Span
	Value Node
}

// Try runs Body, and then Else if nothing was raised.
type Try struct {
	Span
	Body          Node
	Handlers      []Handler
	Else, Finally Node
}

// Handler is an except or catch clause. What it stores in Target is named "<caught>".
type Handler struct{ Target, Body Node }

// Awaited marks a node that is a Call, and gives the node.
func Awaited(n Node) Node {
	if call, ok := n.(*Call); ok {
		call.Awaited = true
	}
	return n
}

// Dropped marks a node that is a Call, and gives the node.
func Dropped(n Node) Node {
	if call, ok := n.(*Call); ok {
		call.Dropped = true
	}
	return n
}
