package taint

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"harness/instruments/lazy"
)

func truthy(c any) bool {
	return c != nil && c != false && c != "" && c != int64(0) && c != 0.0
}

// spell writes a constant as conditions see it.
func spell(c any) string {
	switch c := c.(type) {
	case nil:
		return "null"
	case string:
		return c
	}
	return fmt.Sprint(c)
}

// fold applies an operator to every pair of constants. It gives nil unless all results are known.
func (a *analysis) fold(op string, x, y *value) *value {
	if !x.exact || !y.exact {
		return nil
	}
	var result *value
	for _, left := range x.consts {
		for _, right := range y.consts {
			c, ok := a.compute(op, left, right)
			if !ok {
				return nil
			}
			result = a.join(result, a.literal(c), nil, nil)
		}
	}
	result.tags = x.tags.or(y.tags)
	return result
}

func ordered[T cmp.Ordered](op string, x, y T) (holds, ok bool) {
	switch op {
	case "==":
		return x == y, true
	case "<":
		return x < y, true
	case "<=":
		return x <= y, true
	case ">":
		return x > y, true
	case ">=":
		return x >= y, true
	}
	return false, false
}

// exactBelow bounds the numbers that are folded, so that every language agrees on them.
const exactBelow = 1 << 53

func numeric(c any) (float64, bool) {
	if n, ok := c.(int64); ok {
		return float64(n), n < exactBelow && n > -exactBelow
	}
	n, ok := c.(float64)
	return n, ok
}

func (a *analysis) compute(op string, left, right any) (any, bool) {
	if x, ok := left.(string); ok {
		if y, ok := right.(string); ok {
			switch op {
			case "+":
				if len(x)+len(y) > maxText {
					return nil, false
				}
				return x + y, true
			case "in":
				return strings.Contains(y, x), true
			}
			return ordered(op, x, y)
		}
	}
	x, leftOK := numeric(left)
	y, rightOK := numeric(right)
	if !leftOK || !rightOK {
		// Values of different types may be loosely equal, unless one is null.
		_, leftBool := left.(bool)
		_, rightBool := right.(bool)
		if left == nil && right == nil && a.dialect == javascript {
			return nil, false // One may be null and the other undefined.
		}
		return left == right, op == "==" && (left == nil || right == nil || leftBool && rightBool)
	}
	if holds, ok := ordered(op, x, y); ok {
		return holds, true
	}
	n := arithmetic(op, x, y)
	if math.IsNaN(n) || math.Abs(n) >= exactBelow {
		return nil, false
	}
	if n == math.Trunc(n) {
		return int64(n), true
	}
	return n, true
}

func arithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return math.Floor(x / y)
	case "**":
		return math.Pow(x, y)
	}
	if x < 0 || y < 0 || x > math.MaxInt32 || y > math.MaxInt32 || x != math.Trunc(x) || y != math.Trunc(y) {
		return math.NaN()
	}
	switch i, j := int64(x), int64(y); {
	case op == "%":
		return math.Mod(x, y)
	case op == "&":
		return float64(i & j)
	case op == "|":
		return float64(i | j)
	case op == "^":
		return float64(i ^ j)
	case op == ">>" && j < 31:
		return float64(i >> j)
	case op == "<<" && j < 31 && i<<j <= math.MaxInt32:
		return float64(i << j)
	}
	return math.NaN()
}

// concat builds a string from parts.
func (a *analysis) concat(parts ...*value) *value {
	parts = slices.Clone(parts)
	for i, part := range parts {
		parts[i] = a.asData(part)
	}
	v := a.derive(parts...)
	shapes, exact, fixed := []string{""}, true, true
	for _, part := range parts {
		a.spend(len(shapes))
		var longer []string
		ends := a.shapes(part)
		if len(part.texts) == 0 && !part.exact {
			if flows := a.flows(part); !flows.empty() {
				ends = []string{a.input(flows)}
			}
		}
		for _, start := range shapes {
			for _, end := range ends {
				if isGap(end) && strings.HasSuffix(start, end) {
					end = ""
				}
				longer = append(longer, start+end)
			}
		}
		// Languages print other constants differently.
		shapes, fixed = fewShapes(longer), fixed && part.fixed
		exact = exact && part.exact && !slices.ContainsFunc(part.consts, func(c any) bool {
			_, text := c.(string)
			return !text
		})
	}
	v.fixed, v.refs, v.texts = fixed, nil, shapes
	if fixed && !slices.ContainsFunc(shapes, func(shape string) bool { return strings.ContainsFunc(shape, isUnknown) }) {
		for _, shape := range shapes {
			v.consts = append(v.consts, shape)
		}
		v.exact = exact
	}
	return v
}

// joinPath gives a path the text of its parts, with slashes between.
func (a *analysis) joinPath(path *value, parts ...*value) *value {
	var separated []*value
	for _, part := range parts {
		separated = append(separated, a.literal("/"), part)
	}
	joined := a.concat(separated[1:]...)
	path.texts, path.fixed = joined.texts, joined.fixed
	return path
}

