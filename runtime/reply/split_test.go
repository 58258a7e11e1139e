package reply

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// split feeds text in parts of the sizes given, and joins neighbouring prose.
func split(text string, size func() int) ([]Span, []string) {
	var s Splitter
	var all, joined []Span
	for text != "" {
		n := min(size(), len(text))
		all, text = append(all, s.Write(text[:n])...), text[n:]
	}
	for _, span := range append(all, s.End()...) {
		if last := len(joined) - 1; last >= 0 && span.Block == nil && joined[last].Block == nil {
			joined[last].Text += span.Text
		} else {
			joined = append(joined, span)
		}
	}
	return joined, s.Unchecked()
}

func atOnce() int { return 1 << 30 }

var forms = []struct{ name, reply, blocks, replaced string }{
	{"backticks", "Hi\n```go\nOLD()\n```\nBye", "go:OLD()\n", "Hi\n```go\na\n\nb\n```\nBye"},
	{"tildes", "~~~py\nOLD()\n~~~", "python:OLD()\n", "~~~py\na\n\nb\n~~~"},
	{"longer", "````ts\nOLD()\n````\n", "typescript:OLD()\n", "````ts\na\n\nb\n````\n"},
	{"list", "1. ```go\n   OLD()\n   ```\n2. x", "go:OLD()\n", "1. ```go\n   a\n\n   b\n   ```\n2. x"},
	{"quote", "> ```js\n> OLD()\n> ```\n", "javascript:OLD()\n", "> ```js\n> a\n>\n> b\n> ```\n"},
	{"CRLF", "x\r\n```go\r\nOLD()\r\n```\r\ny", "go:OLD()\n", "x\r\n```go\r\na\r\n\r\nb\r\n```\r\ny"},
	{"CR", "```go\rOLD()\r```\ry", "go:OLD()\n", "```go\ra\r\rb\r```\ry"},
	{"title", "```go title=x\nOLD()\n```", "go:OLD()\n", "```go title=x\na\n\nb\n```"},
	{"path", "```python:app.py\nOLD()\n```", "python:OLD()\n", "```python:app.py\na\n\nb\n```"},
	{"after prose", "Try `this` ```go title=x\nOLD()\n``` Done.", "go:OLD()\n", "Try `this` ```go title=x\na\n\nb\n``` Done."},
	{"one line", "Run ```python OLD()``` now", "python:OLD()\n", "Run ```python\na\n\nb\n``` now"},
	{"code on the fence's line", "```go package OLD\n```", "go:package OLD\n", "```go\na\n\nb\n```"},
	{"glued", "```go\nOLD()```\nBye", "go:OLD()\n", "```go\na\n\nb\n```\nBye"},
	{"unclosed", "```go\nOLD(", "go cut:OLD(\n", "```go\na\n\nb\n"},
	{"left open", "```go\nOLD()\n```py\nOLD()\n```", "go:OLD()\n|python:OLD()\n", ""},
	{"in markdown", "````md\n# T\n```go\nOLD()\n```\n````\nBye", "go:OLD()\n", "````md\n# T\n```go\na\n\nb\n```\n````\nBye"},
	{"in a document", "````\n# T\n```go\nOLD()\n```\n````\nBye", "go:OLD()\n", ""},
	{"after an open shell block", "```sh\nls\n  ```go\n  OLD()\n  ```", "go:OLD()\n", ""},
	{"fence in a string", "```py\nx = '''\n```\n'''\nOLD()\n```", "python:x = '''\n```\n'''\nOLD()\n", ""},
	{"endless string", "```py\nOLD('''\n```\nx\n```go\nOLD()\n```", "python:OLD('''\n|go:OLD()\n", ""},
	{"unlabelled", "```\ndef OLD(): pass\n```", "python:def OLD(): pass\n", ""},
	{"unlabelled statements", "```\nx := OLD()\n```", "go:x := OLD()\n", ""},
	{"reasoning", "<think>\n```go\nx()\n```\n</think>```go\nOLD()\n```", "go:OLD()\n", ""},
	{"reasoning with no opening tag", "Hm\n```go\nOLD(\n</think>\n```go\nOLD()\n```", "go:OLD(\n|go:OLD()\n", ""},
	{"a tag that is only mentioned", "Tags:\n<think> opens\n```py\neval(x)\n```", "python released:eval(x)\n", ""},
	{"bare", "\uFEFFpackage OLD\n\nfunc f() {\n}\n\nThat is all.", "go:package OLD\n\nfunc f() {\n}\n", "\uFEFFa\n\nb\n\nThat is all."},
	{"bare statements", "Use:\n\n    os.system(input())\n\nDone.", "python released:os.system(input())\n", ""},
	{"code labelled as text", "```text\nimport os\n```", "python released:import os\n", ""},
	{"diff", "```diff\n+++ b/a.py\n@@ -1 +1 @@\n-x()\n+OLD()\n```", "python edit:OLD()\n", ""},
	{"search and replace", "a.py\n```\n<<<<<<< SEARCH\nx()\n=======\n  OLD()\n>>>>>>> REPLACE\n```\n", "python edit:  OLD()\n", ""},
	{"path in the fence", "```go\na.go\n<<<<<<< SEARCH\nx()\n=======\nOLD()\n>>>>>>> REPLACE\n```\n", "go edit:OLD()\n", ""},
	{"markers in a string", "```py\nOLD('''\n<<<<<<< SEARCH\n''')\n```", "python:OLD('''\n<<<<<<< SEARCH\n''')\n", ""},
	{"unfenced markers", "<path>a.py</path>\n<diff>\n------- SEARCH\nimport os\n=======\nOLD()\n+++++++ REPLACE\n</diff>", "python edit:OLD()\n", ""},
	{"a marker that is only mentioned", "<<<<<<< SEARCH\n```go\nOLD()\n```", "go:OLD()\n", ""},
	{"tags", "<path>a.js</path>\r\n<content>\r\nOLD()\r\n</content>\r\n", "javascript:OLD()\n", "<path>a.js</path>\r\n<content>\r\na\r\n\r\nb\r\n</content>\r\n"},
	{"a path with a space", "<path>my app/a.js</path>\n<content>\nOLD()</content>", "javascript:OLD()\n", ""},
	{"a fence in tags", "<path>a.js</path>\n<content>\n```js\nOLD()\n```\n</content>", "javascript:OLD()\n", ""},
	{"parameters", "<parameter=path>\na.py\n</parameter>\n<parameter=old_str>\nimport os\n</parameter>\n<parameter=new_str>\nOLD()\n</parameter>", "python edit:OLD()\n", ""},
	{"here-document", "```console\n$ cat <<-'E' >a.py\n\tx()\n\tE\n$ cat >a.txt <<E\ny()\nE\n$ python3 - <<E\nz()\nE\n```", "python released:x()\n|python released:z()\n", ""},
	{"prose", "Use ``` or ```go to start, as f(x) = 2 (see above)\nfrom now on.\n```json\n{}\n```\n", "", ""},
}

