package mcpserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"harness/runtime/model/modeltest"
	"harness/runtime/toolgate"
)

func unasked(o *Options) { o.Policy = toolgate.Policy{"apply_patch": toolgate.Allow} }

// suggested gives a patch for a finding, and the arguments that apply it.
func (p project) suggested(path, rule string) (gjson.Result, object) {
	p.Helper()
	id, before := p.finding(path, rule), p.contents()
	got := p.call("suggest_patch", id)
	if got.Get("outcome").Str != "patch" || p.contents() != before {
		p.Fatalf("no patch, or the tree changed: %s", got.Get("note"))
	}
	return got, object{"patch_id": got.Get("patch_id").Str}
}

func (p project) wantFile(name, want string) {
	p.Helper()
	if got := p.read(name); got != want {
		p.Errorf("%s is %q, want %q", name, got, want)
	}
}

func eachProtocol(t *testing.T, test func(*testing.T, client.ClientOption)) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) { test(t, client.WithProtocolVersion(version)) })
	}
}

func TestAPatchKeepsEveryByteButItsChangeAndTheMode(t *testing.T) {
	p := newProject(t, "", unasked, withModel(t, editor(t, shellCall, listCall, "// Pings.\n", "", "const app", "  const app")))
	for _, dress := range []func(string) string{
		func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
		func(s string) string { return strings.TrimSuffix(strings.ReplaceAll(s, "\n", "\r\n"), "\r\n") },
		func(s string) string { return strings.Replace(s, "\n", "\r\n", 2) + "\n\n" },
	} {
		p.write("a.js", dress("// Pings.\n"+flawedRoute))
		name := filepath.Join(p.root, "a.js")
		p.must(os.Chmod(name, 0o775))
		reader, err := os.Open(name)
		p.must(err)
		got, patch := p.suggested("", "command-injection")
		if diff := got.Get("diff").Str; strings.Count(diff, "\n-") != 1 || strings.Count(diff, "\n+") != 2 {
			t.Errorf("the diff is not of one line:\n%s", diff)
		}
		id := object{"finding_id": p.call("apply_patch", patch).Get("finding_id").Str}
		p.wantFile("a.js", dress("// Pings.\n"+safeRoute))
		wantFields(t, p.call("verify_fix", id), map[string]string{"outcome": "fixed"})
		old, _ := reader.Stat()
		now, _ := os.Stat(name)
		if left, _ := os.ReadDir(p.root); now.Mode() != 0o775 || os.SameFile(old, now) || len(left) != 1 {
			t.Errorf("the mode is %s, or the file was written in place, or another is left: %v", now.Mode(), left)
		}
		p.must(reader.Close())
	}
}

func TestAPatchIsOfferedOnlyIfTheRescanPasses(t *testing.T) {
	var reply atomic.Pointer[string]
	model := modeltest.Func(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: *reply.Load()} })
	p := newProject(t, "-- a.js --\nconst password = 'hunter2';\n"+flawedRoute, withModel(t, model))
	id := p.finding("", "command-injection")
	for name, c := range map[string]struct{ with, says string }{
		"unchanged":       {shellCall, "command-injection"},
		"reworded":        {"  cp.execSync(`ping ${req.query.host}`);\n", "command-injection"},
		"a new flaw":      {listCall + "  eval(req.query.x);\n", "code-injection"},
		"does not build":  {"  cp.execFile('ping', [;\n", "has an error"},
		"hidden text":     {listCall + "  res.locals.a = '\u202e';\n", "control character"},
		"a flood":         {listCall + "  res.locals.a = '" + strings.Repeat("a ", 40_000) + "';\n", "grown by over 64 KiB"},
		"a copied secret": {listCall + "  res.set('X', '[hidden-1]');\n", "where it was not"},
	} {
		reply.Store(new("```js\nconst password = '[hidden-1]';\n" + strings.Replace(flawedRoute, shellCall, c.with, 1) + "```"))
		got := p.call("suggest_patch", id)
		if got.Get("outcome").Str != "guidance" || got.Get("diff").Exists() || !strings.Contains(got.Get("note").Str, c.says) || got.Get("remedy").Str == "" {
			t.Errorf("%s: got %s", name, got.Raw)
		}
	}
}

func TestDisguisingASecretIsNoPatch(t *testing.T) {
	p := newProject(t, "-- a.js --\nconst password = 'hunter2';\n", withModel(t, editor(t, "const password", "const p")))
	if got := p.call("suggest_patch", p.finding("", "hardcoded-credential")); !strings.Contains(got.Get("note").Str, "still written") {
		t.Errorf("got %s", got.Raw)
	}
}

func TestDeletingTheCodeIsNoPatch(t *testing.T) {
	const body = "    return subprocess.call(\"ping \" + input(), shell=True)\n"
	p := newProject(t, "-- a.py --\nimport subprocess\n\n\ndef ping():\n"+body, withModel(t, editor(t, body, "    pass\n")))
	if got := p.call("suggest_patch", p.finding("", "command-injection")); !strings.Contains(got.Get("note").Str, "stub") {
		t.Errorf("got %s", got.Raw)
	}
}

