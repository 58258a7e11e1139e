package vm

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var stringLibrary = []entry{
	{"byte", stringByte},
	{"char", stringChar},
	{"find", stringFind},
	{"format", stringFormat},
	{"gmatch", stringGmatch},
	{"gsub", stringGsub},
	{"len", func(t *thread) int { return t.give(lua.LNumber(len(t.text(1)))) }},
	{"lower", transform(flipCase('A', 'Z'))},
	{"match", stringMatch},
	{"rep", stringRep},
	{"reverse", transform(slices.Reverse[[]byte])},
	{"sub", func(t *thread) int { return t.give(t.newString(slice(t.text(1), t.integer(2), t.integerOr(3, -1)))) }},
	{"upper", transform(flipCase('a', 'z'))},
}

// absolute turns a position that may count from the end into one that counts from 1.
func absolute(s string, position int) int {
	if position < 0 {
		return max(0, len(s)+position+1)
	}
	return position
}

func slice(s string, first, last int) string {
	first, last = max(1, absolute(s, first)), min(len(s), absolute(s, last))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringByte(t *thread) int {
	s, first := t.text(1), t.integerOr(2, 1)
	s = slice(s, first, t.integerOr(3, first))
	if len(s) > maxResults {
		t.fail("string slice too long")
	}
	t.spend(len(s))
	for i := range len(s) {
		t.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(t *thread) int {
	bytes := make([]byte, t.GetTop())
	for i := range bytes {
		bytes[i] = t.byteArgument(i + 1)
	}
	return t.give(t.newString(string(bytes)))
}

func (t *thread) byteArgument(n int) byte {
	code := t.integer(n)
	if code < 0 || code > math.MaxUint8 {
		t.failArgument(n, "invalid value")
	}
	return byte(code & math.MaxUint8)
}

func transform(change func([]byte)) builtin {
	return func(t *thread) int {
		s := t.text(1)
		t.charge(stringBytes + len(s))
		t.spend(len(s) / scannedPerStep)
		bytes := []byte(s)
		change(bytes)
		return t.give(lua.LString(bytes))
	}
}

// flipCase leaves all but ASCII alone, as Lua does in the C locale.
func flipCase(first, last byte) func([]byte) {
	return func(bytes []byte) {
		for i, c := range bytes {
			if first <= c && c <= last {
				bytes[i] ^= 'a' - 'A'
			}
		}
	}
}

func stringRep(t *thread) int {
	s, count := t.text(1), max(0, t.integer(2))
	t.charge(stringBytes + int(min(float64(len(s))*float64(count), math.MaxInt>>2)))
	return t.give(lua.LString(strings.Repeat(s, count)))
}

// searchArguments reads the subject, pattern and offset of find and match.
func (t *thread) searchArguments() (*matcher, int) {
	m := &matcher{t: t, subject: t.text(1), pattern: t.text(2)}
	return m, min(len(m.subject), max(0, absolute(m.subject, t.integerOr(3, 1))-1))
}

func stringFind(t *thread) int {
	m, from := t.searchArguments()
	t.spend(len(m.pattern) / scannedPerStep)
	if lua.LVAsBool(t.Get(4)) || !strings.ContainsAny(m.pattern, "^$*+?.([%-") {
		offset := strings.Index(m.subject[from:], m.pattern)
		if offset < 0 {
			t.spend((len(m.subject) - from) / scannedPerStep)
			return t.give(lua.LNil)
		}
		t.spend(offset / scannedPerStep)
		return t.give(lua.LNumber(from+offset+1), lua.LNumber(from+offset+len(m.pattern)))
	}
	m.readAnchor()
	if !m.search(from) {
		return t.give(lua.LNil)
	}
	t.give(lua.LNumber(m.start+1), lua.LNumber(m.end))
	if len(m.captures) == 0 {
		return 2
	}
	return 2 + m.pushCaptures()
}

func stringMatch(t *thread) int {
	m, from := t.searchArguments()
	m.readAnchor()
	if !m.search(from) {
		return t.give(lua.LNil)
	}
	return m.pushCaptures()
}

func stringGmatch(t *thread) int {
	subject, pattern, from := t.text(1), t.text(2), 0
	next := builtin(func(t *thread) int {
		m := &matcher{t: t, subject: subject, pattern: pattern}
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushCaptures()
	})
	t.charge(2 * (closureBytes + upvalueBytes))
	return t.give(t.newBuiltin(next, t.Get(1), t.Get(2))) // The upvalues are for a census.
}

func stringGsub(t *thread) int {
	m := &matcher{t: t, subject: t.text(1), pattern: t.text(2)}
	replacement, most := t.Get(3), t.integerOr(4, math.MaxInt)
	if kind := replacement.Type(); kind != lua.LTFunction && kind != lua.LTTable && !lua.LVCanConvToString(replacement) {
		t.failArgument(3, "string/function/table expected")
	}
	if m.readAnchor(); m.anchored {
		most = min(most, 1)
	}
	count := 0
	result := t.build(func(b *buffer) {
		copied := 0
		for from := 0; count < most && m.search(from); from = max(m.end, m.start+1) {
			b.add(m.subject[copied:m.start])
			m.replace(b, replacement)
			copied = m.end
			count++
		}
		b.add(m.subject[copied:])
	})
	return t.give(result, lua.LNumber(count))
}

func (m *matcher) replace(b *buffer, replacement lua.LValue) {
	t := m.t
	var value lua.LValue
	switch replacement.(type) {
	case *lua.LTable:
		value = t.GetTable(replacement, m.capture(0))
	case *lua.LFunction:
		top := t.GetTop()
		m.pushCaptures()
		value = t.call(replacement, t.from(top+1)...)
		t.SetTop(top)
	default:
		template, _ := t.asText(replacement)
		m.expand(b, template)
		return
	}
	text, ok := t.asText(value)
	if lua.LVIsFalse(value) {
		text = m.subject[m.start:m.end]
	} else if !ok {
		t.fail("invalid replacement value (a %s)", value.Type())
	}
	b.add(text)
}

// expand writes a replacement string, with %0 to %9 filled in.
func (m *matcher) expand(b *buffer, template string) {
	for {
		m.t.spend(1)
		plain, rest, escaped := strings.Cut(template, "%")
		b.add(plain)
		switch {
		case !escaped:
			return
		case rest == "":
			m.t.fail("invalid use of '%%' at the end of a replacement string")
		case rest[0] == '0':
			b.add(m.subject[m.start:m.end])
		case isDigit(rest[0]):
			text, _ := m.t.asText(m.capture(int(rest[0] - '1')))
			b.add(text)
		default:
			b.add(rest[:1])
		}
		template = rest[1:]
	}
}
