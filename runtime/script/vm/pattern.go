package vm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures     = 32
	maxPatternDepth = 5000

	failed = -1
	// The ends of captures that hold no text.
	unclosed     = -1
	positionOnly = -2
)

type span struct{ start, end int }

// matcher matches Lua patterns by backtracking, and spends a step on every try.
type matcher struct {
	t                *thread
	subject, pattern string
	anchored         bool
	span             // the last match
	captures         []span
	depth            int
}

func (m *matcher) readAnchor() { m.pattern, m.anchored = strings.CutPrefix(m.pattern, "^") }

// search finds the first match at or after from.
func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		m.captures = m.captures[:0]
		if m.end = m.match(m.start, m.pattern); m.end != failed {
			return true
		}
		if m.anchored {
			break
		}
	}
	return false
}

// match returns where a match of pattern that starts at offset at ends, or failed.
func (m *matcher) match(at int, pattern string) int {
	if m.depth++; m.depth > maxPatternDepth {
		m.t.exceed("recursion", "more than %d repetitions and captures in one pattern", maxPatternDepth)
	}
	end := m.sequence(at, pattern)
	m.depth--
	return end
}

func (m *matcher) sequence(at int, pattern string) int {
	for at != failed && pattern != "" {
		m.t.spend(1)
		switch {
		case strings.HasPrefix(pattern, "()"):
			return m.open(span{at, positionOnly}, pattern[2:])
		case pattern[0] == '(':
			return m.open(span{at, unclosed}, pattern[1:])
		case pattern[0] == ')':
			return m.close(at, pattern[1:])
		case pattern == "$":
			if at != len(m.subject) {
				return failed
			}
			return at
		case strings.HasPrefix(pattern, "%b"):
			at, pattern = m.balanced(at, pattern[2:])
		case strings.HasPrefix(pattern, "%f"):
			at, pattern = m.frontier(at, pattern[2:])
		case len(pattern) > 1 && pattern[0] == '%' && isDigit(pattern[1]):
			at, pattern = m.backReference(at, int(pattern[1])-'1'), pattern[2:]
		default:
			class, rest := m.cutClass(pattern)
			if rest != "" && (rest[0] == '*' || rest[0] == '+' || rest[0] == '-' || rest[0] == '?') {
				return m.repeat(at, class, rest[0], rest[1:])
			}
			if !m.accepts(at, class) {
				return failed
			}
			at, pattern = at+1, rest
		}
	}
	return at
}

func (m *matcher) repeat(at int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := m.match(at, rest); end != failed || !m.accepts(at, class) {
				return end
			}
		}
	}
	longest := at
	for (quantifier != '?' || longest == at) && m.accepts(longest, class) {
		if longest++; longest%4 == 0 {
			m.t.spend(1)
		}
	}
	if quantifier == '+' {
		at++
	}
	for ; longest >= at; longest-- {
		if end := m.match(longest, rest); end != failed {
			return end
		}
	}
	return failed
}

