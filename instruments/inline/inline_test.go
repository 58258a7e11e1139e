package inline_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"harness/instruments/inline"
)

func parses(code string) bool {
	return len(api.Transform(code, api.TransformOptions{}).Errors) == 0
}

func TestScriptsParseAndKeepTheirPlace(t *testing.T) {
	for name, page := range map[string]string{
		"plain":            "<p>é prose</p>\r\n<SCRIPT\n>mark()</SCRIPT>",
		"same name":        "<script>const a = 1</script><script>const a = mark()</script>",
		"final comment":    "<script>a() // note</script><script>mark()</script>",
		"old comment":      "<script><!--\nmark()\n//--></script>",
		"module":           "<script>let a</script><script type=module>import a from 'a'</script><script>(mark())</script>",
		"typed":            `<script type=" Text/JavaScript ">mark()</script>`,
		"self-closed":      `<script/>mark()</script>`,
		"handlers":         `<a title="prose onclick='('" onclick="return a &amp;&amp; b" onblur='mark()'><script>c</script>`,
		"unquoted handler": "<a onclick=b()\nonblur=mark()>",
		"handler comment":  `<a onclick="mark() // note">prose</a>`,
		"link":             `<a title="JavaScript: prose" href=" JavaScript:mark()">prose</a><a href="javascript:void()">`,
		"escaped link":     `<form action='javascript:mark();a(%22b%22,%20c % 2&amp;&amp;d)'>`,
		"unquoted link":    "<a href=javascript:b()\nsrc\n=javascript:mark()>",
		"jinja":            `<script>{# prose #}{% if a %}let a = {{ a|tojson }}, b = {% url "b" %};{% endif %} mark()</script>`,
		"quotes in a tag":  `<a onclick="go('{{ url_for("prose") }}'); mark()">`,
		"go template":      `<script>{{range .A}}add({{.}});{{end}} mark()</script>`,
		"ejs":              `<script><% if (a) { %>let a = <%- prose %>;<% } %> mark()</script>`,
		"php":              `<script>let a = <?php echo $prose; ?>, b = <?= $b ?>; mark()</script>`,
		"nested blocks":    `<script>if (a) {{ mark(); }}</script>`,
		"tag around":       `<p>{{</p><script>mark()</script>}}`,
	} {
		got := inline.Scripts(page)
		if !parses(got) || strings.Index(got, "mark()") != strings.Index(page, "mark()") || strings.Contains(got, "prose") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAPageWithNoScriptIsEmpty(t *testing.T) {
	for _, page := range []string{
		"", "<p>a()</p>", `<script src="a.js"> </script>`, "<!-- <script>a()</script> -->", `<a onclick="" once="a">`,
		`<a href="javascript:void(0);"><a href="javascript:;"><a href="/javascript:a()">`,
		`<script type="application/json">{}</script>`, `<script type="importmap">{}</script>`,
		`<script type="text/template"><b></b></script>`, "<textarea><script>a()</script></textarea>",
	} {
		if got := inline.Scripts(page); got != "" {
			t.Errorf("%q: got %q", page, got)
		}
	}
}

func TestBrokenCodeIsNotHidden(t *testing.T) {
	for _, page := range []string{"<script>a(</script>", `<a onclick="a(">`, "<script>a = {% if b %}1{% else %}2{% endif %}</script>"} {
		if got := inline.Scripts(page); parses(got) {
			t.Errorf("%q: got %q", page, got)
		}
	}
}

func TestAnyPageKeepsItsLines(t *testing.T) {
	parts := []string{"<script", "</script", ">", ">", "<a ", " onclick=", " src=", "javascript:", "%0A", "=", `"`, "'", "\n", "\r\n", "//", "/", "{{", "}}", "<%", "%>", "a", "&#10;", "&nGt;", "\x00"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var page string
		for range 12 {
			page += parts[random.IntN(len(parts))]
		}
		got := inline.Scripts(page)
		for i := range len(got) {
			if len(got) != len(page) || (got[i] == '\n') != (page[i] == '\n') {
				t.Fatalf("%q: got %q", page, got)
			}
		}
	}
}
