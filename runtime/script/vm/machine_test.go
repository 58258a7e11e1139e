package vm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func load(t testing.TB, m *Machine, source string) *lua.LFunction {
	t.Helper()
	chunk, err := Compile("case", source)
	if err != nil {
		t.Fatal(err)
	}
	return m.Load(chunk)
}

func machine(t *testing.T) *Machine {
	m := New(t.Context(), Options{})
	t.Cleanup(m.Close)
	return m
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"#!/usr/bin/env harness\nx = = 1":    `case:2: syntax error near "="`,
		"if x then\n\n":                      "case:3: syntax error at the end of the file",
		"\nx = 'open\ny = 1":                 `case:2: unterminated string near "open"`,
		"\nx = 1e+ ":                         `case:2: malformed number near "1e+ "`,
		"\nbreak":                            "case:2: no loop to break",
		"\ngoto done ::done::":               "case:2: Lua 5.1 has no goto or labels: use if or break",
		"\nreturn function() return ... end": "case:2: cannot use '...' outside a vararg function",
		"\r\nerror('100%')":                  "case:2: 100%",
		"\nerror({})":                        "case:2: error raised with a table value",
		"\nprnt(1)":                          `case:2: unknown global "prnt": did you mean "print"?`,
		"\nos.exit()":                        `case:2: unknown global "os": the sandbox has none; its libraries are string, table, math and coroutine`,
		"\nstring.fromat('')":                "case:2: attempt to call 'fromat' (a nil value)",
		"local t = {}\nreturn t.a.b":         "case:2: attempt to index a nil value with key 'b'",
		"local t\nreturn t[{}]":              "case:2: attempt to index a nil value",
		"local t = {}\nreturn t.n + 1":       "case:2: attempt to perform arithmetic on a nil value",
		strings.Repeat(" ", maxSource+1):     "case:1: the script is over 1 MiB: split it into modules",
	} {
		if _, err := output(t, Options{}, source); err == nil || err.Error() != want {
			t.Errorf("%.60q: got %v, want %s", source, err, want)
		}
	}
}