var (
	percentField = lazy.Regexp(`%(?:\((\w+)\))?([-+ #0-9.*]*[a-zA-Z%])`)
	braceField   = lazy.Regexp(`\{\{|\}\}|\{(\w*)([^{}]*)\}`)
)

// format fills a constant template. It gives nil if the template or its arguments are not plain.
func (a *analysis) format(template *value, fields *regexp.Regexp, s *site) *value {
	text, ok := constantOf[string](template)
	if !ok || s.more != nil || s.moreKeywords != nil {
		return nil
	}
	var parts []*value
	end, next := 0, 0
	for _, at := range fields.FindAllStringSubmatchIndex(text, -1) {
		whole := text[at[0]:at[1]]
		parts, end = append(parts, a.literal(text[end:at[0]])), at[1]
		if whole == "%%" || whole == "{{" || whole == "}}" {
			parts = append(parts, a.literal(whole[:1]))
			continue
		}
		key, spec := text[max(at[2], 0):max(at[3], 0)], text[at[4]:at[5]]
		i, err := strconv.Atoi(key)
		if key == "" {
			i, next = next, next+1
		} else if err != nil {
			i = len(s.args)
		}
		part := s.arg(i, key)
		switch {
		case part == nil || strings.Contains(spec, "*"):
			return nil
		case spec != "" && strings.ContainsAny(spec[len(spec)-1:], "difx") && (whole[0] == '%' || spec[0] == ':'):
			part = a.number()
		case spec == "r" || spec == "!r":
			part = a.external(a.nothing, &site{Span: s.Span, names: []string{"repr"}, args: []*value{part}}, "")
		case spec != "" && spec != "s":
			part = a.derive(part)
		}
		parts = append(parts, part)
	}
	if fields == braceField() && strings.Count(text, "{") != strings.Count(strings.Join(fields.FindAllString(text, -1), ""), "{") {
		return nil
	}
	return a.concat(append(parts, a.literal(text[end:]))...)
}

// length is known for a constant in ASCII, where bytes, code units and characters agree.
func (a *analysis) length(v *value) *value {
	if text, ok := constantOf[string](v); ok && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return a.literal(int64(len(text)))
	}
	return a.number()
}

// bounds resolves a slice of a sequence with a length. A nil bound is its end.
func bounds(low, high *value, length int) (from, to int, ok bool) {
	resolve := func(v *value, absent int) (int, bool) {
		if v == nil {
			return absent, true
		}
		n, ok := constantOf[int64](v)
		if n < 0 {
			n += int64(length)
		}
		return int(min(max(n, 0), int64(length))), ok
	}
	from, lowOK := resolve(low, 0)
	to, highOK := resolve(high, length)
	return from, max(from, to), lowOK && highOK
}

func (a *analysis) slice(v, low, high *value) *value {
	if text, ok := constantOf[string](v); ok {
		letters := []rune(text)
		if from, to, ok := bounds(low, high, len(letters)); ok {
			return a.literal(string(letters[from:to]))
		}
	}
	if list := a.sole(v, listKind); list != nil {
		if from, to, ok := bounds(low, high, len(list.items)); ok && list.sized {
			return a.allocate(&object{kind: listKind, sized: true, items: list.items[from:to]}, v.names...)
		}
		return a.listOf(a.element(v))
	}
	part := a.derive(v)
	part.fixed, part.without = v.fixed, v.without
	// What is checked between a text's first and last characters, such as quotes, speaks for the whole.
	const long = 1000
	if from, to, ok := bounds(low, high, long); !ok || from > 1 || to != long-1 && high != nil {
		part.wholes = nil
	}
	return part
}

// foldMethod runs a method of a constant string. It gives nil if it cannot.
func (a *analysis) foldMethod(method string, s *site) *value {
	text, ok := constantOf[string](s.receiver)
	if !ok || len(s.args) != len(s.arguments()) {
		return nil
	}
	var args []string
	for _, arg := range s.args {
		word, ok := constantOf[string](arg)
		if !ok {
			return nil
		}
		args = append(args, word)
	}
	switch method + "/" + strconv.Itoa(len(args)) {
	case "lower/0", "toLowerCase/0":
		return a.literal(strings.ToLower(text))
	case "upper/0", "toUpperCase/0":
		return a.literal(strings.ToUpper(text))
	case "strip/0", "trim/0":
		return a.literal(strings.TrimSpace(text))
	case "encode/0", "encode/1", "decode/0", "decode/1", "toString/0":
		return s.receiver
	case "startswith/1", "startsWith/1":
		return a.literal(strings.HasPrefix(text, args[0]))
	case "endswith/1", "endsWith/1":
		return a.literal(strings.HasSuffix(text, args[0]))
	case "split/1":
		list := &object{kind: listKind, sized: true}
		for piece := range strings.SplitSeq(text, args[0]) {
			a.spend(1)
			a.push(list, a.literal(piece))
		}
		return a.allocate(list, a.dialect.list)
	}
	return nil
}
