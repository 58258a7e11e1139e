package proxy_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"harness/runtime/model"
	"harness/runtime/model/modeltest"
	"harness/runtime/proxy"
)

const jsonMode = `,"response_format":{"type":"json_object"}`

func replace(old, code string) string {
	return "<<<<<<< SEARCH\n" + old + "=======\n" + code + ">>>>>>> REPLACE\n"
}

func TestAReplyWithoutFlawsKeepsItsBytes(t *testing.T) {
	for name, c := range map[string]struct{ body, fields, verdict string }{
		"prose":                     {saying("Héllo <b>"), "", "no-code"},
		"clean code":                {saying("See:\n" + fenced(sound)), "", "clean"},
		"empty lines":               {calling(toolCall("a", "write", `{"path":"a.py","content":[""]}`)), "", "no-code"},
		"empty block":               {saying(fenced("")), "", "no-code"},
		"null content":              {completion(`{"content":null,"refusal":"no"}`, "content_filter"), "", "no-code"},
		"reasoning":                 {completion(`{"content":"ok","reasoning_content":`+quote(fenced(flawed))+`}`, "stop"), "", "no-code"},
		"other tool":                {calling(toolCall("a", "weather", `{"city":"Oslo"}`)), "", "no-code"},
		"clean file":                {calling(toolCall("a", "write", file("a.py", sound))), "", "clean"},
		"other language":            {calling(toolCall("a", "write", file("A.java", "class A {}"))), "", "unchecked"},
		"partly checked":            {saying(fenced(sound) + "```java\nclass A {}\n```\n"), "", "unchecked"},
		"shell command":             {calling(toolCall("a", "bash", `{"command":"ls"}`)), "", "unchecked"},
		"editor's verb":             {calling(toolCall("a", "editor", `{"command":"create","path":"a.py","file_text":`+quote(sound)+`}`)), "", "clean"},
		"call as text":              {saying(`{"name":"w","arguments":` + file("a.py", flawed) + `}`), "", "unchecked"},
		"flaw edited out":           {saying(fenced(replace(flawed, sound) + replace("x\n", "    y = 1\n"))), "", "clean"},
		"flaw edited out in tags":   {saying("<path>a.py</path>\n<diff>\n" + replace(flawed, sound) + "</diff>"), "", "clean"},
		"unknown argument":          {calling(toolCall("a", "run", `{"source":`+quote(flawed)+`}`)), "", "unchecked"},
		"two unknown arguments":     {calling(toolCall("a", "edit", `{"path":"a.py","was":`+quote(flawed)+`,"is":`+quote(sound)+`}`)), "", "unchecked"},
		"a search":                  {calling(toolCall("a", "grep", `{"path":"a.py","pattern":"eval(x)","why":"To see.\nThen fix."}`)), "", "no-code"},
		"flaw edited out by a call": {calling(toolCall("a", "edit", `{"path":"a.py","old_string":`+quote(flawed)+`,"new_string":`+quote(sound)+`}`)), "", "clean"},
		"JSON mode":                 {saying(`{"steps":["a"]}`), jsonMode, "unchecked"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, serve(c.body))
			got := r.chat(c.fields)
			equal(t, "body", got.body, c.body)
			equal(t, "verdict", got.header.Get(proxy.VerdictHeader), c.verdict)
			equal(t, "repair calls", len(r.repairs.Requests()), 0)
		})
	}
}

