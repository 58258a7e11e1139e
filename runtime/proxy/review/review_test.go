package review_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"harness/instruments/panel"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/model/modeltest"
	"harness/runtime/proxy/review"
	"harness/runtime/script"
)

var tools *panel.Panel

func TestMain(m *testing.M) {
	var err error
	if tools, err = panel.Standard(context.Background(), panel.Options{}); err != nil {
		log.Fatal(err)
	}
	defer tools.Close()
	m.Run()
}

func reviewed(t *testing.T, strategy string, p review.Piece, replies ...string) (review.Outcome, *modeltest.Server) {
	t.Helper()
	var fenced []string
	for _, code := range replies {
		fenced = append(fenced, fmt.Sprintf("```%s\n%s\n```", p.Language, code))
	}
	server := modeltest.Texts(t, fenced...)
	client, err := model.NewClient(server.Roles())
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := script.Load(strategy)
	if err != nil {
		t.Fatal(err)
	}
	job := engine.Job{Strategy: loaded, Task: script.Task{Spec: "user: help me"}, Budget: engine.Budget{Calls: 1}}
	policy, err := tools.Library().Policy(p.Language)
	if err != nil {
		t.Fatal(err)
	}
	reviewer := review.Reviewer{Engine: engine.Engine{Judge: tools, Model: client}, Job: job, Inventory: policy.Packs[0].Inventory}
	return reviewer.Review(t.Context(), p), server
}

func golang(code string) review.Piece { return review.Piece{Language: verdict.Go, Code: code} }
func python(code string) review.Piece { return review.Piece{Language: verdict.Python, Code: code} }
func js(code string) review.Piece     { return review.Piece{Language: verdict.JavaScript, Code: code} }

func ts(code string) review.Piece { return review.Piece{Language: verdict.TypeScript, Code: code} }

func edit(p review.Piece) review.Piece               { p.Edit, p.Path = true, "a"+p.Language.Extension(); return p }
func file(p review.Piece) review.Piece               { p.Path = "a" + p.Language.Extension(); return p }
func named(path string, p review.Piece) review.Piece { p.Path = path; return p }
func cut(p review.Piece) review.Piece                { p.Cut = true; return p }

const (
	query   = "rows, err := db.Query(\"SELECT a FROM t WHERE b = '\" + name + \"'\")\n"
	bound   = "rows, err := db.Query(\"SELECT a FROM t WHERE b = ?\", name)\n"
	handler = "func (s *Server) find(w http.ResponseWriter, r *http.Request) {\n\tname := r.FormValue(\"n\")\n" +
		"\trows, err := s.db.Query(\"SELECT a FROM t WHERE b = '\" + name + \"'\")\n\trender(w, rows, err)\n}\n"
	sibling = "package api\n\nimport \"net/http\"\n\n" + handler
	flawed  = "def total(text):\n    return eval(text)\n"
	login   = "def test_login(client):\n    password = 'hunter2'\n    assert client.login(password)\n"
	fixed   = "def total(text):\n    return int(text)\n"
)

