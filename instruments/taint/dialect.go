package taint

import (
	"slices"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
	"harness/instruments/verdict"
)

// dialect is what the engine knows of a language and its built-in functions.
type dialect struct {
	lower func(root *syntax.Node) ir.Node
	// grammar is the one in which every query must be valid.
	grammar func() *syntax.Grammar
	// implied are prefixes that qualified names leave out.
	implied []string
	// list and dict name the literals.
	list, dict string
	// exits are calls that never return, scalars give a number or a boolean, and scalarTypes are such annotations.
	exits, scalars, scalarTypes words
	// scalarMethods are the methods of any object that give a number or a boolean.
	scalarMethods words
	// inspectors look at a function that they are given, and do not call it.
	inspectors words
}

type words map[string]bool

func wordsOf(list string) words {
	set := words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

func (w words) any(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return w[name] })
}

var dialects = map[verdict.Language]*dialect{verdict.Python: python, verdict.JavaScript: javascript, verdict.TypeScript: javascript}

var pythonScalarTypes = wordsOf(`int float bool complex decimal.Decimal uuid.UUID datetime.date datetime.datetime`)

var python = &dialect{
	lower:   lowerPython,
	grammar: syntax.Python,
	implied: []string{"builtins.", "__builtins__."},
	list:    "list()",
	dict:    "dict()",
	exits: wordsOf(`exit quit abort sys.exit os._exit os.abort flask.abort werkzeug.exceptions.abort quart.abort
		bottle.abort flask_restful.abort flask_restx.abort flask_smorest.abort argparse.ArgumentParser().error`),
	scalars: wordsOf(`int float bool len ord abs round hash id complex isinstance issubclass hasattr callable any all
		range divmod decimal.Decimal math.floor math.ceil`),
	scalarTypes: pythonScalarTypes,
	scalarMethods: wordsOf(`startswith endswith isdigit isdecimal isnumeric isalpha isalnum isascii isidentifier islower
		isupper isspace rfind rindex index count exists is_file is_dir is_absolute is_relative_to`),
	inspectors: wordsOf(`getattr setattr delattr hasattr isinstance issubclass print`),
}

var javascript = &dialect{
	lower:   lowerJavaScript,
	grammar: syntax.TSX,
	implied: []string{"node:", "window.", "globalThis.", "global."},
	list:    "Array()",
	dict:    "Object()",
	exits:   wordsOf(`process.exit`),
	scalars: wordsOf(`Number Boolean BigInt parseInt parseFloat isNaN isFinite Number.parseInt Number.parseFloat
		Number.isInteger Number.isFinite Number.isNaN Number.isSafeInteger Array.isArray Math.floor Math.ceil Math.round
		Math.trunc Math.abs Math.min Math.max`),
	scalarTypes: wordsOf(`number boolean bigint`),
	scalarMethods: wordsOf(`startsWith endsWith includes has test indexOf lastIndexOf findIndex charCodeAt
		localeCompare hasOwnProperty some every toFixed getTime`),
	inspectors: wordsOf(`console.log console.info console.warn console.error console.debug util.inspect Object.assign
		Object.defineProperty Object.getOwnPropertyDescriptor Object.hasOwn Reflect.get Reflect.has`),
}

// qualify drops what a name leaves out, and the start of one that a long chain of calls has made.
func (d *dialect) qualify(name string) string {
	for _, prefix := range d.implied {
		name = strings.TrimPrefix(name, prefix)
	}
	const longest = 240
	if len(name) > longest {
		tail := name[len(name)-longest/2:]
		return "?" + tail[max(0, strings.IndexByte(tail, '.')):]
	}
	return name
}
