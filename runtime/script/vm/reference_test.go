package vm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the corpus' output with lua5.1's")

const corpusFile = "testdata/corpus.txtar"

// output runs source in a fresh machine and returns what it printed.
func output(t testing.TB, o Options, source string) (string, error) {
	t.Helper()
	chunk, err := Compile("case", source)
	if err != nil {
		return "", err
	}
	var printed strings.Builder
	o.Print = func(line string) { printed.WriteString(line + "\n") }
	m := New(t.Context(), o)
	defer m.Close()
	_, err = m.Call(m.Load(chunk))
	return printed.String(), err
}

func referenceOutput(t *testing.T, source string) string {
	t.Helper()
	if _, err := exec.LookPath("lua5.1"); err != nil {
		t.Skip("lua5.1 is not installed")
	}
	cmd := exec.CommandContext(t.Context(), "lua5.1", "-e", `assert(loadstring(io.read("*a"), "=case"))()`)
	cmd.Stdin = strings.NewReader(source)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1: %v\n%s", err, printed[max(0, len(printed)-500):])
	}
	return string(printed)
}

func expectOutput(t *testing.T, source, want string) {
	t.Helper()
	got, err := output(t, Options{}, source)
	if err != nil {
		t.Error(err)
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gotLines) != len(wantLines) {
		t.Errorf("printed %d lines, want %d", len(gotLines), len(wantLines))
	}
	for i, wrong := 0, 0; i < min(len(gotLines), len(wantLines)) && wrong < 5; i++ {
		if gotLines[i] != wantLines[i] {
			wrong++
			t.Errorf("output line %d:\n got %q\nwant %q", i+1, gotLines[i], wantLines[i])
		}
	}
}

// corpus returns the chunks, and the archive's files by name.
func corpus(t *testing.T) (*txtar.Archive, map[string]string) {
	t.Helper()
	archive, err := txtar.ParseFile(corpusFile)
	if err != nil {
		t.Fatal(err)
	}
	files, chunks := map[string]string{}, &txtar.Archive{Comment: archive.Comment}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
		if strings.HasSuffix(file.Name, ".lua") {
			chunks.Files = append(chunks.Files, file)
		}
	}
	return chunks, files
}

func outputName(chunk txtar.File) string { return strings.TrimSuffix(chunk.Name, ".lua") + ".out" }