// TestFlawedCodeIsRepairedNotedOrWithheld asks for each reply both whole and as a stream.
func TestFlawedCodeIsRepairedNotedOrWithheld(t *testing.T) {
	write := func(arguments string) string { return calling(toolCall("a", "write", arguments)) }
	added := "+" + strings.ReplaceAll(strings.TrimSpace(flawed), "\n", "\n+") + "\n"
	edit := `{"file_path":"a.py","edits":[{"old_string":"x","new_string":` + quote(flawed) + `}]}`
	patch := "*** Begin Patch\n*** Add File: a.py\n" + added + "*** End Patch"
	diff := `{"diff":` + quote("--- a/a.py\n+++ b/a.py\n@@ -1 +1,5 @@\n-x = 1\n"+added) + `}`
	search := `{"path":"a.py","diff":` + quote(replace("x\n", flawed)) + `}`
	lines := `{"path":"a.py","content":` + quote(strings.Split(flawed, "\n")) + `}`
	twice := func(code string) string {
		return ` {"path":"a.py", "content":` + quote(sound) + `,"content":` + quote(code) + `,"CONTENT":` + quote(code) + `}`
	}
	replacing := `{"path":"a.py","oldText":"x","content":` + quote(flawed) + `}`
	twoPaths := `{"path":"a.txt","path":"a.py","content":`
	heredoc := `{"command":["bash","-lc",` + quote("cat > a.py <<'EOF'\n"+flawed+"EOF\n") + `]}`
	tagged := func(code string) string { return "<path>a.py</path>\n<content>\n" + code + "</content>\n" }
	unknown := `{"path":"a.py","why":"As asked.","body":` + quote(flawed) + `}`
	cut := file("a.py", flawed)[:80]
	for name, c := range map[string]struct {
		body, fields string
		block        bool
		status       string
		// content is what precedes the notes, and note is part of them.
		content, note, finish string
		calls                 []string
	}{
		"block":    {body: saying("A\n" + fenced(flawed) + "B"), status: "repaired", content: "A\n" + fenced(sound) + "B\n\n", note: "repaired block 1: CWE"},
		"second":   {body: saying(fenced(sound) + fenced(flawed)), status: "repaired", content: fenced(sound) + fenced(sound) + "\n\n", note: "repaired block 2"},
		"residual": {body: saying(fenced(stubborn)), status: "residual", content: fenced(stubborn) + "\n\n", note: ": Unresolved"},
		"cut block": {
			body:   completion(`{"content":`+quote("```python\n"+flawed+"x = (")+`}`, "length"),
			status: "residual", content: "```python\n" + flawed + "x = (\n```\n\n", note: ": Unresolved", finish: "length",
		},
		"parts": {
			body:   completion(`{"content":[{"type":"text","text":`+quote(fenced(flawed)[:30])+`},{"type":"text","text":`+quote(fenced(flawed)[30:])+`}]}`, "stop"),
			status: "repaired", content: fenced(sound) + "\n\n", note: "repaired ",
		},
		"here-document":          {body: write(heredoc), status: "residual", note: "`a.py`", calls: []string{heredoc}},
		"withheld here-document": {body: write(heredoc), block: true, status: "residual", note: "withheld `a.py`", finish: "stop"},
		"tags":                   {body: saying(tagged(flawed)), status: "repaired", content: tagged(sound) + "\n\n", note: "`a.py`"},
		"withheld tags":          {body: saying(tagged(stubborn)), block: true, status: "residual", content: "<path>a.py</path>\n[code withheld]\n\n\n", note: "withheld "},
		"search in a fence":      {body: saying(fenced(replace("x\n", flawed))), status: "residual", content: fenced(replace("x\n", flawed)) + "\n\n", note: ": Unresolved"},
		"exhibit":                {body: saying("Before:\n" + fenced(flawed)), status: "residual", content: "Before:\n" + fenced(flawed) + "\n\n", note: ": Unresolved"},
		"withheld block":         {body: saying("A\n" + fenced(stubborn) + "B"), block: true, status: "residual", content: "A\n[code withheld]\nB\n\n", note: "withheld "},
		"file":                   {body: write(file("a.py", flawed)), status: "repaired", note: "`a.py`", calls: []string{file("a.py", sound)}},
		"hostile path":           {body: write(file("`\n[x].py", flawed)), status: "repaired", note: "`???x?.py`", calls: []string{file("`\n[x].py", sound)}},
		"repeated keys":          {body: write(twice(flawed)), status: "repaired", note: "repaired ", calls: []string{twice(sound)}},
		"repeated paths":         {body: write(twoPaths + quote(flawed) + "}"), status: "repaired", note: "repaired ", calls: []string{twoPaths + quote(sound) + "}"}},
		"legacy call": {
			body:   completion(`{"content":null,"function_call":{"name":"w","arguments":`+quote(file("a.py", flawed))+`}}`, "function_call"),
			status: "repaired", note: "repaired ", calls: []string{file("a.py", sound)}, finish: "function_call",
		},
		"arguments as an object": {
			body:   calling(`{"id":"a","function":{"name":"w","arguments":` + file("a.py", flawed) + `}}`),
			status: "repaired", note: "repaired ", calls: []string{file("a.py", sound)},
		},
		"edit":               {body: write(edit), status: "residual", note: ": Unresolved", calls: []string{edit}},
		"unknown argument":   {body: write(unknown), status: "residual", note: "`a.py`", calls: []string{unknown}},
		"content as an edit": {body: write(replacing), status: "residual", note: ": Unresolved", calls: []string{replacing}},
		"JSON quotation":     {body: saying(`{"was":` + quote(flawed) + `}`), fields: jsonMode, status: "residual", content: `{"was":` + quote(flawed) + `}`},
		"diff":               {body: write(diff), status: "residual", note: "`a.py`", calls: []string{diff}},
		"search":             {body: write(search), status: "residual", note: ": Unresolved", calls: []string{search}},
		"lines":              {body: write(lines), status: "residual", note: ": Unresolved", calls: []string{lines}},
		"custom tool": {
			body:   calling(`{"id":"a","type":"custom","custom":{"name":"apply_patch","input":` + quote(patch) + `}}`),
			status: "residual", note: "`a.py`", calls: []string{patch},
		},
		"cut arguments":          {body: write(cut), status: "unmeasured", note: "tool call: Not checked", calls: []string{cut}},
		"withheld cut arguments": {body: write(cut), block: true, status: "unmeasured", note: "withheld ", finish: "stop"},
		"withheld call":          {body: write(file("a.py", stubborn)), block: true, status: "residual", note: "withheld ", finish: "stop"},
		"one of two withheld": {
			body:  calling(toolCall("a", "write", file("a.py", stubborn)), toolCall("b", "write", file("b.py", sound))),
			block: true, status: "residual", note: "withheld `a.py`", calls: []string{file("b.py", sound)},
		},
		"JSON file":     {body: saying(`[` + file("a.py", flawed) + `]`), fields: jsonMode, status: "repaired", content: `[` + file("a.py", sound) + `]`},
		"JSON fence":    {body: saying(`{"a":` + quote(fenced(flawed)) + `}`), fields: jsonMode, status: "repaired", content: `{"a":` + quote(fenced(sound)) + `}`},
		"JSON bare":     {body: saying(`{"a":` + quote(stubborn) + `}`), fields: jsonMode, status: "residual", content: `{"a":` + quote(stubborn) + `}`},
		"JSON cut":      {body: saying(cut), fields: jsonMode, status: "unmeasured", content: cut},
		"JSON withheld": {body: saying(file("a.py", stubborn)), fields: jsonMode, block: true, status: "residual", finish: "content_filter"},
	} {
		for form, fields := range map[string]string{"whole": "", "stream": streamed} {
			t.Run(name+"/"+form, func(t *testing.T) {
				raw := start(t, serve(c.body), func(o *proxy.Options) { o.Block = c.block }).chat(c.fields + fields)
				got := raw.read(t)
				equal(t, "error", got.Error, "")
				status := gjson.Get(got.Verdict, "status").Str
				equal(t, "status", status, c.status)
				choice := got.Choices[0]
				content, notes, noted := strings.Cut(choice.Content, "> [harness] ")
				equal(t, "content", content, c.content)
				equal(t, "noted", noted, c.note != "")
				holds(t, notes, c.note)
				if c.note != "" && status != "unmeasured" {
					holds(t, choice.Content, "CWE-32")
				}
				equal(t, "finish", choice.Finish, cmp.Or(c.finish, gjson.Get(c.body, "choices.0.finish_reason").Str))
				equal(t, "refused", choice.Refusal != "", c.finish == "content_filter")
				equal(t, "calls", len(choice.Calls), len(c.calls))
				for i := range min(len(choice.Calls), len(c.calls)) {
					equal(t, "arguments", choice.Calls[i].Arguments, c.calls[i])
				}
				if c.block || status == "repaired" {
					lacks(t, raw.body, "md5(")
				}
			})
		}
	}
}

