package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"harness/instruments/syntax"
	"harness/instruments/verdict"
)

func TestNodesKnowTheirRoleAndPlace(t *testing.T) {
	// The padding puts a character across the boundary of two pieces of input.
	tree, err := syntax.Python().Parse(t.Context(), "#"+strings.Repeat(" ", 4093)+"\né = f(\n  1)  # note\n")
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	assignment := tree.Root.First().First()
	if name := assignment.Field("left").Text; name != "é" {
		t.Errorf("the target is %q", name)
	}
	if call := assignment.Field("right"); call.Kind != "call" || call.Line != 2 || call.Column != 6 || call.EndLine != 3 {
		t.Errorf("the value is %+v", call)
	}
}

func TestAMatchNamesItsQuery(t *testing.T) {
	query, err := syntax.TSX().Compile(`(number) @finding (string) @finding`, "",
		`((identifier) @finding (#resolves? @finding "fs"))`)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := syntax.TSX().Parse(t.Context(), "1\n'a'\nb\nc\n")
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	matches, err := query.Find(t.Context(), tree, func(at syntax.Span, name string) bool { return at.Line == 4 && name == "fs" })
	var got [][2]int
	for _, m := range matches {
		got = append(got, [2]int{int(m.Line), m.Source})
	}
	if want := [][2]int{{1, 0}, {2, 0}, {4, 2}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("lines and queries are %v, want %v: %v", got, want, err)
	}
}

func TestALineBreakThatTheGrammarMissesIsRefused(t *testing.T) {
	for gap, refused := range map[string]bool{"/*\n*/": true, "\u2028": true, " /* */ ": false, " // note\n": false} {
		file := verdict.File{Path: "a.js", Text: "function f() { if (a) return" + gap + "g() }"}
		tree, err := syntax.ParseFile(t.Context(), verdict.JavaScript, file)
		if err == nil {
			tree.Close()
		}
		if refused != (err != nil) {
			t.Errorf("%q: %v", gap, err)
		}
	}
}

func TestATreeTooLargeToHoldIsRefused(t *testing.T) {
	_, err := syntax.Python().Parse(t.Context(), "["+strings.Repeat("1,", 350_000)+"]")
	if err == nil || !strings.Contains(err.Error(), "more than 700000 nodes") {
		t.Error(err)
	}
}
