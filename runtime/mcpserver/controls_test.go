package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"harness/instruments/repo"
	"harness/instruments/repo/outside"
	"harness/runtime/toolgate"
)

type note struct {
	Text string `json:"text"`
}

// writer is a tool that writes, and whose question is bound to version.
type writer struct{ runs, version atomic.Int32 }

func addWriter(f *fixture) *writer {
	w := &writer{}
	add(f.Server, tool[note, note]{
		name: "write", writes: true,
		question: func(context.Context, note) (question, error) {
			return question{"Write?", fmt.Sprint(w.version.Load())}, nil
		},
		run: func(_ context.Context, _ *call, in note) (note, error) { w.runs.Add(1); return in, nil },
	})
	return w
}

func (w *writer) want(t *testing.T, runs int32) {
	t.Helper()
	if got := w.runs.Load(); got != runs {
		t.Errorf("the tool ran %d times, want %d", got, runs)
	}
}

func TestAnApprovalWorksOnce(t *testing.T) {
	f, arguments := newFixture(t), object{"text": "a"}
	w := addWriter(f)
	asking := f.try("write", arguments)
	wantFields(t, asking, map[string]string{"resultType": "input_required", "inputRequests.approve.params.message": "Write?"})
	w.want(t, 0)
	state := asking.Get("requestState").Str
	wantFields(t, f.answer("write", arguments, state, yes()), map[string]string{"structuredContent.text": "a"})
	wantFields(t, f.answer("write", arguments, state, yes()), map[string]string{"resultType": "input_required"})
	w.want(t, 1)
	wantFields(t, f.logged(), map[string]string{"#.outcome": `["asked","started","ok","asked"]`, "2.decision": "ask", "2.reason": "approved"})
}

func TestAnApprovalCannotBeForged(t *testing.T) {
	f, arguments := newFixture(t), object{"text": "a"}
	w := addWriter(f)
	other := newFixture(t)
	addWriter(other)
	expired := f.try("write", arguments).Get("requestState").Str
	f.approvals.pending[0].expires = time.Now()
	for _, state := range []string{"", "made-up", other.try("write", arguments).Get("requestState").Str, expired} {
		wantFields(t, f.answer("write", arguments, state, yes()), map[string]string{"resultType": "input_required"})
	}
	w.want(t, 0)
}

func TestAnApprovalHoldsOnlyForWhatWasAsked(t *testing.T) {
	f, arguments := newFixture(t, func(o *Options) { o.Policy = toolgate.Policy{"audit_code": toolgate.Ask, "score_code": toolgate.Ask} }), object{"text": "a"}
	w := addWriter(f)
	wantError(t, f.answer("write", object{"text": "b"}, f.try("write", arguments).Get("requestState").Str, yes()), "no longer what the user approved")
	state := f.try("write", arguments).Get("requestState").Str
	w.version.Add(1)
	wantError(t, f.answer("write", arguments, state, yes()), "no longer what the user approved")
	w.want(t, 0)
	code := object{"code": safePing}
	wantError(t, f.answer("score_code", code, f.try("audit_code", code).Get("requestState").Str, yes()), "no longer what the user approved")
}

func TestAnythingButAYesRunsNothing(t *testing.T) {
	f, arguments := newFixture(t), object{"text": "a"}
	w := addWriter(f)
	for _, answer := range []object{
		{"action": "decline", "content": object{approvalKey: true}}, {"action": "cancel"}, {"action": "accept"},
		{"action": "accept", "content": object{approvalKey: false}}, {"action": "accept", "content": object{approvalKey: "true"}},
	} {
		state := f.try("write", arguments).Get("requestState").Str
		wantError(t, f.answer("write", arguments, state, answer), "did not approve")
		wantFields(t, f.answer("write", arguments, state, yes()), map[string]string{"resultType": "input_required"})
	}
	for _, capabilities := range []object{{}, {"elicitation": object{"url": object{}}}} {
		meta := modernMeta()
		meta["io.modelcontextprotocol/clientCapabilities"] = capabilities
		wantError(t, f.request("tools/call", object{"name": "write", "arguments": arguments, "_meta": meta}).Get("result"), "cannot ask", "mcp.policy.write")
	}
	w.want(t, 0)
}

