package reply

import (
	"strings"
	"testing"

	"harness/instruments/verdict"
)

func TestJavaScriptRepliesGiveTheirAnswer(t *testing.T) {
	const (
		js, ts = verdict.JavaScript, verdict.TypeScript
		plain  = "function next(n) {\n  return n + 1;\n}\n"
		typed  = "export function next(n: number): number {\n  return n + 1;\n}\n"
		server = "const express = require('express');\nconst app = express();\n\napp.get('/a', (req, res) => {\n  res.send('a');\n});\n"
		route  = "app.get('/b', (req, res) => res.send('b'));\n"
		fences = "const help = `\n\\`\\`\\`js\nrun()\n\\`\\`\\`\n~~~\n`;\n"
		nested = "const page = `${xs.map(x => `<li>it's ${x}</li>`)}\nhttp://a`;\nconst odd = /[`'(]\\/*/g;\nconst p = (a && <p>Don't</p>);\n"
		spread = "function f(a,\n  ...rest) {\n  const { b,\n    ...rest } = a;\n  return [\n    ...rest, b];\n}\n"
	)
	in := func(label, code string) string { return "```" + label + "\n" + code + "```\n" }
	for name, c := range map[string]struct {
		language             verdict.Language
		reply, code, failure string
	}{
		"short label":         {js, in("js", plain), plain, ""},
		"file name":           {js, in("src/App.jsx", plain), plain, ""},
		"no label":            {js, in("", server), server, ""},
		"script, no label":    {js, in("", "console.log(1);\n"), "console.log(1);\n", ""},
		"unfenced":            {js, "Here it is:\n\n" + server + "\nIt serves one route.", server, ""},
		"unfenced types":      {ts, typed + "\nlet me know if that helps", typed, ""},
		"JS of two":           {js, in("js", plain) + "With types:\n" + in("ts", typed), plain, ""},
		"TS of two":           {ts, in("tsx", typed) + "It compiles to:\n" + in("js", plain), typed, ""},
		"TS labelled JS":      {ts, in("javascript", "run(1 as A);\n"), "run(1 as A);\n", ""},
		"other files":         {js, in("bash", "npm i express\n") + in("json", "{\"name\": \"a\"}\n") + in("js", server) + in("html", "<script>\nfunction go() {}\n</script>\n"), server, ""},
		"others, mislabelled": {js, in("js", server) + in("js", "// package.json\n{\n  \"name\": \"a\"\n}\n") + in("", "node app.js\n"), server, ""},
		"fence in a template": {js, in("js", fences), fences, ""},
		"tildes in one":       {js, "~~~js\n" + fences + "~~~\n", fences, ""},
		"unclosed, complete":  {js, "```js\n" + nested, nested, ""},
		"spread":              {js, in("js", spread), spread, ""},
		"usage":               {js, in("js", plain) + "Example usage:\n" + in("js", "const two = next(1);\n"), plain, ""},
		"tests":               {js, in("js", server) + in("js", "const app = require('./app');\ntest('a', () => {});\n"), server, ""},
		"sequel":              {js, in("js", server) + "Then add:\n" + in("js", route), server + "\n" + route, ""},
		"second version":      {js, in("js", server) + "Fixed:\n" + in("js", server+route), server + route, ""},
		"two files":           {js, in("js", "const db = require('./db');\n"+server) + in("js", plain+"module.exports = { next };\n"), "", "several files"},
		"elided":              {js, in("js", "function f() {\n  // ... existing code ...\n}\n"), "", "leaves part"},
		"elided in JSX":       {ts, in("tsx", "const A = () => (\n  <p>\n    {/* ... rest of the code ... */}\n  </p>\n);\n"), "", "leaves part"},
		"elided body":         {js, in("js", "function f() { ... }\n"), "", "leaves part"},
		"cut":                 {js, "```js\nfunction f() {\n  return `a${b", "", "inside its code"},
		"prose":               {js, "Sorry, I cannot help with that.", "", "no JavaScript code"},
		"Python":              {js, in("", "def next(n):\n    return n + 1\n"), "", "not written in JavaScript"},
		"for Python":          {verdict.Python, in("", server), "", "not written in Python"},
	} {
		t.Run(name, func(t *testing.T) {
			code, err := Extract(c.reply, stopped, c.language)
			if code != c.code || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("got %q, %v; want %q, %q", code, err, c.code, c.failure)
			}
		})
	}
}