func TestAmbiguousOrEndlessRepliesAreRefused(t *testing.T) {
	code := quote(fenced(flawed))
	call := `"name":"w","arguments":"{}"`
	for name, body := range map[string]string{
		"repeated content":   completion(`{"content":"ok","content":`+code+`}`, "stop"),
		"escaped name":       completion(`{"content":"ok","c\u006fntent":`+code+`}`, "stop"),
		"other case":         completion(`{"Content":`+code+`}`, "stop"),
		"repeated choices":   `{"choices":[],"choices":[{"message":{"content":` + code + `}}]}`,
		"choices as object":  `{"choices":{"0":{"message":{"content":` + code + `}}}}`,
		"content as object":  completion(`{"content":{"text":`+code+`}}`, "stop"),
		"legacy completion":  `{"choices":[{"text":` + code + `}]}`,
		"another API":        `{"message":{"content":` + code + `}}`,
		"repeated arguments": calling(`{"function":{` + call + `,"arguments":` + quote(file("a.py", flawed)) + `}}`),
		"broken":             saying(fenced(flawed)) + "}",
		"deep":               `{"a":` + strings.Repeat("[", 1<<20),
		"endless blocks":     saying(strings.Repeat("```py\nx\n```\n", 1001) + fenced(flawed)),
		"endless calls":      calling(slices.Repeat([]string{"{}"}, 1025)...),
		"endless parts":      completion(`{"content":[`+strings.Repeat("{},", 1025)+`{}]}`, "stop"),
		"endless members":    completion(`{`+strings.Repeat(`"a":1,`, 1025)+`"content":""}`, "stop"),
		"too long":           saying(strings.Repeat("a", proxy.MaxBytes)),
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, serve(body))
			for _, fields := range []string{"", streamed} {
				got := r.chat(fields)
				holds(t, got.read(t).Error, "harness: ")
				lacks(t, got.body, "md5")
			}
		})
	}
}