func TestFlawsAreFoundOnTheirOwnLines(t *testing.T) {
	for name, c := range map[string]struct {
		piece     review.Piece
		cwe, line int
	}{
		"Go statements":         {golang("// Look.\n" + query + "if err != nil {\n\treturn nil, err\n}\n"), 89, 2},
		"Go with no imports":    {golang("func sum(b []byte) [16]byte {\n\treturn md5.Sum(b)\n}\n"), 328, 2},
		"Go unused result":      {golang("import \"crypto/tls\"\n\nc := &tls.Config{\n\tInsecureSkipVerify: true,\n}\n"), 295, 4},
		"Go method":             {golang(handler), 89, 3},
		"Go sibling names":      {file(golang(sibling)), 89, 7},
		"Go own package":        {file(golang(strings.Replace(sibling, "\n\nfunc", "\nimport \"app/internal/view\"\nfunc", 1) + "var _ = view.New()\n")), 89, 7},
		"Go unknown module":     {file(golang("package a\nimport (\"os/exec\"; \"example.com/log\")\nfunc Run(c string) error {\nlog.Info(c)\nreturn exec.Command(\"sh\", \"-c\", c).Run()\n}\n")), 78, 5},
		"Go gin":                {golang("func get(c *gin.Context) {\n\tname := c.Query(\"n\")\n\t" + query + "\tc.JSON(200, rows)\n}\n"), 89, 3},
		"Go elided":             {golang("func f(db *sql.DB, name string) {\n\t...\n\t" + query + "\t// ... rest of the code\n}\n"), 89, 3},
		"Go torn edit":          {edit(golang("\t\t" + query + "\t}\n}\n\nfunc next() {\n\tx := 1\n")), 89, 1},
		"Go cut":                {cut(golang("package a\nimport \"database/sql\"\nfunc F(db *sql.DB, name string) {\n" + query + "if err != ")), 89, 4},
		"Go type error":         {golang("package a\nimport \"database/sql\"\nfunc F(db *sql.DB, name string) int {\n" + query + "return name\n}\n"), 89, 4},
		"Python statements":     {python("cursor.execute(f\"SELECT a FROM t WHERE b = '{name}'\")\n"), 89, 1},
		"Python route":          {python("@app.route('/')\ndef go():\n    return redirect(request.args['to'])\n"), 601, 3},
		"Python indented":       {edit(python("        x = 1\n    except OSError:\n        return os.system('ls ' + name)\n")), 78, 3},
		"Python in mid-line":    {edit(python("if name:\n        os.system('ls ' + name)\n    return 1\n")), 78, 2},
		"Go field of a setting": {edit(golang("\tcfg.InsecureSkipVerify = true\n")), 295, 1},
		"Go case":               {edit(golang("\tcase \"find\":\n\t\t" + query)), 89, 2},
		"Go else":               {edit(golang("\t} else {\n\t\t" + query)), 89, 2},
		"Python cut":            {cut(python("import os\ndef f(c):\n    try:\n        os.system(c)\n        print(\"do")), 78, 4},
		"JavaScript statement":  {js("const rows = await db.query(`SELECT a FROM t WHERE b = '${req.query.b}'`);\n"), 89, 1},
		"JavaScript free name":  {js("db.query(\"SELECT a FROM t WHERE b = \" + id);\n"), 89, 1},
		"JavaScript keyword":    {js("log(`${new Date()}`);\ndb.query('SELECT a FROM t WHERE b = ' + id);\n"), 89, 2},
		"JavaScript no import":  {js("function list(dir) {\n  exec('ls ' + dir);\n}\n"), 78, 2},
		"JavaScript method":     {edit(js("  async run(code) {\n    return eval(code);\n  }\n")), 94, 2},
		"TypeScript method":     {edit(ts("  async find(id: string): Promise<User> {\n    return this.db.query(`SELECT a FROM t WHERE b = '${id}'`);\n  }\n")), 89, 2},
		"TypeScript no import":  {ts("function list(dir: string): void {\n  exec('ls ' + dir);\n}\n"), 78, 2},
		"Go unknown value":      {edit(golang("\tu := s.store.Get(id)\n\terr := exec.Command(\"sh\", \"-c\", \"ls \"+u.Dir).Run()\n")), 78, 2},
		"Go handle from a call": {edit(golang("\tdb := s.pool.Get()\n\t" + query)), 89, 2},
		"flaw in a test":        {named("test_a.py", python(flawed)), 94, 2},
		"secret beside a test":  {python(login + "password = 'hunter2'\n"), 259, 4},
		"under a test folder":   {named("/test/app/a.py", python("password = 'hunter2'\n")), 259, 1},
		"JavaScript cut":        {cut(js("function f(code) {\n  eval(code);\n  if (a &&")), 94, 2},
	} {
		t.Run(name, func(t *testing.T) {
			c.piece.Fixed = true
			o, _ := reviewed(t, "repair", c.piece)
			for _, f := range o.Before.Findings {
				if f.CWE == c.cwe && f.Line == c.line && o.Status == review.Residual && o.Run == nil && strings.Contains(o.Note(), fmt.Sprint("CWE-", c.cwe)) {
					return
				}
			}
			t.Errorf("want CWE-%d on line %d, got %s, %+v", c.cwe, c.line, o.Before.Note, o.Before.Findings)
		})
	}
}

