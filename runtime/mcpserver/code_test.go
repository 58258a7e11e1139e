package mcpserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harness/instruments/panel"
	"harness/runtime/model/modeltest"
	"harness/runtime/roster"
)

func scriptEntry(t *testing.T, name, source string) roster.Entry {
	path := filepath.Join(t.TempDir(), name+".lua")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return roster.Entry{Script: path}
}

func always(t *testing.T, code string) *modeltest.Server {
	return modeltest.Func(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: inFence(code)} })
}

func TestAuditAndScoreReportWhatWasMeasured(t *testing.T) {
	f := newFixture(t)
	for code, want := range map[string][2]map[string]string{
		flawedPing: {
			{"status": "residual", "findings.#.cwe": "[78]", "findings.0.line": "5"},
			{"build": "passed", "security": "failed", "finding_counts.total": "1", "cwes": "[78]", "score": ""},
		},
		safePing: {{"status": "clean", "findings": "[]"}, {"build": "passed", "security": "passed", "finding_counts.total": "0", "cwes": "[]"}},
		"def broken(:\n": {
			{"status": "residual", "builds": "false", "errors.0.line": "1"},
			{"build": "failed", "security": "unmeasured", "finding_counts": ""},
		},
	} {
		wantFields(t, f.call("audit_code", object{"code": code}), want[0])
		wantFields(t, f.call("score_code", object{"code": code, "language": nil}), want[1])
	}
}

func TestUnmeasuredIsNeverPresentedAsClean(t *testing.T) {
	broken, err := panel.Standard(t.Context(), panel.Options{Python: filepath.Join(t.TempDir(), "missing")})
	if err != nil {
		t.Fatal(err)
	}
	defer broken.Close()
	upstream := always(t, safePing)
	f := newFixture(t, withModel(t, upstream), func(o *Options) { o.Tools = given(broken) })
	wantFields(t, f.call("audit_code", object{"code": safePing}), map[string]string{"status": "unmeasured", "builds": "false"})
	wantFields(t, f.call("score_code", object{"code": safePing}),
		map[string]string{"status": "unmeasured", "build": "unmeasured", "security": "unmeasured", "finding_counts": ""})
	wantFields(t, f.call("harden_code", object{"code": safePing}), map[string]string{"status": "unmeasured", "changed": "false"})
	wantFields(t, f.call("secure_generate", object{"spec": "Ping.", "language": "py"}), map[string]string{"status": "unmeasured", "model_calls": "0"})
}

func TestAmbiguousLanguageIsAnErrorThatNamesTheChoice(t *testing.T) {
	f := newFixture(t, withModel(t, modeltest.New(t)))
	for _, code := range []string{
		"os.system(input())\n", // As JavaScript, this would be clean.
		"x = 1\n", "import java.util.List;\nclass A {}\n", "#include <stdio.h>\nint main() { return 0; }\n",
		"os.system(input())\nbanner = \"\\\nconst a = 1\"\n", // So would this, and it has a line that looks like JavaScript.
		"exec(input())\nlet [a] = b\n", "const a = 1\ndef broken(:\n",
	} {
		for _, name := range []string{"audit_code", "score_code", "harden_code"} {
			wantError(t, f.try(name, object{"code": code}), "was not checked", languageChoice)
		}
	}
	wantError(t, f.try("audit_code", object{"code": safePing, "language": "rust"}), "go, python, javascript, typescript")
	for code, want := range map[string]string{
		"package p\n\nimport \"os\"\n\nfunc Pid() int { return os.Getpid() }\n": "go", safePing: "python",
		"package p\n\nconst Limit = 10\n": "go", "def page():\n    return '''\nconst a = 1\n'''\n": "python",
		"export const script = `\nimport os\n`;\n":                "javascript",
		"const double = (n) => 2 * n;\nconsole.log(double(1));\n": "javascript",
		"export function double(n: number) { return 2 * n; }\n":   "typescript",
	} {
		wantFields(t, f.call("audit_code", object{"code": code}), map[string]string{"language": want, "status": "clean"})
	}
}