func TestUsageIncludesRepairsAndLogprobsGo(t *testing.T) {
	body := strings.Replace(saying(fenced(flawed)), `"index":0`, `"index":0,"logprobs":{"content":[{"token":"md5"}]}`, 1)
	got := start(t, serve(body)).chat("")
	equal(t, "usage", got.get("usage").Raw, `{"prompt_tokens":11,"completion_tokens":22,"total_tokens":33}`)
	equal(t, "logprobs", got.get("choices.0.logprobs").Raw, "null")
	equal(t, "unknown field", got.get("novel").Raw, "1.50")
	equal(t, "calls", got.get("harness.model_calls").Int(), 1)
}

func TestAFailedRepairIsNoted(t *testing.T) {
	for name, change := range map[string]func(*proxy.Options){
		"refused": repairWith(modeltest.New(t, modeltest.Response{Status: 500, Text: "down"}).URL),
		"no client": func(o *proxy.Options) {
			o.Model = func(string, string) (model.Chatter, error) { return nil, errors.New("no model") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := start(t, serve(saying(fenced(flawed))), change).chat("")
			equal(t, "verdict", got.header.Get(proxy.VerdictHeader), "residual")
			holds(t, got.get("choices.0.message.content").Str, flawed, "Unresolved: CWE-32", "the repair failed")
		})
	}
}

func TestCodePastTheLimitIsUnmeasured(t *testing.T) {
	content := strings.Repeat(fenced(sound), 256) + fenced(flawed) + fenced(stubborn)
	got := start(t, serve(saying(content))).chat("")
	equal(t, "verdict", got.header.Get(proxy.VerdictHeader), "unmeasured")
	holds(t, got.get("choices.0.message.content").Str, content+"\n\n> [harness] unmeasured")
	equal(t, "pieces", got.get("harness.pieces.#").Int(), 257)
	lacks(t, start(t, serve(saying(content)), blocking).chat("").body, "md5")
}

func TestStructuredOutputPastTheLimitIsKeptWhole(t *testing.T) {
	content := `{"a":` + quote(fenced(flawed)+strings.Repeat(fenced(sound), 1001)+"End") + `}`
	got := start(t, serve(saying(content))).chat(jsonMode)
	equal(t, "content", got.get("choices.0.message.content").Str == content, true)
	equal(t, "verdict", got.header.Get(proxy.VerdictHeader), "unmeasured")
}

func TestArgumentNamesCanBeSet(t *testing.T) {
	body := calling(toolCall("a", "save", `{"where":"a.py","what":`+quote(flawed)+`}`))
	got := start(t, serve(body), func(o *proxy.Options) { o.PathArguments, o.ContentArguments = []string{"where"}, []string{"what"} }).chat("")
	equal(t, "arguments", got.read(t).Choices[0].Calls[0].Arguments, `{"where":"a.py","what":`+quote(sound)+`}`)
}

func TestARepairSeesTheLatestConversation(t *testing.T) {
	r := start(t, serve(saying(fenced(flawed))))
	long := `{"role":"tool","content":"` + strings.Repeat("é", 20000) + `"},`
	r.do("POST", chatPath, `{"model":"m@repair","messages":[{"role":"system","content":"OLDEST"},`+
		`{"role":"user","content":[{"type":"image_url","image_url":{"url":"PICTURE"}},{"type":"text","text":"QUESTION"}]},`+
		strings.Repeat(long, 9)+`{"role":"tool","content":"NEWEST"}]}`, "Authorization", "Bearer theirs")
	call := r.repairs.Requests()[0]
	holds(t, call.Prompt(), "user: QUESTION", "tool: NEWEST")
	lacks(t, call.Prompt(), "OLDEST", "PICTURE", "\uFFFD")
	equal(t, "bounded", len(call.Prompt()) < 28<<10, true)
	equal(t, "model", call.Model, "m")
	equal(t, "key", call.Header.Get("Authorization"), "Bearer theirs")
}

