package taint

import (
	"slices"
	"strings"
	"testing"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

// jsFlows holds one program a line. Input reaches a sink in those that start with +, and not
// in those that start with -. A ´ stands for a backtick, and a ⏎ for a line break.
var jsFlows = map[string]string{
	"imports": `
+ require('child_process').exec(input)
+ const {exec: run} = require('node:child_process'); run(input)
+ const run = require(´child_process´).exec; run(input)
+ cp.exec(input); import cp from 'child_process'
+ import * as cp from 'child_process'; cp['exec'](input)
+ import a, {exec as run} from 'node:child_process'; run(input)
+ import {default as cp} from 'child_process'; cp.exec(input)
+ import cp = require('child_process'); cp.exec(input)
+ const {exec} = await import('child_process'); exec(input)
+ const run = require('util').promisify(require('child_process').exec); run(input)
+ window.sink(input)
+ window.\u0073ink(\u{69}nput)
+ declare function sink(a: string): void; sink(input)
+ var declare; declare⏎const a = sink(input)
- const {exec} = require('other'); exec(input)
- function sink(x) {} sink(input)`,
	"unpacking": `
+ const {a: {b = 1}} = input; sink(b)
+ const {a, ...rest} = {a: 1, b: input}; sink(rest.b)
- const {a, b} = {a: 'x', b: input}; sink(a)
+ const {a = input} = {}; sink(a)
+ const [, b] = ['x', input]; sink(b)
- const [, b] = [input, 'x']; sink(b)
+ const [a, ...rest] = ['x', input]; sink(rest[0])
+ let a, b = input; [a, b] = [b, a]; sink(a)
+ let a; ({a} = input); sink(a)
+ app.get('/', ({query}, res) => sink(query.a))
+ app.get('/', async function ({query: {a}}: Request) { sink(a) })
- app.get('/', ({method}, res) => sink(method))
+ function f(...xs) { sink(xs[1]) } f(1, input)
+ function f(a = input) { sink(a) } f()
+ function f(a) { (() => sink(arguments[1]))() } f(1, input)`,
	"expressions": `
+ sink(´a ${input?.b?.[0]} c´)
+ null?.f(process.exit()); sink(input)
+ o?.(process.exit()); sink(input)
+ o?.a.b().c(process.exit()); sink(input)
+ o?.[process.exit()]; sink(input)
+ const o = c ? {stop() { throw 1 }} : null; o?.stop(); sink(input)
+ let a = input; o?.f(a = 'x'); sink(a)
- o.f(process.exit()); sink(input)
- (o?.a).f(process.exit()); sink(input)
- const a = input.a; if (['x']?.includes(a)) sink(a)
+ sink(String.raw´a ${input}´)
- sink´a ${input}´
+ let s = 'a'; s += input; sink(s)
+ let s; s ??= input; sink(s)
+ sink(input.a || 'x')
+ sink(c ? input : 'x')
- sink((input, 'x'))
- sink(void input)
+ const o = {...input}; sink(o.a)
+ sink(...[input])
+ const o = {input}; sink(o.input)
+ const o = {[k]: input}; sink(o.a)
+ sink((input as string)!)
+ sink(<string>input)
+ sink(input satisfies A)
+ sink(new String(input))
- sink(Number(input) + parseInt(input, 10) + +input + input.length)
- if ('\x61\u{62}\n' !== "ab\u000a" || 0x10 !== 1_6) sink(input)
+ let i = 0; i++; if (i === 1) sink(input)
+ if (1 == '1') sink(input)
+ if ([]) sink(input)
- enum E { A = 'a' } sink(E[input])`,
	"callbacks": `
+ input.forEach(x => sink(x))
+ input.forEach(sink)
- app.get('/', req => sink(req.query.ids.map(() => '?').join()))
- app.get('/', req => sink(req.query.a.replace(/\W/g, '')))
- app.get('/', req => { if (req.query.a.match(/^\w+$/)) sink(req.query.a) })
- app.get('/', req => { if (ok.includes(req.query.a)) sink(req.query.a) })
+ app.get('/', wrap(async req => sink(req.query.a)))
+ sink(input.map(x => x.a).join(','))
- sink(input.map(() => '?').join(','))
- sink(input.map(clean).join(','))
+ Promise.resolve(input).then(x => x.a).then(x => { sink(x) })
+ let s = ''; input.on('data', c => { s += c }); input.on('end', () => sink(s))
+ let s = ''; input.on('end', () => sink(s)); input.on('data', c => { s += c })
+ const f = async () => input; sink(await f())
+ sink(await new Promise(resolve => resolve(input)))
+ const [a] = await Promise.all([input]); sink(a)
+ const f = a => () => sink(a); f(input)()
+ (function (a) { sink(a) })(input)
+ const make = v => () => sink(v); bus.on({a: make('a'), b: make(input)})
- const make = (v, w) => () => sink(v); bus.on({a: make('a'), b: make('b', input)})
+ bus.on('a', (a = input) => sink(a))
- require('util').inspect(require('child_process').exec, input)
+ const a = input; setTimeout(() => sink(a))
+ function f(a) { sink(a) } f.call(null, input)
+ function f(a) { sink(a) } f.apply(null, [input])
- function f(a, b) { sink(a) } f.apply(null, ['x', input])
+ function f(a) { sink(a) } f.bind(null, input)()
- function f(a, b) { sink(a) } f.bind(null, 'x')(input)
+ sink.call(null, input)
+ sink.apply(null, [input])
- sink.call(input, 'x')
+ const run = sink.bind(null); run(input)
+ setImmediate(sink, input)
- later(input, sink)
+ (function f(a, n) { if (n) f(input, 0); else sink(a) })('x', 1)
+ const g = function sink() {}; sink(input)
+ async function poll() { while (true) await tick() } poll(); sink(input)
- async function fail() { throw 1 } await fail(); sink(input)
+ async function check(a) { if (a !== 'x') throw 1 } check(input); sink(input)
- async function check(a) { if (a !== 'x') throw 1 } await check(input); sink(input)
- async function check(a) { if (a !== 'x') throw 1 } check(input).then(() => sink(input))
+ sink(Object.assign({}, ...input).a)
+ function* g() { yield input } for (const x of g()) sink(x)
+ const xs = []; xs.push(input); sink(xs.join())
+ const o = {}; Object.assign(o, input); sink(o.a)`,
	"classes": `
+ class A { constructor(a) { this.a = a } run() { sink(this.a) } } new A(input).run()
+ class A { constructor(private a: string) {} run = () => sink(this.a) } new A(input).run()
+ class A { #a = input; get a() { return this.#a } set a(v) {} } sink(new A().a)
+ class A { static run(a) { sink(a) } } A.run(input)
+ class A { static f(a) { sink(a) } static g(a) { this.f(a) } } A.g(input)
+ class A { constructor(a) { this.a = a } } class B extends A { constructor(a) { super(a) } } sink(new B(input).a)
+ class A { static { sink(input) } }
+ class A { [sink(input)]() {} }
+ class A { hook() { throw new Error('not implemented') } run() { this.hook(); sink(input) } }
+ const o = {get a() { return input }, set a(v) {}}; sink(o.a)
+ const o = {a: input, run() { sink(this.a) }}; o.run()
+ export class C { @Get() find(@Query('q') q: string) { sink(q) } }
- export class C { @Get() find(@Query('q') q: number | undefined) { sink(q) } }
+ import {Request} from 'express'; export function f(r: Request<A>) { sink(r.query.a) }`,
	"control": `
+ let a = 'x'; switch (k) { case 1: a = input; case 2: sink(a) }
- let a = 'x'; switch (k) { case 1: a = input; break; default: sink(a) }
+ let a; try { a = input; f(); a = 'x' } catch { sink(a) }
+ try { throw input } catch ({message}) { sink(message) }
+ try { f() } finally { sink(input) }
+ let a = 'x'; for (let i = 0; i < 3; i++) { sink(a); a = input }
+ let a = 'x'; do { sink(a); a = input } while (f())
+ for (;;) { if (f()) break } sink(input)
+ for (const k in input) sink(k)
+ for await (const [k, v] of Object.entries(input)) sink(v)
+ let a = 'x'; out: for (const x of xs) { while (f()) { a = input; continue out } a = 'x' } sink(a)
- out: { break out; sink(input) }
+ for (;;) { a: { if (f()) break } } sink(input)
+ const o = {ok: true}; delete o.ok; if (!o.ok) sink(input)
+ const o = ['x']; o.length = 0; o.push(input); sink(o[0])
+ sink(<!-- note⏎input)
+ f(input); function f(a) { sink(a) }
+ function f() { sink(a) } const a = input
+ { var a = input } var a; sink(a)
+ const a = input; { const a = 'x' } sink(a)
+ const a = input; function f() { { const a = 'x' } sink(a) }
- const a = 'x'; { const a = input } sink(a)
+ const a = input; for (const a of ['x']) {} sink(a)
+ const a = input; try { f() } catch (a) { a = 'x' } finally { sink(a) }
+ let a = 'x'; function set() { a = input } function get() { sink(a) }
+ let on = false; export function get() { if (on) sink(input) } export function set() { on = true }
+ let a = 'x'; xs.forEach(x => { a = input }); sink(a)
+ namespace N { export const a = sink(input) }
+ export default { run() { sink(input) } }`,
	"guards": `
- const a = input.a; if (/^\w+$/.test(a)) sink(a)
+ const a = input.a; if (/^\w+/.test(a)) sink(a)
+ const a = input.a; if (/^\w+$/m.test(a)) sink(a)
+ const a = input.a; if (!/^\w+$/.test(a)) log(); sink(a)
- const a = input.a; if (!a.match(/^[a-z]+$/i)) throw new Error(); sink(a)
- sink(input.replace(/[^\w]/g, ''))
+ sink(input.replace(/[^\w]/, ''))
- const a = input.a; if (typeof a === 'number') sink(a)
+ const a = input.a; if (typeof a === 'string') sink(a)
- const a = input.a; if (['x', 'y'].includes(a)) sink(a)
+ const a = input.a; if (a.includes('x')) sink(a)
- const a = input.a, ok = new Set(['x']); ok.has(a) && sink(a)
- const a = input.a; if (['x'].indexOf(a) !== -1) sink(a)
+ const a = input.a; if (['x'].indexOf(a)) sink(a)
- const a = input.a; switch (a) { case 'x': case 'y': sink(a) }
- sink({a: 'x'}[input])`,
	"markup": `
+ const A = () => <div dangerouslySetInnerHTML={{__html: input}} />
- const A = () => <div hidden title={input} dangerouslySetInnerHTML={{__html: 'x'}}>{input}</div>
+ const A = () => <><b {...p} onClick={() => sink(input)}>{/* none */}</b></>
+ const A = () => <a href='?a=1&b=2'>R&D {a && sink(input)}</a>
+ const A = () => <ul>{input.map(x => <li>{sink(x)}</li>)}</ul>`,
}

func jsInstrument(t *testing.T) *Instrument {
	t.Helper()
	first := 0
	in, err := New(&rule.Set{
		Names: []rule.Pattern{
			{Parameter: &rule.Function{PassedTo: []string{"app.get"}, Index: &first}, As: "request"},
			{Parameter: &rule.Function{Type: []string{"express.Request"}}, As: "request"},
		},
		Detectors: map[string]rule.Detector{"flow": {Taint: []rule.Taint{{
			Sources: []rule.Pattern{{Call: []string{"read"}}, {Value: []string{"request.query"}}, {Parameter: &rule.Function{Decorator: []string{"Query"}}}},
			Sinks: []rule.Pattern{
				{Call: []string{"sink", "child_process.exec"}, Arg: []string{"0"}},
				{Assign: []string{"*.dangerouslySetInnerHTML"}, Arg: []string{"value"}},
			},
			Sanitizers: []rule.Pattern{{Call: []string{"clean"}}},
			Dangerous:  ";'",
		}}}},
	}, verdict.JavaScript)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestInputIsFollowedThroughJavaScript(t *testing.T) {
	in := jsInstrument(t)
	for topic, programs := range jsFlows {
		for line := range strings.Lines(strings.TrimSpace(programs)) {
			code := "const input = read(), xs = list();\n" + strings.NewReplacer("´", "`", "⏎", "\n").Replace(line[2:])
			report := in.Measure(t.Context(), verdict.Snippet(verdict.JavaScript, code))
			if gaps := verdict.Gaps(report.Instruments); gaps != "" || len(report.Findings) > 0 != (line[0] == '+') {
				t.Errorf("%s: %s: %d findings %s", topic, strings.TrimSpace(line), len(report.Findings), gaps)
			}
		}
	}
}

func TestJavaScriptExportsCarryInputBetweenFiles(t *testing.T) {
	in := jsInstrument(t)
	for library, user := range map[string]string{
		"export function run(a) { sink(a) }":                   "import {run} from './lib.js'; run(input)",
		"export default a => sink(a)":                          "import run from './lib'; run(input)",
		"export default function f(a) { sink(a) }":             "import run from './lib'; run(input)",
		"const f = a => sink(a); export {f as run}":            "import * as lib from './lib'; lib.run(input)",
		"export const run = a => sink(a); export default 1":    "import {run} from './lib'; run(input)",
		"exports.run = a => sink(a)":                           "require('./lib').run(input)",
		"function run(a) { sink(a) } module.exports = { run }": "const {run} = require('./lib'); run(input)",
	} {
		report := in.Measure(t.Context(), verdict.Source{Language: verdict.JavaScript, Dir: t.TempDir(),
			Files: []verdict.File{{Path: "main.js", Text: "const input = read();" + user}, {Path: "lib.js", Text: library}}})
		if !slices.ContainsFunc(report.Findings, func(f verdict.Finding) bool { return f.Path == "lib.js" }) {
			t.Errorf("%s: no finding %s", library, verdict.Gaps(report.Instruments))
		}
	}
}