func TestAPatchAimsAtOneFindingAndKeepsTheSecretsThatTheModelNeverSaw(t *testing.T) {
	const head, other = "const password = 'hunter2';\n", "app.get('/run', (req, res) => {\n  res.json({ v: eval(req.query.x) });\n});\n"
	model := editor(t, "cp.exec('ping ' + req.query.host", "cp.execFile('ping', ['--', req.query.host]", "'[hidden-1]';", "process.env.PASSWORD;")
	flawed := strings.Replace(flawedRoute, "host)", "host, { env: { T: '"+token+"' } })", 1)
	p := newProject(t, "-- a.js --\n"+flawed+other, unasked, withModel(t, model))
	got, patch := p.suggested("", "command-injection")
	p.call("apply_patch", patch)
	p.wantFile("a.js", strings.Replace(safeRoute, "host])", "host], { env: { T: '"+token+"' } })", 1)+other)
	if seen := model.Requests(); len(seen) != 1 || strings.Contains(seen[0].Prompt(), "CWE-94") || strings.Contains(seen[0].Prompt()+got.Raw, token) {
		t.Errorf("the model saw %v", seen)
	}

	p.write("a.js", head+safeRoute)
	got, patch = p.suggested("", "hardcoded-credential")
	p.call("apply_patch", patch)
	p.wantFile("a.js", "const password = process.env.PASSWORD;\n"+safeRoute)
	if !strings.Contains(got.Get("diff").Str, "\n-const password = '[hidden-1]';\n") {
		t.Errorf("got %s", got.Get("diff"))
	}
}

func TestAGoPatchIsMeasuredInItsPackage(t *testing.T) {
	const flawed = "package web\n\nimport (\n\t\"crypto/tls\"\n\n\t\"m/limits\"\n)\n\n" +
		"func config() *tls.Config {\n\treturn &tls.Config{ServerName: host(), MinVersion: limits.TLS, InsecureSkipVerify: true}\n}\n"
	fixed := strings.Replace(flawed, ", InsecureSkipVerify: true", "", 1)
	model := modeltest.Texts(t, "```go\n"+strings.Replace(fixed, "config()", "config(_ int)", 1)+"```", "```go\n"+fixed+"```")
	p := newProject(t, "-- go.mod --\nmodule m\n\ngo 1.22\n-- limits/a.go --\npackage limits\n\nconst TLS = 0x0304\n-- web/a.go --\n"+flawed+
		"-- web/b.go --\npackage web\n\nfunc host() string { return \"a\" }\n-- web/b_test.go --\npackage web\n\nvar _ = config()\n", unasked, withModel(t, model))
	got, patch := p.suggested("web", "unverified-tls")
	wantFields(t, got, map[string]string{"model_calls": "2"}) // The first reply breaks the package's test.
	p.call("apply_patch", patch)
	p.wantFile("web/a.go", fixed)
}

func TestAPatchForARouteIsJudgedWithTheWholeService(t *testing.T) {
	const open = "import flask\nfrom flask_login import login_required\nfrom models import db, Order\n\napp = flask.Flask(__name__)\n\n\n" +
		"@app.get('/orders')\n@login_required\ndef orders():\n    return str(Order.query.count())\n\n\n" +
		"@app.post('/wipe')\ndef wipe():\n    Order.query.delete()\n    db.session.commit()\n    return undefined_name\n"
	p := newProject(t, "-- app.py --\n"+open, withModel(t, editor(t, "def wipe", "@login_required\ndef wipe")))
	if got, _ := p.suggested("", "missing-authentication"); !strings.Contains(got.Get("diff").Str, "\n+@login_required\n") {
		t.Errorf("got %s", got.Raw)
	}
}

func TestASlowRepairIsNotLost(t *testing.T) {
	release := make(chan struct{})
	model := modeltest.Func(t, func(modeltest.Request) modeltest.Response {
		<-release
		return modeltest.Response{Text: "```js\n" + safeRoute + "```"}
	})
	p := newProject(t, "-- a.js --\n"+flawedRoute, withModel(t, model))
	id := p.finding("", "command-injection")
	p.server.options.Deadline = time.Millisecond
	for range 2 {
		wantFields(t, p.call("suggest_patch", id), map[string]string{"outcome": "running"})
	}
	close(release)
	finish := func(changed string, requests int) {
		p.server.errands.working.Wait()
		p.write(changed, flawedRoute+"\n")
		p.server.options.Deadline = DefaultDeadline
		wantFields(t, p.call("suggest_patch", id), map[string]string{"outcome": "patch"})
		if n := len(model.Requests()); n != requests {
			t.Errorf("after a change to %s, the model was asked %d times", changed, n)
		}
	}
	finish("notes.txt", 1)
	p.server.options.Deadline = time.Nanosecond
	wantFields(t, p.call("suggest_patch", id), map[string]string{"outcome": "running"})
	finish("a.js", 3)
}

