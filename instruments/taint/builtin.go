package taint

import "strings"

// builtin models a function of the standard library. It gives nil for one that needs no model.
func (a *analysis) builtin(name string, s *site) *value {
	first := s.arg(0, "pattern")
	if first == nil {
		return a.emptyBuiltin(name, s)
	}
	switch name {
	case "str", "String":
		if _, ok := constantOf[string](first); ok {
			return first
		}
		return a.normalForm(s, first)
	case "len":
		if length := a.length(first); length.exact {
			return length
		}
	case "bool", "Boolean":
		return a.not(a.not(first))
	case "isinstance":
		result := a.number()
		if types := s.arg(1, ""); types != nil && len(types.names) == 1 && a.dialect.scalarTypes[types.names[0]] {
			result.yes = a.vouch(first, everything, false)
		}
		return result
	case "all", "any":
		result, test := a.number(), a.element(first)
		if name == "all" {
			result.yes = test.yes
		} else {
			result.no = test.no
		}
		return result
	case "bytes", "bytearray", "Buffer.from", "Buffer.alloc", "Uint8Array", "bytes.fromhex", "base64.b64decode", "binascii.unhexlify":
		v := a.result(s, s.arguments()...)
		v.fixed = a.isFixed(first, 0)
		return v
	case "os.path.join", "posixpath.join", "pathlib.Path", "pathlib.PurePath", "path.join", "path.resolve", "path.posix.join",
		"os.path.abspath", "os.path.realpath", "os.path.normpath", "os.path.expanduser", "os.fspath", "path.normalize":
		if s.more == nil && len(s.args) > 0 {
			return a.joinPath(a.result(s, s.args...), s.args...)
		}
	case "random.shuffle":
		a.change(first, a.shuffle)
	case "getattr":
		if len(s.args) > 1 {
			if attribute, ok := constantOf[string](s.args[1]); ok && plainKey(attribute) {
				return a.either(a.attribute(first, attribute, s.Span), s.arg(2, ""))
			}
		}
	case "setattr":
		if len(s.args) == 3 {
			a.change(first, func(o *object) { a.store(o, s.args[1], s.args[2]) })
		}
	case "__import__", "importlib.import_module":
		if module, ok := constantOf[string](first); ok {
			return a.imported(module)
		}
	case "Object.freeze", "Promise.resolve", "util.promisify", "contextlib.closing":
		return first
	case "Object.assign":
		a.change(first, func(o *object) {
			for _, from := range s.arguments()[1:] {
				a.update(o, from)
			}
		})
		return first
	case "typing.cast":
		return s.arg(1, "val")
	case "Object.hasOwn":
		if len(s.args) == 2 {
			return a.contains(s.Span, s.args[1], first)
		}
	case "list", "tuple", "Array.from", "set", "frozenset", "Set", "sorted", "reversed", "collections.deque":
		if len(s.arguments()) == 1 {
			o := &object{kind: listKind, sized: true}
			if a.extend(o, first); name != "list" && name != "tuple" && name != "Array.from" {
				a.shuffle(o)
			}
			return a.allocate(o, name+"()")
		}
	case "enumerate":
		return a.listOf(a.pair(a.number(), a.element(first)))
	case "zip":
		if s.more != nil {
			return nil
		}
		var elements []*value
		for _, arg := range s.args {
			elements = append(elements, a.element(arg))
		}
		return a.listOf(a.pair(elements...))
	case "map":
		if len(s.args) == 2 {
			return a.listOf(a.each(first, s.Span, a.element(s.args[1])))
		}
	case "Map":
		return a.allocate(&object{kind: dictKind, rest: a.derive(first)}, "Map()")
	case "Promise":
		promise := a.allocate(&object{kind: listKind})
		resolve := promise.clone()
		resolve.collects = true
		a.each(first, s.Span, resolve, a.unknown())
		return a.element(promise)
	case "re.compile", "RegExp":
		v := a.result(s, s.arguments()...)
		v.regex, v.fixed, v.texts = a.regexOf(first, s.arg(1, "flags")), first.fixed, a.shapes(first)
		return v
	case "re.match", "re.fullmatch", "re.search", "re.findall":
		return a.matched(a.result(s, s.arguments()...), a.regexOf(first, s.arg(2, "flags")), s.arg(1, "string"),
			strings.HasSuffix(name, "match"), name == "re.fullmatch")
	case "re.sub":
		if len(s.args) == 3 && s.keyword("count") == nil {
			return a.substitute(s, s.args[2], a.regexOf(first, s.keyword("flags")), "", s.args[1])
		}
	}
	return nil
}

