package proxy_test

import (
	"testing"

	"github.com/tidwall/gjson"
)

// half builds and has no flaw, so only the finish reason shows that it is not whole.
const half = "def total(items):\n    count = len(items)\n    print(count)\n"

func TestCodeThatTheModelDidNotFinishIsNeverClean(t *testing.T) {
	open := `{"content":` + quote("```python\n"+half) + `}`
	calls := func(list string) string { return `{"tool_calls":[` + list + `]}` }
	write := toolCall("a", "write", file("a.py", half))
	for name, c := range map[string]struct {
		message, finish, fields string
		cut                     bool
	}{
		"token limit":             {open, "length", "", true},
		"vLLM stops a loop":       {open, "repetition", "", true},
		"Ollama stops a loop":     {open, "", "", true},
		"no fence":                {`{"content":` + quote(half) + `}`, "length", "", true},
		"under a grammar":         {open, "length", `,"grammar":"root"`, true},
		"arguments made valid":    {calls(write), "length", "", true},
		"custom tool":             {calls(`{"id":"a","custom":{"name":"run","input":` + quote(half) + `}}`), "", "", true},
		"only the fence omitted":  {open, "stop", "", false},
		"Together's end":          {open, "eos", "", false},
		"TGI's end":               {calls(write), "eos_token", "", false},
		"TGI's stop sequence":     {open, "stop_sequence", "", false},
		"cut after the block":     {`{"content":` + quote(fenced(half)+"It") + `}`, "length", "", false},
		"cut in a later call":     {calls(write + "," + toolCall("b", "weather", `{"ci`)), "length", "", false},
		"a call, and no reason":   {calls(write), "", "", false},
		"a call after open fence": {`{"content":` + quote("```python\n"+half) + `,"function_call":{"name":"f"}}`, "function_call", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, serve(completion(c.message, c.finish)), blocking)
			got := r.chat(c.fields + streamed)
			if status := gjson.Get(got.read(t).Verdict, "status").Str; !c.cut {
				equal(t, "status", status, "clean")
			} else {
				equal(t, "status", status, "unmeasured")
				holds(t, got.body, "[harness] withheld ", "it was cut off")
				lacks(t, got.body+r.chat(c.fields).body, "count")
			}
		})
	}
}

func TestAnAbortedReplyIsAnErrorInAStreamAndCutOtherwise(t *testing.T) {
	got := start(t, serve(text("Hi\n```python\n"+half)+finish("abort")+done)).chat(streamed)
	holds(t, got.read(t).Error, "failed while writing")
	lacks(t, got.body, "[DONE]", "count", "abort")

	got = start(t, serve(completion(`{"content":`+quote("```python\n"+half)+`}`, "abort"))).chat("")
	equal(t, "status", got.get("harness.status").Str, "unmeasured")
	equal(t, "finish", got.get("choices.0.finish_reason").Str, "abort")
}
