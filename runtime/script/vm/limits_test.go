package vm

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// runaways never end by themselves. Those that need only a small limit to show it get one.
var runaways = []struct {
	name, limit, source string
	limits              Limits
}{
	{"loop", "step", `while true do end`, Limits{}},
	{"loop in pcall", "step", `while true do pcall(function() while true do end end) end`, small},
	{"loop in a tail pcall", "step", `return pcall(function() while true do end end)`, small},
	{"loop in a handler", "step", `xpcall(error, function() while true do end end)`, small},
	{"loop in a coroutine", "step", `coroutine.resume(coroutine.create(function() while true do end end))`, small},
	{"loop in a comparator", "step", `table.sort({1, 2}, function() while true do end end)`, small},
	{"loop in gsub", "step", `("a"):gsub(".", function() while true do end end)`, small},
	{"tail calls", "step", `local function f() return f() end f()`, small},
	{"caught errors", "step", `while true do pcall(error) end`, small},
	{"printing", "step", `local s = ("x"):rep(1e5) while true do print(s) end`, Limits{}},
	{"comparing long strings", "step", `local a, b = ("x"):rep(1e6), ("x"):rep(1e6) while a <= b do end`, small},
	{"equal long strings", "step", `local a, b = ("x"):rep(3e6), ("x"):rep(3e6) while a == b do end`, small},
	{"long keys", "step", `local key = ("x"):rep(3e6) while not _G[key] do end`, small},
	{"copying varargs", "step", `(function(...) while true do select("#", ...) end end)(unpack({}, 1, 7000))`, small},
	{"far insert", "step", `table.insert({}, -1e15, 1)`, small},
	{"pattern", "step", `("a"):rep(60):find(("a*"):rep(30) .. "b")`, Limits{}},
	{"quadratic pattern", "step", `("("):rep(1e6):find("%b()")`, small},
	{"long pattern", "recursion", `("a"):rep(1e5):find(("a?"):rep(1e5))`, Limits{}},
	{"recursion", "recursion", `local function f() return 1 + f() end pcall(f)`, Limits{}},
	{"recursion with varargs", "recursion", `local function f(...) return 1 + f(1, ...) end f()`, Limits{}},
	{"recursion in __index", "recursion", `return setmetatable({}, {__index = function(t, k) return t[k] end}).x`, Limits{}},
	{"recursion in built-ins", "recursion", `tostring(setmetatable({}, {__tostring = tostring}))`, Limits{}},
	{"recursion in gsub", "recursion", `local function f() ("a"):gsub(".", f) end f()`, Limits{}},
	{"recursion in pcall", "nesting", `local function f() pcall(f) end f()`, Limits{}},
	{"recursion in coroutines", "nesting", `local function f() coroutine.wrap(f)() end f()`, Limits{}},
	{"deep stacks in pcalls", "memory", `local function f(n) if n > 0 then f(n - 1) else pcall(f, 9000) end end f(0)`, Limits{}},
	{"doubling", "memory", `local s = "x" while true do s = s .. s end`, Limits{}},
	{"rep", "memory", `pcall(string.rep, "xx", 1e300)`, Limits{}},
	{"format", "memory", `local s = "x" while true do s = ("%s%s"):format(s, s) end`, Limits{}},
	{"gsub", "memory", `local s = ("x"):rep(1e6) s:gsub(".", s)`, Limits{}},
	{"unfinished gsubs", "memory", `local s = ("x"):rep(1e6) local function f(c) if c == "a" then return s end ("ab"):gsub(".", f) end f()`, small},
	{"concat", "memory", `local t = {} for i = 1, 1e4 do t[i] = "" end table.concat(t, ("x"):rep(1e6))`, Limits{}},
	{"strings", "memory", `local t = {} while true do t[#t + 1] = ("x"):rep(1e4) end`, Limits{}},
	{"tables", "memory", `local t while true do t = {next = t} end`, Limits{}},
	{"keys", "memory", `local t = {} for i = 1, 1e9 do t[-i] = i end`, small},
	{"sparse tables", "memory", `local t = {} while true do t[#t + 1] = {[2^21] = 1} end`, Limits{}},
	{"closures", "memory", `local f while true do local g = f f = function() return g end end`, small},
	{"iterators", "memory", `local t = {} while true do t[#t + 1] = ("x"):rep(1e4):gmatch(".") end`, small},
	{"coroutines", "memory", `local t = {} while true do t[#t + 1] = coroutine.wrap(coroutine.yield) t[#t]() end`, Limits{}},
	{"varargs", "memory", `local function f(...) f(("x"):rep(1e5)) end f()`, Limits{}},
	{"list", "list", `local t = {} while true do t[#t + 1] = true end`, Limits{}},
}