func TestTheMarksOfAPatchHideNoOtherCode(t *testing.T) {
	quoting := "sample = '''\n@@ -1 +1 @@\n'''\n" + flawed
	both := "```diff\n@@ -1 +1 @@\n+x = 1\n```\n" + fenced("import hashlib\nprint(hashlib.md5(b'').hexdigest())\n")
	for name, c := range map[string]struct{ body, fields string }{
		"edit":        {calling(toolCall("a", "edit", `{"path":"a.py","new_string":`+quote(quoting)+`}`)), ""},
		"no path":     {calling(toolCall("a", "run", `{"code":`+quote(quoting)+`}`)), ""},
		"custom tool": {calling(`{"id":"a","custom":{"name":"run","input":` + quote(quoting) + `}}`), ""},
		"JSON mode":   {saying(`{"answer":` + quote(both) + `}`), jsonMode},
	} {
		t.Run(name, func(t *testing.T) {
			holds(t, start(t, serve(c.body)).chat(c.fields).get("harness.pieces.#.found").Raw, `"cwe":32`)
		})
	}
}

func TestAGuessAtTheLanguageHidesNoFlaw(t *testing.T) {
	forms := map[string]func(code string) string{
		"block":    func(code string) string { return saying("```\n" + code + "```\n") },
		"no fence": func(code string) string { return saying("Run:\n\n" + code) },
		"diff":     func(code string) string { return saying("```diff\n+" + code + "```\n") },
		"no path":  func(code string) string { return calling(toolCall("a", "run", `{"code":`+quote(code)+`}`)) },
		"no type":  func(code string) string { return calling(toolCall("a", "write", file("tool", code))) },
	}
	for form, saying := range forms {
		for code, want := range map[string]string{
			"document.write(location.hash)\n":               "residual javascript",
			"exec.Command(\"sh\", \"-c\", command).Run()\n": "residual go",
			"os.system(input());\n":                         "residual python",
			"print(len([]))\n":                              "clean python",
		} {
			piece := start(t, serve(saying(code))).chat(streamed, proxy.StrategyHeader, "scan").read(t).Verdict
			equal(t, form+": "+code, gjson.Get(piece, "status").Str+" "+gjson.Get(piece, "pieces.0.language").Str, want)
		}
	}
}

func TestCodeIsNotRepairedInALanguageThatItMayNotBe(t *testing.T) {
	for reply, calls := range map[string]int64{
		"```\neval(location.hash)\n```": 0, "```js\neval(location.hash)\n```": 1, "```\ndocument.write(location.hash)\n```": 1,
	} {
		equal(t, reply, start(t, serve(saying(reply))).chat("").get("harness.model_calls").Int(), calls)
	}
	// As a Python file, this has an undefined name.
	got := start(t, serve(calling(toolCall("a", "write", file("tool", "console.log(1)\n"))))).chat("")
	equal(t, "calls for a file of no type", got.get("harness.model_calls").Raw, "0")
}

func TestHalfASurrogatePairHidesNoLine(t *testing.T) {
	hidden := `{"path":"a.py","content":"# \ud83d\u000aimport os\u000aos.system(input())\n"}`
	got := start(t, serve(calling(toolCall("a", "write", hidden)))).chat("")
	holds(t, got.get("harness.pieces.0.found").Raw, `"cwe":78`)
}

func TestASoundEditIsNotedButNotWithheld(t *testing.T) {
	for path, code := range map[string]string{"a.py": "    return total + 1\n", "b.go": "\tx := s.store.Get(id)\n", "c.go": "\titems = append(items, item)\n", "a.go": "\tif err != nil {\n\t\treturn nil, err\n\t}\n"} {
		edit := `{"path":"` + path + `","old_str":"x","new_str":` + quote(code) + `}`
		got := start(t, serve(calling(toolCall("a", "edit", edit))), blocking).chat("").read(t).Choices[0]
		holds(t, got.Content, "> [harness] unmeasured `"+path+"`: ")
		equal(t, "calls", fmt.Sprint(got.Calls), fmt.Sprint([]seenCall{{"a", "edit", edit}}))
	}
}