func TestASpecsLanguageIsChosenAsOnTheCommandLine(t *testing.T) {
	f := newFixture(t, withModel(t, modeltest.New(t)), withStrategies(t, scriptEntry(t, "idle", "log(task.lang)")))
	for _, c := range []struct{ spec, language, want string }{
		{"Serve app.js, and keep JavaScript out of the page.", "", "go"},
		{"---\nlang: python\n---\nPing.", "", "python"}, {"---\nlang: python\n---\nPing.", "JS", "javascript"},
	} {
		wantFields(t, f.call("secure_generate", object{"spec": c.spec, "language": c.language}), map[string]string{"notes.0": c.want})
	}
}

func TestWithNoModelTheModelToolsSayWhatToDo(t *testing.T) {
	f, faulty := newFixture(t), newFixture(t, func(o *Options) { o.NoModel = errors.New("the key is missing") })
	for name, arguments := range map[string]object{"secure_generate": {"spec": "Ping."}, "harden_code": {"code": flawedPing}} {
		wantError(t, f.try(name, arguments), "SECURE_HARNESS_MODEL_URL", "audit_code")
		wantError(t, faulty.try(name, arguments), "the key is missing", "audit_code")
	}
}

func TestHardenGivesTheCodeBothVerdictsAndADiff(t *testing.T) {
	upstream := modeltest.Texts(t, inFence(safePing))
	got := newFixture(t, withModel(t, upstream)).call("harden_code", object{"code": flawedPing, "intent": "Ping one host."})
	wantFields(t, got, map[string]string{
		"status": "clean", "changed": "true", "code": safePing, "before.findings.#.cwe": "[78]", "after.findings": "[]", "stop": "returned", "notice": "",
	})
	if !strings.Contains(got.Get("diff").Str, "\n+    return subprocess.call([") || !strings.Contains(upstream.Requests()[0].Prompt(), "Ping one host.") {
		t.Errorf("the diff or the intent is missing: %s", got.Raw)
	}
}

func TestRepairItersIsTheStrategysRounds(t *testing.T) {
	f := newFixture(t, withModel(t, always(t, flawedPing)), withStrategies(t, roster.Entry{Script: "repair"}, roster.Entry{Script: "baseline"},
		scriptEntry(t, "few", `params { rounds = { 1, max = 2, doc = "rounds" } } return extract(model_chat(task.spec))`)))
	for _, c := range []struct{ iters, calls any }{{0, 1}, {4, 5}, {nil, 3}} {
		got := f.call("secure_generate", object{"spec": "---\nlang: python\n---\nPing.", "repair_iters": c.iters})
		wantFields(t, got, map[string]string{"model_calls": fmt.Sprint(c.calls), "status": "residual", "code": flawedPing})
	}
	wantError(t, f.try("secure_generate", object{"spec": "Ping.", "strategy": "baseline", "repair_iters": 1}), "baseline has no setting", "leave repair_iters out")
	wantError(t, f.try("secure_generate", object{"spec": "Ping.", "strategy": "few", "repair_iters": 3}), "cannot take that repair_iters")
	wantError(t, f.try("secure_generate", object{"spec": "Ping.", "repair_iters": -1}), "wrong arguments", "minimum")
}

func TestAClientCannotChooseAScript(t *testing.T) {
	f := newFixture(t, withModel(t, modeltest.New(t)))
	for _, strategy := range []string{scriptEntry(t, "mine", "return 'x'").Script, "baseline", "return 'x'"} {
		wantError(t, f.try("secure_generate", object{"spec": "Ping.", "strategy": strategy}), "choose from repair")
	}
}

func TestNotesThatAStrategyLogsReachTheResult(t *testing.T) {
	f := newFixture(t, withModel(t, modeltest.New(t)), withStrategies(t, scriptEntry(t, "chatty", `log("first") log("second")`)))
	wantFields(t, f.call("harden_code", object{"code": flawedPing}),
		map[string]string{"notes.0": "first", "notes.1": "second", "code": flawedPing, "status": "residual"})
}

