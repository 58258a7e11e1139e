package golang

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

var (
	requestSinks = regexp.MustCompile(`^(net/http|\(\*net/http\.Client\))\.(Get|Head|Post|PostForm|Do|NewRequest|NewRequestWithContext)$`)
	// closedHost matches a URL's start once nothing that follows can change its host.
	closedHost = regexp.MustCompile(`^https?://[^/?#\\]+[/?#]`)
)

// fixedHost holds when the code, and not its input, decides which hosts a request can go to.
func (c *callIndex) fixedHost(call ssa.CallInstruction) bool {
	args := call.Common().Args
	if call.Common().Signature().Recv() != nil {
		args = args[1:]
	}
	switch call.Common().StaticCallee().Name() {
	case "Do":
		made := resultOf(args[0], "net/http.NewRequest", "net/http.NewRequestWithContext")
		return made != nil && keepsAddress(args[0]) && c.fixedHost(made)
	case "NewRequest":
		return fixedURL(args[1], call.Block())
	case "NewRequestWithContext":
		return fixedURL(args[2], call.Block())
	default:
		return fixedURL(args[0], call.Block())
	}
}

// keepsAddress reports whether a request or URL is used only in ways that leave its host alone.
func keepsAddress(pointer ssa.Value) bool {
	return every(referrers(pointer), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.FieldAddr:
			if !slices.Contains([]string{"URL", "Scheme", "Host", "Opaque"}, fieldName(use)) {
				return true
			}
			return every(referrers(use), func(use ssa.Instruction) bool {
				if store, ok := use.(*ssa.Store); ok {
					return isConstant(store.Val)
				}
				load, ok := use.(*ssa.UnOp)
				return ok && (load.Type().String() == "string" || keepsAddress(load))
			})
		case ssa.CallInstruction:
			name := callee(use)
			return strings.HasPrefix(name, "(*net/") && !strings.HasSuffix(name, "UnmarshalBinary")
		case *ssa.Store:
			literal, ok := loaded(use.Val).(*ssa.Alloc)
			return ok && use.Addr == pointer && literal.Comment == "complit" && keepsAddress(literal)
		case *ssa.BinOp, *ssa.UnOp: // a comparison, or a copy
			return true
		}
		return false
	})
}

// startsWithHost reports whether a local URL gets its Host as it is declared.
func startsWithHost(address *ssa.Alloc) bool {
	stores := fieldStores(address)["Host"]
	for _, use := range referrers(address) {
		if store, ok := use.(*ssa.Store); ok && store.Block() == address.Block() {
			stores = append(stores, fieldStores(loaded(store.Val))["Host"]...)
		}
	}
	return slices.ContainsFunc(stores, func(store *ssa.Store) bool { return store.Block() == address.Block() })
}

func fixedURL(text ssa.Value, at *ssa.BasicBlock) bool {
	if printed := resultOf(text, "(*net/url.URL).String"); printed != nil {
		address := printed.Call.Args[0]
		if !keepsAddress(address) {
			return false
		}
		if parse := resultOf(address, "net/url.Parse", "net/url.ParseRequestURI"); parse != nil {
			base, _ := constantText(parse.Call.Args[0])
			return closedHost.MatchString(base+"/") || hostIsListed(address, at)
		}
		local, ok := address.(*ssa.Alloc)
		return ok && startsWithHost(local)
	}
	for _, use := range referrers(text) {
		if parse, ok := use.(*ssa.Call); ok && resultOf(parse, "net/url.Parse", "net/url.ParseRequestURI") != nil {
			for _, result := range referrers(parse) {
				if address, ok := result.(*ssa.Extract); ok && address.Index == 0 &&
					len(fieldStores(address)) == 0 && keepsAddress(address) && hostIsListed(address, at) {
					return true
				}
			}
		}
	}
	prefix := ""
	for _, p := range concatenated(text) {
		if p.value != nil && (!closedHost.MatchString(prefix) || !isEscaped(p)) {
			return false
		}
		prefix += p.text
	}
	return true
}

func isEscaped(p piece) bool {
	return isNumber(p) ||
		resultOf(p.value, "net/url.QueryEscape", "net/url.PathEscape", "(net/url.Values).Encode", "strconv.Itoa", "strconv.FormatInt") != nil
}

// hostIsListed reports whether a parsed URL reaches a block only if its host equals a constant or is in a fixed set.
func hostIsListed(address ssa.Value, at *ssa.BasicBlock) bool {
	isHost := func(v ssa.Value) bool {
		if call := resultOf(v, "(*net/url.URL).Hostname"); call != nil {
			return call.Call.Args[0] == address
		}
		field, ok := loaded(v).(*ssa.FieldAddr)
		return ok && field.X == address && fieldName(field) == "Host"
	}
	return guarded(address, at, func(condition ssa.Value) (bool, bool) {
		switch condition := condition.(type) {
		case *ssa.BinOp:
			compares := isHost(condition.X) && isConstant(condition.Y) || isHost(condition.Y) && isConstant(condition.X)
			empty := slices.ContainsFunc([]ssa.Value{condition.X, condition.Y}, func(v ssa.Value) bool {
				text, ok := constantText(v)
				return ok && text == ""
			})
			return compares && !empty && condition.Op == token.EQL, compares && !empty && condition.Op == token.NEQ
		case *ssa.Lookup:
			return isHost(condition.Index) && isFixedSet(condition.X), false
		}
		return false, false
	})
}

// isFixedSet reports whether a map is a package-level variable, or a local one with constant keys.
func isFixedSet(set ssa.Value) bool {
	if _, ok := loaded(set).(*ssa.Global); ok {
		return true
	}
	_, isLocal := set.(*ssa.MakeMap)
	return isLocal && every(referrers(set), func(use ssa.Instruction) bool {
		update, isUpdate := use.(*ssa.MapUpdate)
		_, isLookup := use.(*ssa.Lookup)
		return isLookup || isUpdate && isConstant(update.Key)
	})
}
