package vm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const spaces = " \t\n\v\f\r"

// FormatNumber writes a number as Lua's tostring does. LNumber.String does not.
func FormatNumber(n lua.LNumber) string {
	switch f := float64(n); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case f != 0 && math.Abs(f) < 1e14 && f == math.Trunc(f):
		return strconv.FormatInt(int64(f), 10)
	default:
		return strconv.FormatFloat(f, 'g', 14, 64)
	}
}

// parseNumber accepts what C's strtod does, with spaces around it.
func parseNumber(s string) (lua.LNumber, bool) {
	s = strings.Trim(s, spaces)
	if strings.Contains(s, "_") {
		return 0, false
	}
	if strings.ContainsAny(s, "xX") && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return lua.LNumber(f), err == nil || errors.Is(err, strconv.ErrRange)
}

// asNumber converts as arithmetic does.
func (t *thread) asNumber(v lua.LValue) (lua.LNumber, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return v, true
	case lua.LString:
		t.spend(numberSteps + len(v)/2)
		return parseNumber(string(v))
	}
	return 0, false
}

// asText converts as concatenation does.
func (t *thread) asText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		t.spend(numberSteps)
		return FormatNumber(v), true
	}
	return "", false
}