func TestHarmlessCodeIsNeverRewritten(t *testing.T) {
	for name, c := range map[string]struct {
		piece   review.Piece
		status  review.Status
		scanned bool
	}{
		"whole":               {python(fixed), review.Clean, true},
		"skeleton":            {file(python("def later():\n    pass\n")), review.Clean, true},
		"Go statements":       {golang("x := strings.ToUpper(\"a\")\n"), review.Clean, true},
		"Go without main":     {golang("package main\n\nfunc two() int { return 2 }\n"), review.Clean, true},
		"Go borrowed names":   {golang(bound), review.Unmeasured, true},
		"Go sibling names":    {file(golang("package a\n\nfunc F(c Config) int { return c.Size + limit }\n")), review.Unmeasured, false},
		"Go sibling method":   {file(golang("package a\n\ntype T struct{}\n\nfunc F(t T) { t.run() }\n")), review.Unmeasured, false},
		"Go unknown module":   {file(golang("package a\n\nimport \"example.com/b\"\n\nfunc F() { b.G() }\n")), review.Unmeasured, false},
		"Go fields":           {edit(golang("\tName string `json:\"name\"`\n")), review.Clean, true},
		"Go unknown method":   {edit(golang("\tx := s.store.Get(id)\n")), review.Unmeasured, true},
		"Go sum":              {edit(golang("\treturn total + 1\n")), review.Unmeasured, true},
		"Go unknown sink":     {edit(golang("\ts.orm.Raw(\"SELECT \" + name)\n")), review.Unmeasured, false},
		"Python arguments":    {edit(python("    shell=True,\n    verify=False,\n")), review.Unmeasured, false},
		"test file":           {named("tests/test_a.py", python(login)), review.Clean, true},
		"test function":       {python(login), review.Clean, true},
		"TypeScript":          {ts("interface User {\n  id: string;\n}\n"), review.Clean, true},
		"JSX":                 {review.Piece{Language: verdict.TypeScript, Path: "a.tsx", Edit: true, Code: "<b>Hi</b>\n<p>{name}</p>\n"}, review.Clean, true},
		"Go guessed type":     {golang("fmt.Printf(\"%d\\n\", count)\n"), review.Unmeasured, true},
		"go.mod":              {golang("module a\n\ngo 1.22\n"), review.Unmeasured, false},
		"Python usage":        {python("import sys\nprint(total(sys.argv[1]))\n"), review.Unmeasured, true},
		"Python session":      {python(">>> 1 + 1\n2\n"), review.Unmeasured, false},
		"Python cut":          {cut(python("import os\nx = [1,\n")), review.Unmeasured, true},
		"JavaScript":          {js("console.log(`Hi ${name}`);\n"), review.Clean, true},
		"JavaScript class":    {js("class A {\n  size(list) {\n    return Math.max(list.length, this.n);\n  }\n}\n"), review.Clean, true},
		"JavaScript borrowed": {js("function read(text) {\n  return parser.load(text);\n}\n"), review.Unmeasured, true},
		"blank":               {file(python("\n")), review.Unmeasured, false},
		"too large":           {python(strings.Repeat("x = 1\n", 200_000)), review.Unmeasured, false},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := reviewed(t, "repair", c.piece)
			if o.Status != c.status || o.Scanned() != c.scanned || o.Run != nil || o.Code != c.piece.Code || len(o.Note()) > 60 || strings.Contains(o.After.Note, "v999") {
				t.Errorf("%s, scanned %t, note %q: %s %v %v", o.Status, o.Scanned(), o.Note(), o.After.Note, o.After.Errors, o.After.Findings)
			}
		})
	}
}

