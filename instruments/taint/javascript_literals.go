package taint

import (
	"math"
	"strconv"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

func jsNumber(text string) any {
	text = strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), "n")
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return whole
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.Inf(1) // The grammar has checked the spelling, so the number is too large.
	}
	if number == math.Trunc(number) && number < 1<<53 {
		return int64(number)
	}
	return number
}

// jsString is the text of a string, or of a template string with no substitution.
func jsString(n *syntax.Node) string {
	var text strings.Builder
	for _, part := range n.Parts() {
		text.WriteString(jsFragment(part))
	}
	return text.String()
}

func jsFragment(n *syntax.Node) string {
	if n.Kind != "escape_sequence" {
		return n.Text
	}
	return jsUnescape(n.Text)
}

var jsLetterEscape = lazy.Regexp(`\\u([[:xdigit:]]{4}|\{[[:xdigit:]]+\})`)

// jsIdentifier spells a name out, so that an escape in it cannot hide a call.
func jsIdentifier(n *syntax.Node) string {
	if !strings.Contains(n.Text, `\`) {
		return n.Text
	}
	return jsLetterEscape().ReplaceAllStringFunc(n.Text, jsUnescape)
}

func jsUnescape(escape string) string {
	base, digits := 8, escape[1:]
	switch digits[0] {
	case '\r', '\n':
		return ""
	case 'x', 'u':
		base, digits = 16, strings.Trim(digits[1:], "{}")
	case 'b', 'f', 'n', 'r', 't', 'v':
		return string("\b\f\n\r\t\v"[strings.IndexByte("bfnrtv", digits[0])])
	}
	if code, err := strconv.ParseInt(digits, base, 32); err == nil {
		return string(rune(code))
	}
	return escape[1:]
}

func (l *jsLowerer) template(n *syntax.Node) ir.Node {
	parts := l.templateParts(n)
	if len(parts) == 1 {
		return parts[0]
	}
	return &ir.Text{Span: n.Span, Parts: parts}
}

// templateParts alternates texts and substitutions, with a text at either end.
func (l *jsLowerer) templateParts(n *syntax.Node) []ir.Node {
	var parts []ir.Node
	var text strings.Builder
	for _, part := range n.Parts() {
		if part.Kind != "template_substitution" {
			text.WriteString(jsFragment(part))
			continue
		}
		parts = append(parts, &ir.Const{Span: n.Span, Value: text.String()}, l.expression(part))
		text.Reset()
	}
	return append(parts, &ir.Const{Span: n.Span, Value: text.String()})
}

func jsKeyName(n *syntax.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == "string":
		return jsString(n)
	}
	return jsIdentifier(n)
}

func (l *jsLowerer) key(n *syntax.Node) ir.Node {
	switch n.Kind {
	case "computed_property_name":
		return l.expression(n.First())
	case "number":
		return l.expression(n)
	}
	return &ir.Const{Span: n.Span, Value: jsKeyName(n)}
}

func (l *jsLowerer) object(n *syntax.Node) ir.Node {
	dict := &ir.Dict{Span: n.Span}
	for _, part := range n.Parts() {
		var item ir.Item
		switch part.Kind {
		case "spread_element":
			item = ir.Item{Value: l.expression(part), Spread: true}
		case "pair":
			key := part.Field("key")
			item = ir.Item{Key: l.key(key), Value: l.stored(part.Field("value"), jsKeyName(key))}
		case "method_definition":
			key := part.Field("name")
			item = ir.Item{Key: l.key(key), Value: l.stored(part, jsKeyName(key))}
			if name, ok := item.Key.(*ir.Const); ok && part.Child("set") != nil {
				name.Value = "set " + spell(name.Value) // It must not replace the getter.
			}
		default:
			item = ir.Item{Key: l.key(part), Value: l.expression(part)}
		}
		dict.Items = append(dict.Items, item)
	}
	return dict
}

// enum gives an object. A member with no value of its own is some number.
func (l *jsLowerer) enum(n *syntax.Node) ir.Node {
	dict := &ir.Dict{Span: n.Span}
	for _, member := range n.Field("body").Parts() {
		name := member
		if member.Kind == "enum_assignment" {
			name = member.Field("name")
		}
		dict.Items = append(dict.Items, ir.Item{Key: l.key(name), Value: l.expression(member.Field("value"))})
	}
	return dict
}