func patchable(t *testing.T, changes ...func(*Options)) (_ project, diff string, patch object) {
	p := newProject(t, "-- src/a.js --\n"+flawedRoute, append(changes, withModel(t, editor(t, shellCall, listCall)))...)
	got, patch := p.suggested("", "command-injection")
	return p, got.Get("diff").Str, patch
}

func TestOnlyAnApprovalOfTheExactDiffWritesAndOnlyOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, version client.ClientOption) {
		p, diff, patch := patchable(t)
		wantError(t, p.through(version).try("apply_patch", patch), "cannot ask")
		for _, no := range []mcp.ElicitationResponse{
			{Action: mcp.ElicitationResponseActionDecline}, {Action: mcp.ElicitationResponseActionCancel},
			{Action: mcp.ElicitationResponseActionAccept, Content: object{approvalKey: false}},
		} {
			wantError(t, p.before(func(string) mcp.ElicitationResponse { return no }, version).try("apply_patch", patch), "did not approve")
		}
		p.wantFile("src/a.js", flawedRoute)

		p = p.before(func(question string) mcp.ElicitationResponse {
			if !strings.HasSuffix(question, diff) || !strings.Contains(question, fmt.Sprintf("%x", sha256.Sum256([]byte(flawedRoute)))) {
				t.Errorf("the user was asked %q", question)
			}
			return consent(question)
		}, version)
		wantFields(t, p.call("apply_patch", patch), map[string]string{"outcome": "applied", "path": "src/a.js"})
		p.wantFile("src/a.js", safeRoute)
		p.write("src/a.js", flawedRoute)
		wantError(t, p.try("apply_patch", patch), "has been applied")
		p.wantFile("src/a.js", flawedRoute)
	})
}

func TestAnApprovalDoesNotCarryOverToAnotherPatch(t *testing.T) {
	p, _, first := patchable(t)
	_, second := p.suggested("", "command-injection")
	state := p.server.try("apply_patch", first).Get("requestState").Str
	wantError(t, p.server.answer("apply_patch", second, state, yes()), "no longer what the user approved")
	p.wantFile("src/a.js", flawedRoute)
}

func TestAFileThatChangesWhileTheUserReadsIsNotWritten(t *testing.T) {
	eachProtocol(t, func(t *testing.T, version client.ClientOption) {
		p, _, patch := patchable(t)
		wantError(t, p.before(func(question string) mcp.ElicitationResponse {
			p.write("src/a.js", flawedRoute+"\n")
			return consent(question)
		}, version).try("apply_patch", patch), "has changed", "suggest_patch")
		p.wantFile("src/a.js", flawedRoute+"\n")
	})
}

func TestConcurrentCallsApplyOnePatchOnce(t *testing.T) {
	p, _, first := patchable(t)
	_, second := p.suggested("", "command-injection")
	const callers = 8
	var asked, done sync.WaitGroup
	var applied atomic.Int32
	asked.Add(callers)
	for i := range callers {
		caller := p.before(func(question string) mcp.ElicitationResponse {
			asked.Done()
			asked.Wait()
			return consent(question)
		})
		done.Go(func() {
			if caller.try("apply_patch", []object{first, second}[i%2]).Get("structuredContent.outcome").Str == "applied" {
				applied.Add(1)
			}
		})
	}
	if done.Wait(); applied.Load() != 1 {
		t.Errorf("%d calls applied it", applied.Load())
	}
	p.wantFile("src/a.js", safeRoute)
}

func TestALinkSwappedInAfterTheSuggestionIsNotFollowed(t *testing.T) {
	p, _, patch := patchable(t, unasked)
	outside := t.TempDir()
	plantTree(p, outside, "-- a.js --\n"+flawedRoute)
	plantTree(p, p.root, "-- twin/a.js --\n"+flawedRoute)
	for _, link := range [][2]string{{"src", outside}, {"src", "twin"}, {"src/a.js", outside + "/a.js"}, {"src/a.js", "../twin/a.js"}} {
		name, aside := filepath.Join(p.root, link[0]), filepath.Join(p.root, "aside")
		p.must(os.Rename(name, aside))
		p.must(os.Symlink(link[1], name))
		wantError(t, p.try("apply_patch", patch), "nothing was written", "is a link")
		p.wantFile("src/a.js", flawedRoute)
		p.must(os.Remove(name))
		p.must(os.Rename(aside, name))
	}
	wantFields(t, p.call("apply_patch", patch), map[string]string{"outcome": "applied"})
}

func TestPatchesInMemoryAreBounded(t *testing.T) {
	held := newPatches()
	first, last := held.hold(&patch{}), ""
	for range maxPatches {
		last = held.hold(&patch{})
	}
	if _, err := held.find(first); err == nil || !strings.Contains(err.Error(), "suggest_patch") {
		t.Errorf("the oldest gave %v", err)
	}
	if _, err := held.find(last); err != nil {
		t.Error(err)
	}
}