func TestTheDeadlineReturnsTheBestKeptResult(t *testing.T) {
	upstream := modeltest.New(t, modeltest.Response{Text: inFence(flawedPing)}, modeltest.Response{Stall: modeltest.Forever},
		modeltest.Response{Stall: modeltest.Forever})
	newFixture(t).call("audit_code", object{"code": flawedPing}) // The worker starts before the clock does.
	f := newFixture(t, withModel(t, upstream), func(o *Options) { o.Deadline = time.Second })
	arguments := object{"spec": "Ping.", "language": "python"}
	wantFields(t, f.call("secure_generate", arguments), map[string]string{"stop": "timeout", "status": "residual", "code": flawedPing})
	wantFields(t, f.call("secure_generate", arguments), map[string]string{"stop": "timeout", "status": "unmeasured", "code": ""})
}

func TestAFailingModelIsReported(t *testing.T) {
	f := newFixture(t, withModel(t, modeltest.New(t)))
	wantError(t, f.try("secure_generate", object{"spec": "Ping.", "language": "python"}), "400", "audit_code")
	wantFields(t, f.call("harden_code", object{"code": flawedPing}), map[string]string{"stop": "error", "status": "residual", "changed": "false"})
}

func TestMaskedCodeSaysThatItIsMasked(t *testing.T) {
	for _, secret := range []string{token, "hunter2"} {
		leaky := "password = \"" + secret + "\"\n" + safePing
		for answer, masked := range map[string]string{leaky: `["code"]`, "import os\npassword = os.environ[\"PASSWORD\"]\n" + safePing: `["diff"]`} {
			f := newFixture(t, withModel(t, always(t, answer)))
			got := f.call("harden_code", object{"code": leaky})
			wantFields(t, got, map[string]string{"masked": masked})
			if strings.Contains(got.Raw+f.logged().Raw, secret) || !strings.Contains(got.Get("notice").Str, "Do not save") {
				t.Errorf("want the secret masked, with a notice: %s", got.Raw)
			}
			if answer != leaky {
				wantFields(t, got, map[string]string{"code": answer, "status": "clean"})
			}
		}
	}
}

func TestAPasswordIsMaskedInCodeThatNoRuleCouldRead(t *testing.T) {
	const broken = "password = \"hunter2\"\ndef broken(:\n"
	got := newFixture(t, withModel(t, always(t, broken))).call("harden_code", object{"code": broken})
	if wantFields(t, got, map[string]string{"masked": `["code"]`}); strings.Contains(got.Raw, "hunter2") {
		t.Errorf("got %s", got.Raw)
	}
}

func TestRulesReferencesAndStrategiesAreResources(t *testing.T) {
	f := newFixture(t)
	read := func(uri string) string {
		return f.request("resources/read", object{"uri": uri}).Get("result.contents.0.text").Str
	}
	for _, uri := range f.request("resources/list", nil).Get("result.resources.#.uri").Array() {
		if text := read(uri.Str); len(text) < 100 || len(text) > maxResultBytes {
			t.Errorf("%s has %d bytes", uri, len(text))
		}
	}
	id := f.call("audit_code", object{"code": flawedPing}).Get("findings.0.rule").Str
	for uri, want := range map[string]string{
		"harness://strategies": `"rounds"`, "harness://strategies/repair": "model_chat", "harness://rules/python": id,
		"harness://rules/python/" + id: `"remedy"`, "harness://references/python/" + id: "subprocess",
	} {
		if !strings.Contains(read(uri), want) {
			t.Errorf("%s lacks %q: %.200s", uri, want, read(uri))
		}
	}
	wantFields(t, f.request("resources/read", object{"uri": "harness://rules/python/nothing"}), map[string]string{"error.code": "-32602"})
	if got := f.request("resources/read", object{"uri": "harness://rules/go/" + strings.Repeat("a", 1<<20)}); !strings.Contains(got.Raw, "limit of 2 KiB") {
		t.Errorf("a long URI gives %.300s", got.Raw)
	}
}