func TestCorpusOutputIsLua51s(t *testing.T) {
	chunks, files := corpus(t)
	fresh := &txtar.Archive{Comment: chunks.Comment}
	for _, chunk := range chunks.Files {
		printed := referenceOutput(t, string(chunk.Data))
		fresh.Files = append(fresh.Files, chunk, txtar.File{Name: outputName(chunk), Data: []byte(printed)})
		if !*update && printed != files[outputName(chunk)] {
			t.Errorf("%s is not what lua5.1 prints:\n%s", outputName(chunk), printed)
		}
	}
	if *update {
		if err := os.WriteFile(corpusFile, txtar.Format(fresh), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCorpusPrintsItsOutput(t *testing.T) {
	chunks, files := corpus(t)
	for _, chunk := range chunks.Files {
		t.Run(chunk.Name, func(t *testing.T) { expectOutput(t, string(chunk.Data), files[outputName(chunk)]) })
	}
}

// grammar maps a symbol, written <name>, to its choices. The first choice must not recurse.
type grammar map[string][]string

func (g grammar) expand(random *rand.Rand, text string, depth int) string {
	before, rest, found := strings.Cut(text, "<")
	symbol, after, _ := strings.Cut(rest, ">")
	choices := g[symbol]
	switch {
	case !found:
		return text
	case choices == nil:
		return before + "<" + g.expand(random, rest, depth)
	case depth <= 0:
		choices = choices[:1]
	}
	return before + g.expand(random, choices[random.IntN(len(choices))], depth-1) + g.expand(random, after, depth)
}

var generated = grammar{
	"program": {`local a, b, c, t, kept = 1, 2, nil, {5, 6, x = 7}, {} G = 4
		local function f(...) trace = trace .. select("#", ...) return ... end
		local function bump() u = num(u) + 1 b = num(b) + 1 return b, u end
		u, trace = 3, ""
		;(function(p, ...) local q = 8 <block> <block> <block> print(p, q) end)(9, 10, nil)
		print(a, b, c, u, G, t[1], t[2], t.x, t.y, trace) for _, k in ipairs(kept) do print(k()) end`},
	"block": {"<assign>;", "<assign>; <block>", "<assign>; <block>", "if <e> then <block> else <block> end",
		"do local <local>, <local> = <list>; <block> kept[#kept + 1] = function() return <local>, <local> end end",
		"for i = 1, 2 do local q = i; <block> do local p = <e>; kept[#kept + 1] = function() return p, q end if <e> then break end end end",
		"do local n = 0 repeat local c = <e>; n = n + 1; <block> until n > 1 or c end",
		"for _, a in ipairs{<list>, nil} do <block> break end", "pcall(function(...) <block> error() end, <list>);",
		"print(<list>);", "print((function(...) return <list> end)(<list>));"},
	"assign": {"<place> = <list>", "<place>, <place> = <list>", "<place>, <place>, <place> = <list>"},
	"local":  {"q", "a", "b", "c", "p"},
	"place":  {"q", "<local>", "<local>", "<local>", "u", "G", "t.x", "t.y", "t[1]", "t[num(<e>) % 2 + 1]", "t[q or 1]"},
	"list":   {"<e>", "<e>, <list>", "<e>, <list>", "f(<list>)", "...", "bump()"},
	"e": {"q", "<place>", "<place>", "<place>", "nil", "true", "false", "1", "'2'", "(...)", "(f(<list>))", "(bump())",
		"(<e> and <e>)", "(<e> or <e>)", "(<e> and <e> or <e>)", "(not <e>)", "(<e> == <e>)", "(<e> ~= <e>)",
		"(num(<e>) <operator> num(<e>))", "num(num(<e>) .. 1)", "({<list>})[2]", "({<e>, k = <e>, <list>}).k"},
	"operator": {"+", "-", "< ", "<=", ">", ">="},

	"search": {`local s, p = "<subject>", "<anchor><pattern>"
		print(s, p, try(string.find, s, p, <from>)) print(try(string.match, s, p))
		print(try(string.gsub, s, p, <replacement>))
		print(try(function() local r = "" for x, y in s:gmatch(p) do r = r .. x .. "," .. tostring(y) .. ";" end return r end))`},
	"subject":     {"", "<byte><byte><subject>", "<byte><byte><byte><subject>", "<byte><subject>"},
	"byte":        {"a", "a", "a", "b", "b", "B", "1", " ", "(", ")", "-", "]", "^", "%"},
	"anchor":      {"", "", "", "^"},
	"pattern":     {"a", "<item>", "<item>", "<item><pattern>", "<item><pattern>", "(<pattern>)<item>", "(<item>)<pattern>"},
	"item":        {".", "<class>", "<class>*", "<class>+", "<class>-", "<class>?", "<class>*", "<odd>"},
	"odd":         {"()", "%1", "%b()", "%bab", "%f[%w]", "%f[^a]", "$", "(", ")", "%", "[", "^", "*"},
	"class":       {"a", "b", ".", "%a", "%d", "%S", "%W", "%p", "%u", "%(", "[<byte><byte><byte>]", "[^<byte><byte>]", "[a-b%d]"},
	"from":        {"1", "1", "2", "-2", "0", "30"},
	"replacement": {`"x"`, `"%0%0"`, `"%1."`, `"%2"`, `{a = "A", b = false}`, `function(x, y) return y end`, `"-", 1`},

	"format": {`local f = "%<flag><flag><width><precision><verb>" print(f, try(string.format, f, <number>))`},
	"flag":   {"", "", "-", "+", " ", "0", "#"}, "width": {"", "3", "12"}, "precision": {"", "", ".0", ".1", ".5", ".14"},
	"verb": {"d", "i", "u", "x", "X", "o", "e", "E", "f", "g", "G", "s"},
	// None rounds up to a power of ten, where glibc's %#g drops zeros that the C standard keeps.
	"number": {"0", "1", "-1", "255", "0.5", "-2.5", "1/3", "1e-7", "89999.95", "1e6", "123456789", "2^53", "0.00012"},

	"sort": {`local t = {} for i, key in ipairs{<keys>} do t[i] = key + i / 100 end
		table.sort(t, function(a, b) return math.floor(a) < math.floor(b) end) print(table.concat(t, " "))`},
	"keys": {"<from>", "<from>, <keys>", "<keys>, <from>, <keys>", "<keys>, <from>, <keys>"},
}

const generatedPrelude = `local u, trace
local function num(v) return (tonumber(v) or 0) % 1000 end
local function try(...) return (function(ok, ...) if ok then return ... end return "error" end)(pcall(...)) end
`

func TestGeneratedChunksPrintWhatLua51Does(t *testing.T) {
	for symbol, count := range map[string]int{"program": 600, "search": 3000, "format": 3000, "sort": 200} {
		t.Run(symbol, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for range count / 200 {
				var source strings.Builder
				for range 200 {
					fmt.Fprintf(&source, ";(function() %s end)()\n", generated.expand(random, "<"+symbol+">", 8))
				}
				chunk := generatedPrelude + source.String()
				expectOutput(t, chunk, referenceOutput(t, chunk))
			}
		})
	}
}
