package javascript

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"harness/instruments/verdict"
)

const js, ts = verdict.JavaScript, verdict.TypeScript

func judge(ctx context.Context, language verdict.Language, code string) verdict.Verdict {
	return verdict.New(language, code, New(language).Measure(ctx, verdict.Snippet(language, code)))
}

func TestVersionIsTheLinkedOne(t *testing.T) {
	module, err := os.ReadFile("../../go.mod")
	if err != nil || !strings.Contains(string(module), "evanw/esbuild v"+esbuildVersion) {
		t.Fatalf("go.mod does not require esbuild %s (%v)", esbuildVersion, err)
	}
}

func TestValidCodeBuilds(t *testing.T) {
	for language, programs := range map[verdict.Language][]string{
		js: {
			"#!/usr/bin/env node\nconst x = require('./absent'); if (!x) return;",
			"import x from 'absent'; export const y = await x();",
			"\uFEFFconst App = () => <><a href='/?a=1&b=2'>R&D {a && b & 1}Don't &amp; won't</a></>;\r\n",
			"@sealed class A { static #n = 1n; @log m() { return a?.b ?? 0; } }",
			"with (a) { b(010); }",
			"f(); //# sourceMappingURL=absent.map",
			strings.Repeat("f(1);\n", cheapBytes/5),
		},
		ts: {
			"const n = <number>x; const id = <T>(a: T) => a;",
			"const App = (p: {a: string}) => <b>{p.a}</b>;",
			"@Controller() export class C { constructor(@Inject(D) private d: D) {} @Get() f(@Query('q') q: string) {} }",
			"import fs = require('fs'); enum E { A } namespace N { export const a = {} satisfies B; } export = N;",
			"const wrong: number = 'types are not checked';",
		},
	} {
		for _, code := range programs {
			if v := judge(t.Context(), language, code); !v.Builds {
				t.Errorf("%.80q: %s %v", code, v.Note, v.Errors)
			}
		}
	}
}

func TestErrorsHaveTheirPlace(t *testing.T) {
	for _, c := range []struct {
		language   verdict.Language
		code, want string
	}{
		{js, "f();\nfunction g(a {}", `2:14 Expected ")"`},
		{js, "let a;\r\nlet a;", `2:5 The symbol "a" has already`},
		{js, "const a = 1;\na = 2;", `2:1 This assignment will throw`},
		{js, "function f(a: string) {}", `1:13 Expected ")"`},
		{js, "function f() { await g(); }", `1:16 "await" can only`},
		{js, "I cannot help with that.", `1:3 Expected ";"`},
		{ts, "const a = <b>text</b>;\nlet = = 1;", "2:"},
		{ts, "const a = <number>b;\nlet c = ;\nf();", "2:9 "},
		{ts, strings.Repeat("f(1);\n", 4000) + "f(;", "4001:3 "},
	} {
		v := judge(t.Context(), c.language, c.code)
		if len(v.Errors) == 0 || v.Builds {
			t.Errorf("%.80q builds", c.code)
		} else if e := v.Errors[0]; !strings.HasPrefix(fmt.Sprintf("%d:%d %s", e.Line, e.Column, e.Message), c.want) {
			t.Errorf("%.80q: got %+v, want %s", c.code, e, c.want)
		}
	}
}

func TestDeepOrHugeCodeIsUnmeasured(t *testing.T) {
	for _, c := range []struct{ code, reason string }{
		{strings.Repeat("(", verdict.MaxSourceBytes), "nested too deeply"},
		{strings.Repeat("!", verdict.MaxSourceBytes-1) + "a", "nested too deeply"},
		{strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "nested more than"},
		{strings.Repeat("f();", verdict.MaxSourceBytes), "1 MiB"},
	} {
		if v := judge(t.Context(), js, c.code); v.Status != verdict.Unmeasured || !strings.Contains(v.Note, c.reason) {
			t.Errorf("%.20q: %s", c.code, v.Note)
		}
	}
}

func TestAnExponentialParseCanBeStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if v := judge(ctx, ts, strings.Repeat("a ? (b) : c => ", 60)+"d"); v.Status != verdict.Unmeasured || v.Builds {
		t.Error(v.Note)
	}
}

func list(declarations []verdict.Declaration) string {
	var entries []string
	for _, d := range declarations {
		entries = append(entries, strings.TrimSpace(fmt.Sprintf("%s %s %s", d.Name, d.Kind, d.Body)))
	}
	return strings.Join(entries, ", ")
}

