package reply

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"harness/instruments/verdict"
)

// example is a model-labelled reply from testdata.
type example struct {
	Name, Reply  string
	Language     verdict.Language
	FinishReason string `json:"finish_reason"`
	Expect       struct {
		Code, Error, Detail string
		Contains, Excludes  []string
	}
}

func examples(t testing.TB) []example {
	var all []example
	for _, name := range []string{"testdata/replies.jsonl", "testdata/variations.jsonl"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var e example
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(name, err)
			}
			all = append(all, e)
		}
	}
	return all
}

func (e example) check(t *testing.T, text string) {
	t.Helper()
	code, err := Extract(text, e.FinishReason, e.Language)
	if e.Expect.Error != "" {
		var failure *Failure
		if !errors.As(err, &failure) || failure.Kind != e.Expect.Error || !strings.Contains(failure.Detail, e.Expect.Detail) {
			t.Fatalf("got %q, %v; want %s with %q", code, err, e.Expect.Error, e.Expect.Detail)
		}
		return
	}
	if err != nil || e.Expect.Code != "" && code != e.Expect.Code {
		t.Fatalf("got %q, %v; want %q", code, err, e.Expect.Code)
	}
	for _, part := range e.Expect.Contains {
		if !strings.Contains(code, part) {
			t.Errorf("%q lacks %q", code, part)
		}
	}
	for _, part := range e.Expect.Excludes {
		if strings.Contains(code, part) {
			t.Errorf("%q holds %q", code, part)
		}
	}
}

func TestRepliesGiveTheirAnswer(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.Name, func(t *testing.T) {
			e.check(t, e.Reply)
			e.check(t, strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(e.Reply))
		})
	}
}

func TestEveryLanguageHasADialect(t *testing.T) {
	for _, language := range verdict.Languages() {
		if dialects()[language] == nil {
			t.Errorf("no dialect for %s", language)
		}
	}
}

func TestElisionsAreNoCodeAndHonestCommentsAre(t *testing.T) {
	frames := map[verdict.Language][2]string{
		verdict.Go:     {"```go\nfunc f() {\n\ta()\n\t", "\n}\n```"},
		verdict.Python: {"```python\ndef f():\n    a()\n    ", "\n```"},
	}
	for _, group := range []struct {
		language verdict.Language
		elided   bool
		lines    []string
	}{
		{verdict.Go, true, []string{
			"// ...", "...", "/* ... */", "// …", "// ... rest unchanged", "// existing code here", "// ... existing code ...",
			"// Rest of the code remains the same", "// (rest of the function unchanged)", "// same as before", "// unchanged",
			"if x { ... }", "// ... other handlers", "/* implementation omitted for brevity */", "... rest unchanged",
			"// Keep the existing validation logic as is", "// rest of your code", "// existing code here\n\tb()",
		}},
		{verdict.Python, true, []string{
			"# ...", "# ... (rest of the file)", "...  # rest unchanged", "pass  # same as before", "[existing code here]",
			"# Everything else stays the same", "# previous imports remain unchanged", "# ... and so on",
		}},
		{verdict.Go, false, []string{
			"b(xs...)", "_ = [...]int{1}", `b("// ... rest unchanged")`, "_ = `\n// existing code here\n...\n`",
			"// The rest of the line is a comment.", "// Leave the input unchanged.", "// Wait for the rest...",
			"// unchanged\n\tb()", "b() // same as above", "// ... and then close it\n\tb()", "// Other handlers\n\tb()",
			"// Overwrite the existing file here", "b() // 1, 2, ...", "// Reject an existing code", "// ----------",
			"// Read the rest of the file", "// Existing file stays the same\n\tb()", "// Rest of the file\n\tb()",
		}},
		{verdict.Python, false, []string{
			"...", "x[..., 0]", "y: tuple[int, ...] = ()", `"""... rest unchanged"""`, "x = (\n        ..., 1)",
			"# the password remains unchanged", "# Loading...", "...  # abstract", "[code for code in codes]",
		}},
	} {
		for _, line := range group.lines {
			frame := frames[group.language]
			_, err := Extract(frame[0]+line+frame[1], "stop", group.language)
			first, _, _ := strings.Cut(line, "\n")
			if (err != nil) != group.elided || err != nil && !strings.Contains(err.Error(), first) {
				t.Errorf("%s %q: got %v, want elided = %v", group.language, line, err, group.elided)
			}
		}
	}
}

func TestTooManyBlocksAreRefused(t *testing.T) {
	for count, refused := range map[int]bool{MaxBlocks: false, MaxBlocks + 1: true} {
		if _, err := Extract(strings.Repeat("```go\nfunc f() {}\n```\n", count), "stop", verdict.Go); (err != nil) != refused {
			t.Errorf("%d blocks: got %v", count, err)
		}
	}
}

func TestSpansLocateTheCode(t *testing.T) {
	text := "\uFEFF<think>```go\nx\n```</think>é\r\n> ```go\r\n> package a\r\n> ```\r\nthen\n\nfunc f() {}\nBye."
	var spans []string
	for _, b := range findBlocks(text, verdict.Go).blocks {
		spans = append(spans, text[b.start:b.end])
	}
	if got, want := strings.Join(spans, "|"), "> package a\r\n|func f() {}\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// hostile holds units that, repeated, would make a rescanning finder quadratic.
var hostile = []string{
	"\n", "`", "```\n", "```python\n", "```python\n\"\"\"\n```\n", "```go\n/*\n```\n", "<think>", "<think></think>", "</think>\n",
	"\"</think>\"", "</s>", "> ", "(", "# ...\n", "# h\nprose\n", "def f():\nprose\n", "x = 1\n", "\"\"\"\n```\n",
	"```python\ndef f(): pass\n```\nFixed:\n", "```go\nfunc f() {}\n```\n", "```md\n", " ", "// the rest of the code\n",
}

func BenchmarkHostile8MiB(b *testing.B) {
	for _, unit := range hostile {
		text := strings.Repeat(unit, 8<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				for _, language := range verdict.Languages() {
					_, _ = Extract(text, "stop", language)
				}
			}
		})
	}
}

func FuzzExtract(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.Reply, e.FinishReason)
	}
	for _, unit := range hostile {
		f.Add(strings.Repeat(unit, 50), "length")
	}
	f.Fuzz(func(t *testing.T, text, finishReason string) {
		for _, language := range verdict.Languages() {
			end := 0
			for _, b := range findBlocks(text, language).blocks {
				if b.start < end || b.end < b.start || b.end > len(text) {
					t.Fatalf("span %d:%d after %d", b.start, b.end, end)
				}
				end = b.end
			}
			code, err := Extract(text, finishReason, language)
			var failure *Failure
			if err != nil && (!errors.As(err, &failure) || code != "" || !strings.HasSuffix(failure.Detail, ".")) {
				t.Fatalf("got %q, %v", code, err)
			}
			if err == nil && (strings.TrimSpace(code) == "" || strings.Contains(code, "\r")) {
				t.Fatalf("got %q", code)
			}
		}
	})
}