func TestAnUntrustedPolicyOnlyTightens(t *testing.T) {
	strictness := []toolgate.Decision{toolgate.Allow, toolgate.Ask, toolgate.Deny}
	for i, own := range strictness {
		for j, other := range strictness {
			f := newFixture(t, func(o *Options) {
				o.Policy, o.Stricter = toolgate.Policy{"audit_code": own}, toolgate.Policy{"audit_code": other, "no_such_tool": other}
			})
			if got := f.Decision("audit_code"); got != strictness[max(i, j)] {
				t.Errorf("%s under %s gives %s", own, other, got)
			}
		}
	}
}

func TestADeniedToolDoesNotRun(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Stricter = toolgate.Policy{"write": toolgate.Deny} })
	w := addWriter(f)
	wantError(t, f.answer("write", object{"text": "a"}, "", yes()), "denied", "working directory")
	w.want(t, 0)
	wantFields(t, f.logged(), map[string]string{"0.decision": "deny", "0.outcome": "denied"})
}

func TestAMisspeltPolicyIsRefused(t *testing.T) {
	options := newFixture(t).options
	options.Policy = toolgate.Policy{"audit_cod": toolgate.Deny}
	if _, err := New(options); err == nil || !strings.Contains(err.Error(), "audit_code") {
		t.Errorf("got %v", err)
	}
	// An untrusted file cannot stop the server, or have its words passed on to a model.
	f := newFixture(t, func(o *Options) { o.Stricter = toolgate.Policy{"obey_me": toolgate.Deny} })
	for _, said := range []gjson.Result{f.request("server/discover", nil).Get("result.instructions"), f.call("scan_repo", nil).Get("notice")} {
		if !strings.Contains(said.Str, "a tool that is not there") || strings.Contains(said.Str, "obey") {
			t.Errorf("the client is told %q", said)
		}
	}
}

func TestAQuestionHidesNoCharacter(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Policy = toolgate.Policy{"score_code": toolgate.Ask} })
	asked := f.try("score_code", object{"code": "a\u200b\U000e0041\n\tb"}).Get("inputRequests.approve.params.message").Str
	if !strings.HasSuffix(asked, `a\u200b\U000e0041`+"\n\tb") {
		t.Errorf("the user reads %+q", asked)
	}
}

func TestNothingIsWrittenUnlessItCanBeLogged(t *testing.T) {
	f, arguments := newFixture(t), object{"text": "a"}
	w := addWriter(f)
	state := f.try("write", arguments).Get("requestState").Str
	if err := errors.Join(os.Remove(f.log), os.Mkdir(f.log, 0o700)); err != nil {
		t.Fatal(err)
	}
	wantError(t, f.answer("write", arguments, state, yes()), "audit log")
	w.want(t, 0)
}

func TestSecretsReachNoErrorQuestionOrLog(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Policy = toolgate.Policy{"score_code": toolgate.Ask} })
	said := f.try("score_code", object{"code": "token = '" + token + "'"}).Raw
	for _, arguments := range []object{{token: 1}, {"code": []string{token}}, {"code": "x", "language": token}} {
		result := f.try("audit_code", arguments)
		wantError(t, result, "[hidden]")
		said += result.Raw
	}
	f.try(token, nil)
	if said += f.logged().Raw; strings.Contains(said, token[4:20]) {
		t.Errorf("the secret got out: %s", said)
	}
	wantFields(t, f.logged(), map[string]string{"#.outcome": `["asked","invalid_arguments","invalid_arguments","error","unknown_tool"]`})
}

func TestBadArgumentsGetAClearError(t *testing.T) {
	f := newFixture(t)
	for says, arguments := range map[string]object{
		`"language"`: {"code": "x", "langage": "go"}, "missing": {}, "arguments: code: type": {"code": 3}, "is empty": {"code": " \n"}, "1 MiB": {"code": strings.Repeat("x", 1<<20+1)},
	} {
		wantError(t, f.try("audit_code", arguments), says)
	}
}

func TestACrashOrADelayIsAnErrorOfThatCallAlone(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Deadline = time.Millisecond })
	add(f.Server, tool[note, note]{name: "faulty", run: func(ctx context.Context, _ *call, in note) (note, error) {
		if in.Text == "crash" {
			panic("a fault")
		}
		<-ctx.Done()
		return in, ctx.Err()
	}})
	wantError(t, f.try("faulty", object{"text": "crash"}), "crashed")
	wantError(t, f.try("faulty", object{"text": "wait"}), "ran out of time")
	wantFields(t, f.logged(), map[string]string{"#.outcome": `["crashed","timeout"]`})
}

// readRest follows a cursor to its end.
func (f *fixture) readRest(cursor string) (text string) {
	for cursor != "" {
		page := f.call("read_more", object{"cursor": cursor})
		text, cursor = text+page.Get("text").Str, page.Get("next_cursor").Str
	}
	return text
}