// emptyBuiltin models the constructors that make a container from no positional argument.
func (a *analysis) emptyBuiltin(name string, s *site) *value {
	switch name {
	case "dict", "Map", "collections.OrderedDict":
		return a.allocate(&object{kind: dictKind, fields: s.keywords, rest: a.either(s.more, s.moreKeywords)}, name+"()")
	case "list", "Array", "collections.deque":
		return a.allocate(&object{kind: listKind, sized: s.more == nil, rest: s.more}, name+"()")
	case "set", "Set":
		return a.allocate(&object{kind: listKind, rest: s.more}, name+"()")
	}
	return nil
}

func (a *analysis) pair(items ...*value) *value {
	return a.allocate(&object{kind: listKind, sized: true, items: items}, "tuple()")
}

func (a *analysis) normalForm(s *site, v *value) *value {
	form := a.result(s, v)
	form.normal, form.fixed, form.without, form.texts = true, v.fixed, v.without, v.texts
	return form
}

func (a *analysis) substitute(s *site, text *value, r *regex, old string, with *value) *value {
	v := a.replaced(text, r, old, with)
	if len(with.funcs) > 0 {
		// A function may give the match back, unless it only looks it up.
		v.marks = addMarks(v.marks, a.derive(a.each(with, s.Span, a.derive(text))).marks)
	}
	v.names, v.fixed = a.result(s).names, text.fixed && with.fixed
	return v
}

var (
	// transforms are the methods that give a form of their receiver, where others give a separate part.
	transforms = wordsOf(`resolve absolute normalize relative_to strip lstrip rstrip replace format`)
	// fills are the methods that store their arguments in an object of any kind.
	fills = wordsOf(`write writelines writerow writerows append appendleft appendChild add extend insert put put_nowait
		push unshift update setdefault set feed`)
)

// method models the methods of strings, expressions and containers. It gives nil for any other.
func (a *analysis) method(method string, s *site) *value {
	if folded := a.foldMethod(method, s); folded != nil {
		return a.tagged(folded, s.receiver.tags)
	}
	if v := a.textMethod(method, s); v != nil {
		return v
	}
	if a.dialect == javascript {
		if v := a.callbackMethod(method, s); v != nil {
			return v
		}
	}
	return a.containerMethod(method, s)
}

func (a *analysis) textMethod(method string, s *site) *value {
	text, first := s.receiver, s.arg(0, "")
	switch method {
	case "lower", "upper", "casefold", "strip", "toLowerCase", "toUpperCase", "trim", "toString", "encode", "decode":
		if !text.alias && (first == nil || first.exact && method != "strip") && len(s.args) < 3 {
			return a.normalForm(s, text)
		}
	case "format":
		return a.format(text, braceField(), s)
	case "joinpath", "resolve", "absolute", "expanduser", "as_posix":
		if parts := append([]*value{text}, s.args...); a.dialect == python && s.more == nil && (first == nil || method == "joinpath") {
			return a.joinPath(a.result(s, parts...), parts...)
		}
	}
	if first == nil || text.alias && text.regex == nil && method != "includes" && method != "has" {
		return nil
	}
	switch method {
	case "join":
		separator, list := text, first
		if a.dialect == javascript {
			separator, list = first, text
		}
		if o := a.sole(list, listKind); o != nil && separator.exact {
			var parts []*value
			for _, item := range o.items {
				parts = append(parts, separator, item)
			}
			if !o.sized {
				parts = append(parts, separator, a.derive(a.element(list)))
			}
			return a.concat(parts[min(1, len(parts)):]...)
		}
	case "includes", "has", "hasOwnProperty":
		return a.contains(s.Span, first, text)
	case "indexOf", "find":
		if method == "indexOf" || a.dialect == python && (first.exact && (text.raw || len(text.texts) > 0 || len(text.marks) > 0)) {
			found, position := a.contains(s.Span, first, text), a.number()
			if method == "find" {
				// Documents have a find too, which gives a part of them.
				position = a.result(s, text)
			}
			if len(s.args) == 1 {
				position.yes, position.no, position.search = found.yes, found.no, s
			}
			return position
		}
	case "test":
		return a.matched(a.number(), text.regex, first, false, false)
	case "match", "fullmatch", "search", "findall", "exec":
		if text.regex != nil && len(s.args) == 1 {
			return a.matched(a.result(s, first), text.regex, first, a.dialect == python && strings.HasSuffix(method, "match"), method == "fullmatch")
		}
		if first.regex != nil && method == "match" {
			return a.matched(a.result(s, text), first.regex, text, false, false)
		}
	case "sub":
		if text.regex != nil && len(s.arguments()) == 2 && len(s.args) == 2 {
			return a.substitute(s, s.args[1], text.regex, "", first)
		}
	case "replace", "replaceAll":
		if len(s.args) == 2 && len(s.keywords) == 0 {
			old := letters(first)
			if a.dialect == javascript && method == "replace" {
				old = ""
			}
			return a.substitute(s, text, first.regex, old, s.args[1])
		}
	case "slice":
		return a.slice(text, first, s.arg(1, ""))
	case "charAt", "at":
		return a.item(text, first)
	}
	return nil
}
