package scripttest

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harness/instruments/panel"
	"harness/instruments/testrun"
)

var runner Runner

func TestMain(m *testing.M) {
	tools, err := panel.Standard(context.Background(), panel.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()
	cacheDir, err := panel.CacheDir()
	if err != nil {
		log.Fatal(err)
	}
	runner = Runner{Judge: tools, Tests: testrun.New(testrun.Options{CacheDir: cacheDir})}
	m.Run()
}

func load(t *testing.T, source, tests string) (File, error) {
	stem := filepath.Join(t.TempDir(), "mine")
	for path, text := range map[string]string{stem + ".lua": source, stem + Suffix: tests} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(stem + Suffix)
}

func oneCase(fields string) string { return "cases: [{spec: Add., lang: py, " + fields + "}]" }

func TestAFileThatCouldNotFailIsRefused(t *testing.T) {
	for tests, want := range map[string]string{
		"":                                       "tests nothing",
		"cases: []":                              "tests nothing",
		"cases: [{spec: Add.}]":                  "lang: unknown language",
		"cases: [{lang: go}]":                    "nothing to work on",
		oneCase("replies: [{text: a}]"):          "asserts nothing",
		oneCase("expect: {code: {has: []}}"):     "asserts nothing",
		oneCase(`expect: {log: {has: [""]}}`):    "every text holds",
		oneCase("expect: {staus: clean}"):        `"status"`,
		oneCase("expect: {status: claen}"):       `"clean"`,
		oneCase("expect: {stop: never}"):         "unknown stop",
		oneCase("replies: [{role: default}]"):    `either "text" or "code"`,
		oneCase("replies: [{text: a, role: b}]"): "unknown role",
		oneCase("budget: {calls: -1}"):           "negative",
	} {
		if _, err := load(t, "return", tests); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", tests, err, want)
		}
	}
}

func TestEachExpectationCanFail(t *testing.T) {
	const ask = `log("asking") return extract(model_chat(task.spec))`
	const code = `code: "def add(a, b): return a + b"`
	const reply = "replies: [{" + code + "}], "
	const fanOut = `log(table.concat(parallel(3, function(i) return model_chat("a" .. i).text .. model_chat("b" .. i).text end)))`
	for _, c := range []struct{ source, fields, want string }{
		{ask, reply + "expect: {status: clean, stop: returned, calls: 1, code: {has: [add]}, log: {is: asking}}", ""},
		{ask, reply + "expect: {status: residual}", "the status is clean"},
		{ask, reply + "expect: {stop: budget}", "the stop is returned"},
		{ask, reply + "expect: {calls: 0}", "the calls are 1"},
		{ask, reply + "expect: {code: {is: add}}", `the code should be "add"`},
		{ask, reply + "expect: {log: {lacks: [ask]}}", `the log should not hold "ask"`},
		{ask, "replies: [{" + code + ", prompt: {has: [Subtract]}}]", `prompt 1 should hold "Subtract"`},
		{ask, "roles: [big], replies: [{" + code + ", role: big}]", `went to the role "default"`},
		{ask, "replies: [{" + code + "}, {text: more}], expect: {status: clean}", "only 1 of the 2 replies"},
		{ask, "expect: {stop: error}", "call 1 has no reply"},
		{ask, "replies: [{code: 'def add(', truncated: true}], expect: {code: {is: ''}}", ""},
		{ask, "set: {nope: 1}, expect: {calls: 0}", "nope"},
		{`pcall(model_chat, "a")`, "expect: {status: unmeasured}", "call 1 has no reply"},
		{`error("boom")`, "expect: {status: unmeasured}", "boom"},
		{`error("boom")`, "expect: {stop: error}", ""},
		{`error("boom")`, "expect: {stop: error, reason: {has: [boom]}}", ""},
		{`error("boom")`, "expect: {stop: error, reason: {has: [bang]}}", `the reason should hold "bang"`},
		{`params { n = 1 } error("boom")`, "set: {n: 2}, expect: {stop: error}", ""},
		{`params { n = 1 } error("boom")`, "set: {m: 2}, expect: {stop: error}", `unknown parameter "m"`},
		{`params { n = 1 } model_chat("a")`, "set: {m: 2}, expect: {stop: error}", `unknown parameter "m"`},
		{`params { n = 1 }`, "set: {m: 2}, expect: {stop: error}", `unknown parameter "m"`},
		{`params { n = 1 } while true do log() end`, "set: {m: 2}, expect: {stop: error}", `unknown parameter "m"`},
		{`params { n = 1 }`, "set: {n: two}, expect: {stop: error}", "cannot set n=two"},
		{`require(params { m = "lib.rank" }.m)`, "set: {m: lib.rnak}, expect: {stop: error}", "m=lib.rnak: unknown module"},
		{`model_chat("a") model_chat("b")`, "budget: {tokens: 5}, replies: [{text: a, tokens: 5}], expect: {stop: budget}", ""},
		{fanOut, "replies: [{text: a}, {text: b}, {text: c}, {text: d}, {text: e}, {text: f}], expect: {log: {is: adbecf}}", ""},
	} {
		file, err := load(t, c.source, oneCase(c.fields))
		if err != nil {
			t.Fatal(err)
		}
		outcome := runner.Run(t.Context(), file.Strategy, file.Cases[0])
		if got := strings.Join(outcome.Failures, "\n"); outcome.NotRun != "" || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %+v, want %q", c.source, c.fields, outcome, c.want)
		}
	}
}

func TestVisibleTestsReachTheStrategy(t *testing.T) {
	file, err := load(t, "log(test(task.code).status)", oneCase(`code: "def add(a, b): return a - b", `+
		`tests: "import solution\ndef test_add(): assert solution.add(1, 1) == 2", expect: {log: {is: failed}}`))
	if err != nil {
		t.Fatal(err)
	}
	mustPass(t, file, file.Cases[0])
}

func mustPass(t *testing.T, file File, c Case) {
	t.Helper()
	outcome := runner.Run(t.Context(), file.Strategy, c)
	if outcome.NotRun != "" {
		t.Skip(outcome.NotRun)
	}
	for _, failure := range outcome.Failures {
		t.Error(failure)
	}
}