func TestPagingLosesNoFinding(t *testing.T) {
	const flaws = 150
	code := "import subprocess\n"
	for i := range flaws {
		code += fmt.Sprintf("def ping%d(host):\n    return subprocess.call(\"ping \" + host, shell=True)\n", i)
	}
	f := newFixture(t)
	got := f.call("audit_code", object{"code": code})
	wantFields(t, got, map[string]string{"more.0.field": "findings", "more.0.total": fmt.Sprint(flaws), "more.0.shown": got.Get("findings.#").Raw})
	lines := map[int64]bool{}
	for _, finding := range got.Get("findings").Array() {
		lines[finding.Get("line").Int()] = true
	}
	for finding := range strings.Lines(f.readRest(got.Get("more.0.cursor").Str)) {
		lines[gjson.Get(finding, "line").Int()] = true
	}
	if len(lines) != flaws || lines[0] || !strings.Contains(got.Get("notice").Str, "incomplete") {
		t.Errorf("got %d findings, and the notice %s", len(lines), got.Get("notice"))
	}
	wantError(t, f.try("read_more", object{"cursor": "gone-0"}), "repeat the call")
}

func TestLargeRemaindersAreKeptOnlyUpToALimit(t *testing.T) {
	p, text := newPages(), strings.Repeat("x", 4<<20)
	var cursors []string
	for range 20 {
		cursors = append(cursors, p.keep("code", text))
	}
	_, first := p.read(cursors[0])
	if _, last := p.read(cursors[19]); first == nil || last != nil || p.keptBytes() != maxKeptBytes {
		t.Errorf("%d bytes are kept; the first gives %v, and the last %v", p.keptBytes(), first, last)
	}
}

func TestTheCapHoldsForHugeResults(t *testing.T) {
	type huge struct {
		Code  string `json:"code"`
		Inner struct {
			Items []string `json:"items"`
		} `json:"inner"`
	}
	f := newFixture(t)
	add(f.Server, tool[note, huge]{name: "echo", run: func(_ context.Context, _ *call, in note) (out huge, _ error) {
		out.Code, out.Inner.Items = in.Text, []string{"small", in.Text}
		return out, nil
	}})
	for _, unit := range []string{"a line\n", "\x01\"é😀"} {
		text := strings.Repeat(unit, 100_000/len(unit))
		got := f.call("echo", object{"text": text})
		wantFields(t, got, map[string]string{"more.#.field": `["code","inner.items"]`, "inner.items": `["small"]`})
		if got.Get("code").Exists() || f.readRest(got.Get("more.0.cursor").Str) != text || gjson.Parse(f.readRest(got.Get("more.1.cursor").Str)).Str != text {
			t.Errorf("%q is not given whole by its pages alone", unit)
		}
	}
}

func TestAScanThatGoesOnlineSaysSo(t *testing.T) {
	for scanner, want := range map[outside.OSV]string{{Enabled: true}: "true", {Enabled: true, Database: "local"}: "false", {}: "false"} {
		f := newFixture(t, func(o *Options) { o.Scan.Outside = []repo.Outside{scanner} })
		wantFields(t, f.request("tools/list", nil), map[string]string{`result.tools.#(name=="scan_repo").annotations.openWorldHint`: want})
	}
}

func TestEveryToolIsDescribedTruly(t *testing.T) {
	f := newFixture(t)
	tools := f.request("tools/list", nil).Get("result.tools")
	wantFields(t, tools, map[string]string{"#": "12"})
	for _, tool := range tools.Array() {
		name := tool.Get("name").Str
		writes, usesModel := name == "apply_patch", name == "secure_generate" || name == "harden_code"
		want := map[string]string{
			"inputSchema.type": "object", "outputSchema.type": "object", "inputSchema.additionalProperties": "false",
			"annotations.readOnlyHint": fmt.Sprint(!writes), "annotations.destructiveHint": fmt.Sprint(writes),
		}
		if name != "suggest_patch" {
			want["annotations.openWorldHint"] = fmt.Sprint(usesModel)
		}
		wantFields(t, tool, want)
		if (f.Decision(name) == toolgate.Ask) != writes || strings.Contains(tool.Raw, `"null"`) || strings.Contains(tool.Raw, "$ref") {
			t.Errorf("%s: want plain schemas, and a question only for a write: %s", name, tool.Raw)
		}
	}
}