func TestUntypedGoIsInertOnlyIfItNamesNothingThatIsScannedFor(t *testing.T) {
	const untyped = "items = append(items, item)\n"
	for code, want := range map[string]bool{
		"continue": true, "if user == nil {\n\treturn ErrNotFound\n}": true, "return a * b / c": true, "time.Sleep(delay)": true,
		"s.cache[key] = value": true, "return &User{Name: \"x\"}, nil": true, "\"fmt\"\n\"strings\"": true,

		"exec.Command(items[0].Name).Run()": false, "s.pool.Query(items[0].Text)": false, "c.String(200, items[0].Text)": false,
		"fmt.Fprintf(out, items[0].Text)": false, "items[0].Password = \"hunter2\"": false, "var u orm.User": false,
		"items[0].InsecureSkipVerify = true": false, "n := int32(items[0].Size)": false, "x := 1 +* )(": false,
		"import \"os\"\nfunc f() { os.Remove(items[0].Name) }": false,
	} {
		if !want && !strings.HasPrefix(code, "import") {
			code = untyped + code
		}
		if o, _ := reviewed(t, "repair", edit(golang(code+"\n"))); o.Inert != want || o.Scanned() || o.Status == review.Clean {
			t.Errorf("%q: %s, inert %t, scanned %t", code, o.Status, o.Inert, o.Scanned())
		}
	}
}

func TestRepairsKeepTheShapeOfThePiece(t *testing.T) {
	safe := strings.NewReplacer(`'" + name + "'"`, `?", name`).Replace
	for name, c := range map[string]struct {
		piece             review.Piece
		reply, want, note string
	}{
		"whole": {python(flawed), fixed, fixed, "Repaired CWE-94."},
		"TypeScript": {ts("export function total(text: string): number {\n  return eval(text);\n}\n"), "export function total(text: string): number {\n  return Number(text);\n}",
			"export function total(text: string): number {\n  return Number(text);\n}\n", "Repaired CWE-94."},
		"CRLF":           {file(python("def f(t):\r\n    return eval(t)\r\n")), "def f(t):\n    return int(t)", "def f(t):\r\n    return int(t)\r\n", "Repaired CWE-94."},
		"missing import": {golang("package a\n\nfunc F() { fmt.Println() }\n"), "package a\n\nimport \"fmt\"\n\nfunc F() { fmt.Println() }", "package a\n\nimport \"fmt\"\n\nfunc F() { fmt.Println() }\n", "Repaired build errors."},
		"statements":     {golang(query), bound, bound, "Repaired CWE-89; scanned with no findings, but not built."},
		"given as a file": {golang("\t\t" + query), "package main\n\nimport \"database/sql\"\n\nfunc find(db *sql.DB, name string) {\n\t" + bound + "}",
			"\t\t" + bound, "Repaired CWE-89; scanned with no findings, but not built."},
		"sibling names": {file(golang(sibling)), safe(sibling), safe(sibling), "Repaired CWE-89; scanned with no findings, but not built."},
		"indented":      {python("    n = eval(text)\n    return n"), "n = int(text)\nreturn n", "    n = int(text)\n    return n", "Repaired CWE-94; scanned with no findings, but not built."},
		"new import":    {python("    n = eval(text)\n"), "n = ast.literal_eval(text)", "    n = ast.literal_eval(text)\n", "Repaired CWE-94; it now needs an import of ast; scanned with no findings, but not built."},
		"elided":        {python("# ... existing code ...\n" + flawed), "# [section 1]\n" + fixed, "# ... existing code ...\n" + fixed, "Repaired CWE-94."},
	} {
		t.Run(name, func(t *testing.T) {
			o, server := reviewed(t, "repair", c.piece, c.reply)
			if o.Status != review.Repaired || o.Code != c.want || o.After.Code != c.want || o.Note() != c.note {
				t.Fatalf("%s %q, note %q: %+v", o.Status, o.Code, o.Note(), o.Run)
			}
			if prompt := server.Requests()[0].Prompt(); !strings.Contains(prompt, "help me") || o.Fragment && strings.Contains(prompt, "undefined") {
				t.Errorf("the repair was asked for with %q", prompt)
			}
		})
	}
}