func TestCheckGlobalsFindsTyposBeforeARun(t *testing.T) {
	for source, want := range map[string]string{
		"if false then\nresdual() end":                     `case:2: unknown global "resdual": did you mean "residual"?`,
		"local attempt = 1\nreturn atempt":                 `case:2: unknown global "atempt": did you mean "attempt"?`,
		"do local mine end\nreturn mine":                   `case:2: unknown global "mine"`,
		"\nfunction lib.f() end":                           `case:2: unknown global "lib"`,
		"\nreturn loadstring":                              `case:2: unknown global "loadstring": the sandbox has none`,
		"function f() return g(residual, pairs) end g = f": "<nil>",
	} {
		chunk, err := Compile("case", source)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(chunk.CheckGlobals([]string{"residual"})); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestOnlyTheAllowListIsThere(t *testing.T) {
	const want = "_G _VERSION assert coroutine error getmetatable ipairs math next pairs pcall print rawequal rawget " +
		"rawset select setmetatable string table tonumber tostring type unpack xpcall"
	expectOutput(t, `local t = {} for k in pairs(_G) do t[#t + 1] = k end table.sort(t) print(table.concat(t, " "))`, want+"\n")
	if got := strings.Join(slices.Sorted(slices.Values(libraryNames())), " "); got != want {
		t.Errorf("CheckGlobals knows %s", got)
	}
}

func TestDocumentedDifferencesFromLua51(t *testing.T) {
	expectOutput(t, `
		print(coroutine.wrap(function() pcall(coroutine.yield, "across pcall") end)())
		local keys = "" for k in pairs{z = 1, a = 1, "x", m = 1} do keys = keys .. k end print(keys)
		print({}, print, print, 0/0)
		print(#setmetatable({}, {__len = function() return 7 end}), #{1, [5] = 5})
		unset = nil print(unset, _G.never)`,
		"across pcall\n1zam\ntable: 0x00000001\tfunction: 0x00000002\tfunction: 0x00000002\tnan\n7\t5\nnil\tnil\n")
}

func TestLargeFunctionsCompile(t *testing.T) {
	var items strings.Builder
	for i := range 30000 {
		fmt.Fprintf(&items, "%d,", i)
	}
	expectOutput(t, "local t = {"+items.String()+`} t.k = "v" G = t print(#G, t[30000] + 0.5, t.k:upper(), t.k == "v")`, "30000\t29999.5\tV\ttrue\n")
}

func TestMachinesShareNothing(t *testing.T) {
	const source = `print(rawget(_G, "mark"), string.mark, getmetatable("").mark, {}, math.random(1e9))
		mark, string.mark, getmetatable("").mark = 1, 1, 1
		math.randomseed(5) local first = math.random() math.randomseed(5) assert(first == math.random())`
	printed := make([]string, 3)
	var group sync.WaitGroup
	for i, seed := range []int64{1, 1, 2} {
		group.Go(func() {
			var err error
			if printed[i], err = output(t, Options{Seed: seed}, source); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if printed[0] != printed[1] || printed[0] == printed[2] || !strings.HasPrefix(printed[2], "nil\tnil\tnil\t") {
		t.Errorf("seeds 1, 1 and 2 printed %q", printed)
	}
}

func TestLuaCannotCatchAnAbortOrACancellation(t *testing.T) {
	cause := errors.New("out of budget")
	for _, source := range []string{
		`pcall(stop) went_on = true`, `return pcall(stop)`, `xpcall(stop, function() went_on = true end)`,
		`coroutine.resume(coroutine.create(function() pcall(stop) end)) went_on = true`,
		`pcall(string.gsub, "a", ".", coroutine.wrap(stop)) went_on = true`,
	} {
		for _, cancels := range []bool{false, true} {
			ctx, cancel := context.WithCancelCause(t.Context())
			m := New(ctx, Options{})
			m.State().Register("stop", func(L *lua.LState) int {
				if !cancels {
					m.Abort(cause)
				}
				cancel(cause)
				return 0
			})
			if _, err := m.Call(load(t, m, source)); !errors.Is(err, cause) || m.State().GetGlobal("went_on") != lua.LNil {
				t.Errorf("%s (cancels: %v): got %v", source, cancels, err)
			}
			if _, err := m.Call(load(t, m, "return 1")); (err != nil) != cancels || (m.ctx.Err() != nil) != cancels {
				t.Errorf("%s (cancels: %v): the next call gave %v", source, cancels, err)
			}
			m.Close()
			cancel(nil)
		}
	}
}

func TestCallsInterleaveAndAbortAlone(t *testing.T) {
	m, cause := machine(t), errors.New("second branch")
	const branches = 3
	var turns [branches]chan struct{}
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	m.State().Register("wait", func(L *lua.LState) int {
		i := L.CheckInt(1)
		turns[(i+1)%branches] <- struct{}{}
		<-turns[i]
		if i == 1 {
			m.Abort(cause)
		}
		return 0
	})
	fn := load(t, m, `local i = ... return coroutine.wrap(function() pcall(wait, i) return i * 10 end)()`)
	got := make([]string, branches)
	var group sync.WaitGroup
	for i := range branches {
		group.Go(func() {
			<-turns[i]
			got[i] = fmt.Sprint(m.Call(fn, lua.LNumber(i)))
			turns[(i+1)%branches] <- struct{}{}
		})
	}
	turns[0] <- struct{}{}
	group.Wait()
	if want := []string{"[0] <nil>", "[] second branch", "[20] <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBuiltinsAreBoundedToo(t *testing.T) {
	for source, want := range map[string]string{
		`local function f() again(f) end f()`:                 "case:1: nesting limit exceeded",
		`pcall(allocate)`:                                     "case:1: memory limit exceeded",
		`local t = {} while true do t[#t + 1] = record() end`: "case:1: memory limit exceeded",
		`pcall(crash)`:                                        "case:1: internal error: broken",
		`error(select(2, pcall(refuse)), 0)`:                  "refused",
	} {
		m := machine(t)
		m.State().Register("again", func(L *lua.LState) int { _, err := m.Call(L.Get(1)); m.Abort(err); return 0 })
		m.State().Register("allocate", func(L *lua.LState) int { m.Charge(L, 1<<30); return 0 })
		m.State().Register("record", func(L *lua.LState) int { L.Push(L.NewTable()); return 1 })
		m.State().Register("crash", func(*lua.LState) int { panic("broken") })
		m.State().Register("refuse", func(L *lua.LState) int { L.RaiseError("refused"); return 0 })
		if _, err := m.Call(load(t, m, source)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestReadOnlyTablesCannotChange(t *testing.T) {
	m := machine(t)
	made, err := m.Call(load(t, m, `return {2, 1, lang = "go"}`))
	if err != nil {
		t.Fatal(err)
	}
	m.State().SetGlobal("task", m.ReadOnly("task", made[0].(*lua.LTable)))
	for _, write := range []string{
		`task.lang = 1`, `task.new = 1`, `task.lang = nil`, `rawset(task, "lang", 1)`, `table.insert(task, 1)`, `table.remove(task)`,
		`table.sort(task)`, `setmetatable({}, {__newindex = task}).lang = 1`, `setmetatable(task, nil)`,
	} {
		if _, err := m.Call(load(t, m, write)); err == nil || !strings.Contains(err.Error(), "task is read-only") && !strings.Contains(err.Error(), "protected") {
			t.Errorf("%s: got %v", write, err)
		}
	}
	got := fmt.Sprint(m.Call(load(t, m, `local s = "" for k, v in pairs(task) do s = s .. k .. v end return s, #task, task.none`)))
	if want := "[1221langgo 2 nil] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCloseEndsSuspendedCoroutines(t *testing.T) {
	m := machine(t)
	if _, err := m.Call(load(t, m, `coroutine.wrap(function() while true do pcall(coroutine.yield) end end)()`)); err != nil || len(m.started) != 1 {
		t.Fatalf("%d coroutines started: %v", len(m.started), err)
	}
	if m.Close(); len(m.started) != 0 {
		t.Error("a coroutine outlived its machine")
	}
}

func TestLayoutsMirrorGopherLua(t *testing.T) {
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[tableLayout](): reflect.TypeFor[lua.LTable](),
		reflect.TypeFor[stackLayout](): stackField.Type.Elem(),
		reflect.TypeFor[frameLayout](): frameField.Type.Elem(),
	} {
		for i := range mirror.NumField() {
			got, want := mirror.Field(i), original.Field(i)
			bothRecursive := got.Type == reflect.PointerTo(mirror) && want.Type == reflect.PointerTo(original)
			if got.Name != want.Name || got.Offset != want.Offset || got.Type != want.Type && !bothRecursive {
				t.Errorf("%s has %+v, but %s has %+v", mirror, got, original, want)
			}
		}
	}
}

func BenchmarkFreshMachine(b *testing.B) {
	chunk, err := Compile("case", "return 1")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		m := New(b.Context(), Options{})
		if _, err := m.Call(m.Load(chunk)); err != nil {
			b.Fatal(err)
		}
		m.Close()
	}
}

func TestANameMeansTheNearestLocalThatIsStillInScope(t *testing.T) {
	const source = `a = "global" local function f(a) local a = a .. 1 return a end
		do local a = "block" print(a) end print(f("p"), a) for a = 1, 1 do print(a) end print(a)`
	if got, err := output(t, Options{}, source); err != nil || got != "block\np1\tglobal\n1\nglobal\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