var small = Limits{Steps: 3_000_000, Memory: 8 << 20}

// TestRunawaysEndUnder4GiB runs itself in a child with its address space capped.
func TestRunawaysEndUnder4GiB(t *testing.T) {
	const marker = "HARNESS_TEST_CAPPED"
	if os.Getenv(marker) == "" {
		script := `ulimit -v 4194304 && exec "$@"`
		if info, _ := debug.ReadBuildInfo(); runtime.GOOS != "linux" ||
			slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			script = `exec "$@"` // The race detector maps terabytes, and only Linux enforces the cap.
		}
		child := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), marker+"=1")
		printed, err := child.CombinedOutput()
		t.Logf("%.8000s", printed)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, c := range runaways {
		t.Run(c.name, func(t *testing.T) {
			_, err := output(t, Options{Limits: c.limits}, "\n"+c.source)
			var limit *LimitError
			if !errors.As(err, &limit) || limit.Limit != c.limit || !strings.HasPrefix(err.Error(), "case:2: "+c.limit+" limit exceeded") {
				t.Errorf("got %v, want the %s limit at case:2", err, c.limit)
			}
		})
	}
	for _, unit := range []string{"(", "{", "- ", "1 ..", "1 +", "f{", "a.", "function() return "} {
		_, err := Compile("case", "return "+strings.Repeat(unit, (maxSource-8)/len(unit))+"a")
		if err == nil || !regexp.MustCompile(`^case:1: (\w+ limit exceeded|syntax error at the end)`).MatchString(err.Error()) {
			t.Errorf("a megabyte of %q: got %v", unit, err)
		}
	}
}

func TestHonestScriptsStayWithinTheLimits(t *testing.T) {
	for name, c := range map[string]struct {
		source, want string
		limits       Limits
	}{
		"millions of steps": {`local n = 0 for i = 1, 3e6 do n = n + i end print(n)`, "4500001500000", Limits{}},
		"large strings": {`local s = ("a line of code\n"):rep(2^23 / 15) local t = {s:upper(), s .. "x", (s:gsub("code", "text"))}
			local n = 0 for _ in s:gmatch("[^\n]+") do n = n + 1 end print(#t, n)`, "3\t559240", Limits{}},
		"appending":            {`local s = "" for i = 1, 1e4 do s = s .. "a line of text\n" end print(#s)`, "150000", Limits{}},
		"garbage":              {`local t for i = 1, 5e4 do t = {i, name = "n" .. i, function() return i end} tostring(t) end print(t.name)`, "n50000", Limits{Memory: 1 << 20}},
		"deleted keys":         {`local t = {} for i = 1, 5e4 do t["k" .. i] = i t["k" .. i - 1] = nil end print(next(t))`, "k50000\t50000", Limits{Memory: 1 << 20}},
		"one string, shared":   {`local s, t = ("x"):rep(1e5), {} for i = 1, 1e3 do t[i] = s; s:upper() end print(#t)`, "1000", Limits{Memory: 1 << 20}},
		"abandoned coroutines": {`local g = coroutine.wrap(function() for i = 1, 1e9 do coroutine.yield(i) end end) for i = 1, 2e3 do coroutine.wrap(coroutine.yield)() g() end print(g())`, "2001", Limits{Memory: 1 << 20}},
		"far indexes":          {`local t = {} t[2^26] = 1 t[2^26 - 1] = 2 print(t[2^26] + t[2^26 - 1])`, "3", Limits{Memory: 1 << 20}},
		"a stack":              {`local t = {} for i = 1, 2e5 do t[i] = i end while #t > 0 do t[#t] = nil end print(#t)`, "0", Limits{}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := output(t, Options{Limits: c.limits}, c.source); err != nil || got != c.want+"\n" {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestLimitsAreReachedAtTheSamePlaceEveryRun(t *testing.T) {
	const source = `local t = {} for i = 1, 1e9 do t["k" .. i] = {("x"):rep(i % 300)} print(i) end`
	for _, limits := range []Limits{{Steps: 100_000}, {Memory: 1 << 20}} {
		first, _ := output(t, Options{Limits: limits}, source)
		if second, err := output(t, Options{Limits: limits}, source); first == "" || first != second || err == nil {
			t.Errorf("%+v: printed %d bytes, then %d: %v", limits, len(first), len(second), err)
		}
	}
}