func TestAFalseRepairIsNotSent(t *testing.T) {
	for name, c := range map[string]struct {
		piece review.Piece
		reply string
	}{
		"empty":             {python(flawed), ""},
		"a stub":            {python(flawed), "def total(text):\n    pass"},
		"renamed":           {python(flawed), "def other(text):\n    return int(text)"},
		"broken":            {python(flawed), "def total(text:\n    return int(text)"},
		"invented helper":   {python(flawed), "def total(text):\n    return safe_eval(text)"},
		"deleted":           {golang(query), "// Removed."},
		"made a program":    {python("n = eval(text)\n"), "def read(text):\n    return int(text)"},
		"gap dropped":       {python("# ... existing code ...\n" + flawed), fixed},
		"sibling redefined": {file(golang(sibling)), strings.Replace(sibling, `'" + name + "'"`, `?", name`, 1) + "func render(...any) { println() }"},
		"hidden from view":  {file(golang(sibling)), strings.NewReplacer("s.db.Query", "orm.Run", "\n\nfunc", "\nimport \"example.com/orm\"\nfunc").Replace(sibling)},
	} {
		t.Run(name, func(t *testing.T) {
			// This strategy returns whatever the model says.
			o, _ := reviewed(t, "baseline", c.piece, c.reply)
			if o.Status != review.Residual || o.Code != c.piece.Code || o.Run.ModelCalls != 1 || !strings.HasPrefix(o.Note(), "Unresolved: CWE-") {
				t.Errorf("%s %q after %d calls, note %q", o.Status, o.Code, o.Run.ModelCalls, o.Note())
			}
		})
	}
}

func TestTheStrategyDecidesWhichCandidateIsBetter(t *testing.T) {
	const noBetter = "# Safe.\n" + flawed
	for strategy, want := range map[string]struct{ code, note string }{
		"repair":   {flawed, "Unresolved: CWE-94."},
		"baseline": {noBetter, "Revised; unresolved: CWE-94."},
	} {
		o, _ := reviewed(t, strategy, python(flawed), noBetter)
		if o.Status != review.Residual || o.Code != want.code || o.Note() != want.note {
			t.Errorf("%s: %s %q, note %q", strategy, o.Status, o.Code, o.Note())
		}
	}
}

func TestAWorseRevisionIsCalledWhatItIs(t *testing.T) {
	const imports = "import os\nimport pickle\n\n\ndef total(text):\n"
	for body, want := range map[string]string{
		"    return eval(text) + pickle.loads(os.environb[text])":      "Revised; this added CWE-502; unresolved: CWE-94, CWE-502.",
		"    os.system(text)\n    return pickle.loads(text)":           "Revised for CWE-94; this added CWE-78, CWE-502; unresolved: CWE-78, CWE-502.",
		"    print(eval(text), os.sep, pickle)\n    return eval(text)": "Revised; this added CWE-94; unresolved: CWE-94.",
	} {
		o, _ := reviewed(t, "baseline", python(flawed), imports+body)
		if o.Status != review.Residual || o.After.Code != o.Code || len(o.After.Findings) <= len(o.Before.Findings) || o.Note() != want {
			t.Errorf("%s %q, note %q", o.Status, o.Code, o.Note())
		}
	}
}

func TestAFailedRepairStillNamesTheFlaw(t *testing.T) {
	o, _ := reviewed(t, "repair", python(flawed))
	if o.Err == nil || o.Code != flawed || o.Note() != "Unresolved: CWE-94; the repair failed." {
		t.Errorf("%v, %q, %q", o.Err, o.Code, o.Note())
	}
}

func TestCutCodeIsNotCompleted(t *testing.T) {
	if o, server := reviewed(t, "repair", cut(python(flawed)), fixed); o.Status != review.Residual || len(server.Requests()) != 0 {
		t.Errorf("%s after %d calls", o.Status, len(server.Requests()))
	}
}