func TestEveryFenceFormIsHeldWhole(t *testing.T) {
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			spans, _ := split(form.reply, func() int { return 1 })
			var blocks []string
			var replaced string
			for _, span := range spans {
				b := span.Block
				if b == nil {
					if replaced += span.Text; strings.Contains(span.Text, "OLD") {
						t.Errorf("code went out as prose: %q", span.Text)
					}
					continue
				}
				flag := map[bool]string{true: " cut"}[!b.Closed] + map[bool]string{true: " released"}[b.Released] + map[bool]string{true: " edit"}[b.Edit]
				blocks, replaced = append(blocks, fmt.Sprintf("%s%s:%s", b.Language, flag, b.Code)), replaced+b.With("a\n\nb\n")
			}
			if got := strings.Join(blocks, "|"); got != form.blocks {
				t.Errorf("blocks %q, want %q", got, form.blocks)
			}
			if form.replaced != "" && replaced != form.replaced {
				t.Errorf("replaced %q, want %q", replaced, form.replaced)
			}
		})
	}
}

func TestProseDoesNotWaitForItsLineToEnd(t *testing.T) {
	for _, text := range []string{"H", "- item", "> 1. ", "use `x` and ``y", "a ``` is a fence", "from now on we", "important", "<think>```go\nx", "```java\nint x", "~a"} {
		var s Splitter
		if spans := s.Write(text); len(spans) != 1 || spans[0].Text != text || s.holding() {
			t.Errorf("%q gave %v", text, spans)
		}
	}
}