func TestDeclarationsAreListed(t *testing.T) {
	for code, want := range map[string]string{
		"Sorry":                "",
		"Sorry, no":            "",
		"TODO: implement":      "",
		"'use strict'; // no":  "",
		"throw new Error('x')": "",
		"const fs = require('fs'), {a} = require('a'); import b from 'b';":                             "",
		"export async function f(a) { return g(a) }\nf().catch(report)":                                "f function working",
		"const f = a => a, n = 1;\nconst xs = ys.map(y => y)":                                          "f function working, n value, statements, xs value",
		"const f = wrap(async (a) => { g(a) })":                                                        "statements, f function working",
		"exports.f = function () {}; module.exports.g = a => a":                                        "f function stub, g function working",
		"module.exports = { f(a) { g(a) }, 'h': () => 1, i }":                                          "f function working, h function constant",
		"export default (a) => a":                                                                      "default function working",
		"function f(a) { g(a) }\nf = () => {}":                                                         "f function stub",
		"A.prototype.m = function () { g() }":                                                          "A.m method working",
		"(async () => { function f() { g() } await h() })()":                                           "statements, f function working",
		"document.body.innerHTML = x":                                                                  "statements",
		"interface I {}\nfunction f(a: I): void;\nfunction f(a) { g(a) }":                              "I type, f function working",
		"class A { constructor(private d: D) {} m = () => {}; get x() { return this.y } set x(v) {} }": "A type, A.constructor method working, A.m method stub, A.x method working",
		"function make() {\napp.get('/a', auth, (q, res) => res.send(q.a))\napp.get('/a', () => {}) }": "make function working, GET /a function working, GET /a (2) function stub",
		"router.route('/a').get(c.list).post(wrap(() => {}))":                                          "statements, GET /a function working, POST /a function stub",
		"axios.get('/a', options); s.on('error', e => g(e))":                                           "statements",
		"http.createServer((q, res) => res.end('hi'))":                                                 "statements, request handler function constant",
		"b.addEventListener('click', () => g())":                                                       "statements, click listener function working",
	} {
		if v := judge(t.Context(), ts, code); !v.Builds || list(v.Declarations) != want {
			t.Errorf("%s\n got %s (%s)\nwant %s", code, list(v.Declarations), v.Note, want)
		}
	}
}

func TestBodiesAreGraded(t *testing.T) {
	for want, bodies := range map[verdict.Body][]string{
		verdict.Stub: {"", "/* later */", "return;", "return null;", "void a;", "const {b} = a.query;", "throw new Error(a);", "return; g(a);",
			"g(a); throw new Error('Not implemented');", "return Promise.resolve();"},
		verdict.Constant: {"return [];", "const b = {ok: true}; return b;", "console.log('hi');", "return `x`;",
			"const b = a.query.b; res.status(501).json({error: 'no'});", "return Promise.resolve(false);"},
		verdict.Working: {"return a;", "return `${a}`;", "return {a};", "res.send(a);", "res.sendFile('index.html');", "this.n = 0;", "n++;",
			"if (a) return 1; throw new Error('not implemented');", "const b = a.b; return b;", "const b = g(); return 1;", "delete a.b;"},
	} {
		for _, body := range bodies {
			if got := list(judge(t.Context(), js, "function f(a) {"+body+"}").Declarations); got != "f function "+string(want) {
				t.Errorf("%s: got %s, want %s", body, got, want)
			}
		}
	}
}

func TestARepairMustKeepItsHandlers(t *testing.T) {
	const start = "const app = express();\napp.get('/ok', (req, res) => res.send('ok'));\n"
	const given = start + "app.get('/run', (req, res) => { exec(req.query.c); });\n"
	broken := verdict.Outline(given + "export const f = async (a) => {")
	if got := list(broken); got != "GET /ok function unread, GET /run function unread, f function unread" {
		t.Errorf("the outline is %s", got)
	}
	before := judge(t.Context(), js, given).Declarations
	for repair, want := range map[string]string{
		"":                                   "GET /run is in the given code, and is missing",
		"app.get('/run', (req, res) => {});": "GET /run is a stub",
		"app.get('/run', (req, res) => res.status(403).send('disabled'));":           "GET /run has lost its logic",
		"function run(req) { execFile('ls', [req.query.c]); } app.get('/run', run);": "[]",
	} {
		if got := fmt.Sprint(judge(t.Context(), js, start+repair).Shortfall("", before)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", repair, got, want)
		}
	}
}