func (m *matcher) open(capture span, rest string) int {
	if len(m.captures) == maxCaptures {
		m.t.fail("too many captures")
	}
	m.captures = append(m.captures, capture)
	end := m.match(capture.start, rest)
	if end == failed {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(at int, rest string) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != unclosed {
		i--
	}
	if i < 0 {
		m.t.fail("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.match(at, rest)
	if end == failed {
		m.captures[i].end = unclosed
	}
	return end
}

func (m *matcher) balanced(at int, pattern string) (int, string) {
	if len(pattern) < 2 {
		m.t.fail("unbalanced pattern")
	}
	if at == len(m.subject) || m.subject[at] != pattern[0] {
		return failed, ""
	}
	for i, depth := at+1, 1; i < len(m.subject); i++ {
		if i%scannedPerStep == 0 {
			m.t.spend(1)
		}
		switch m.subject[i] {
		case pattern[1]:
			if depth--; depth == 0 {
				return i + 1, pattern[2:]
			}
		case pattern[0]:
			depth++
		}
	}
	return failed, ""
}

func (m *matcher) frontier(at int, pattern string) (int, string) {
	if !strings.HasPrefix(pattern, "[") {
		m.t.fail("missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var before, after byte
	if at > 0 {
		before = m.subject[at-1]
	}
	if at < len(m.subject) {
		after = m.subject[at]
	}
	if inSet(before, set) || !inSet(after, set) {
		return failed, ""
	}
	return at, rest
}

func (m *matcher) backReference(at, index int) int {
	if index < 0 || index >= len(m.captures) || m.captures[index].end == unclosed {
		m.t.fail("invalid capture index")
	}
	c := m.captures[index]
	if c.end == positionOnly {
		return failed
	}
	m.t.spend((c.end - c.start) / copiedPerStep)
	if !strings.HasPrefix(m.subject[at:], m.subject[c.start:c.end]) {
		return failed
	}
	return at + c.end - c.start
}

// cutClass splits off the item that matches one byte.
func (m *matcher) cutClass(pattern string) (class, rest string) {
	end := 1
	switch pattern[0] {
	case '%':
		if end++; len(pattern) < end {
			m.t.fail("malformed pattern (ends with '%%')")
		}
	case '[':
		if strings.HasPrefix(pattern, "[^") {
			end++
		}
		// The first member may be ']'.
		for first := end; end < len(pattern) && (end == first || pattern[end] != ']'); end++ {
			if pattern[end] == '%' {
				end++
			}
		}
		if end++; len(pattern) < end {
			m.t.fail("malformed pattern (missing ']')")
		}
		m.t.spend(end / scannedPerStep)
	}
	return pattern[:end], pattern[end:]
}

func (m *matcher) accepts(at int, class string) bool {
	if at >= len(m.subject) {
		return false
	}
	switch c := m.subject[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(c, class[1])
	case '[':
		if len(class) >= scannedPerStep {
			m.t.spend(len(class) / scannedPerStep)
		}
		return inSet(c, class)
	default:
		return c == class[0]
	}
}

// inSet takes a set with its brackets.
func inSet(c byte, set string) bool {
	i, last, member := 1, len(set)-1, true
	if set[1] == '^' {
		i, member = 2, false
	}
	for i < last {
		var found bool
		switch {
		case set[i] == '%':
			found, i = inClass(c, set[i+1]), i+2
		case i+2 < last && set[i+1] == '-':
			found, i = set[i] <= c && c <= set[i+2], i+3
		default:
			found, i = set[i] == c, i+1
		}
		if found {
			return member
		}
	}
	return !member
}

// inClass takes the byte after a '%'.
func inClass(c, class byte) bool {
	const lower = 'a' - 'A'
	letter := 'a' <= c|lower && c|lower <= 'z'
	var found bool
	switch class | lower {
	case 'a':
		found = letter
	case 'c':
		found = c < ' ' || c == 0x7f
	case 'd':
		found = isDigit(c)
	case 'l':
		found = letter && c >= 'a'
	case 'p':
		found = '!' <= c && c <= '~' && !letter && !isDigit(c)
	case 's':
		found = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		found = letter && c < 'a'
	case 'w':
		found = letter || isDigit(c)
	case 'x':
		found = isDigit(c) || letter && c|lower <= 'f'
	case 'z':
		found = c == 0
	default:
		return c == class
	}
	return found == (class >= 'a')
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// capture returns a capture of the last match. A pattern with none captures the whole match.
func (m *matcher) capture(index int) lua.LValue {
	c := m.span
	if index < len(m.captures) {
		c = m.captures[index]
	} else if index > 0 {
		m.t.fail("invalid capture index")
	}
	switch c.end {
	case unclosed:
		m.t.fail("unfinished capture")
	case positionOnly:
		return lua.LNumber(c.start + 1)
	}
	m.t.spend(callSteps)
	return m.t.newString(m.subject[c.start:c.end])
}

func (m *matcher) pushCaptures() int {
	count := max(1, len(m.captures))
	for i := range count {
		m.t.Push(m.capture(i))
	}
	return count
}