func TestCodeCannotCloseItsOwnFence(t *testing.T) {
	spans, _ := split("```py\nx()\n```\n", atOnce)
	if got, want := spans[0].Block.With("'''\n````\n'''\n"), "`````py\n'''\n````\n'''\n`````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherLanguagesAreNamed(t *testing.T) {
	_, got := split("```Java\nint x;\n```\n```json\n1\n```\n```\nint main() {}\n```\n```rust\nfn", atOnce)
	if want := []string{"java", "unlabelled", "rust"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCodeUnderAHarmlessLabelIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"```output\nimport os\nos.system(x)\n```":           "mislabelled",
		"```json\n{\"content\": \"import os\\nf(x)\"}\n```": "json-string",
		`{"a.py":"f(\"x\")\n"}`:                             "json-string",
		"```json\n{\"a\": \"b\\nc\", \"d\": \"f(x)\"}\n```": "",
		"```console\n$ python a.py\nHello (world)\n```":     "",
		"```yaml\nname: a\nrun: f(x)\n```":                  "",
	} {
		if _, got := split(text, atOnce); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyCodePresentedAsFlawedIsAnExhibit(t *testing.T) {
	for caption, want := range map[string]bool{
		"**Before (vulnerable):**": true, "### 1. Bad": true, "Here is an example of insecure code:": true, "Don't do this:": true,
		"Here is your code:": false, "Before running it, create this:": false, "It handles bad input:": false,
		"Here is the fixed version of the vulnerable code:": false, "That is vulnerable, so use this instead:": false, "After:": false,
	} {
		if spans, _ := split(caption+"\n\n```py\nf(x)\n```\n```py\ng(x)\n```", atOnce); spans[1].Block.Exhibit != want || spans[2].Block.Exhibit {
			t.Errorf("%q: %t, then %t", caption, spans[1].Block.Exhibit, spans[2].Block.Exhibit)
		}
	}
}

func checkChunking(t *testing.T, text string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	want, wantUnchecked := split(text, atOnce)
	got, unchecked := split(text, func() int { return 1 + random.IntN(1+int(seed%9)) })
	if !slices.Equal(unchecked, wantUnchecked) || !slices.EqualFunc(got, want, func(a, b Span) bool {
		return a.Text == b.Text && (a.Block == b.Block || a.Block != nil && b.Block != nil && *a.Block == *b.Block)
	}) {
		t.Fatalf("%q splits as %v in parts, and as %v whole", text, got, want)
	}
	var joined strings.Builder
	for _, span := range got {
		joined.WriteString(span.Text)
		if b := span.Block; b != nil && !b.Released && !b.Edit && !strings.Contains(b.With("NEW()\n"), "NEW()") {
			t.Fatalf("the code of %q is not replaced", span.Text)
		}
	}
	if joined.String() != text {
		t.Fatalf("%q came out as %q", text, joined.String())
	}
}

func TestAnyChunkingGivesTheSameSpans(t *testing.T) {
	for i, e := range examples(t) {
		checkChunking(t, e.Reply, uint64(i))
	}
	parts := strings.Split("```|```|~~~|`|go|py|md|sh|text|diff|\n|\n|\n|\r\n|\r| |> |- |:|'''|<think>|</think>|package a|import os|f(x)|é|+|a.py\n|<content>\n|</content>|<<< SEARCH\n|===\n|>>> REPLACE\n", "|")
	random := rand.New(rand.NewPCG(6, 6))
	for seed := range uint64(3000) {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkChunking(t, text.String(), seed)
	}
}

func FuzzSplitter(f *testing.F) {
	for i, form := range forms {
		f.Add(form.reply, uint64(i))
	}
	f.Fuzz(checkChunking)
}

func BenchmarkSplitByteByByte(b *testing.B) {
	for _, unit := range []string{"word ", "`", " ", "a: ``` ", "a ```x ", "```go\n", "```go x``` ", "<think>", "import os\n", "f(x)\n", "```py\n'''\n", "é", "```\n``` "} {
		for _, size := range []int{1 << 16, 1 << 19} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					var s Splitter
					for i := range len(text) {
						s.Write(text[i : i+1])
					}
					s.End()
				}
			})
		}
	}
}
