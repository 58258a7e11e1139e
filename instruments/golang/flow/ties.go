package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// tie is how far a check of one value speaks for another that it was taken from.
type tie int

const (
	normalForm tie = iota // the same data, perhaps in another case or cleaned
	host                  // the host of a URL
	part
)

var ties = map[string]tie{
	"strings.ToLower": normalForm, "strings.ToUpper": normalForm, "strings.TrimSpace": normalForm,
	"bytes.ToLower": normalForm, "bytes.ToUpper": normalForm, "bytes.TrimSpace": normalForm,
	"path.Clean": normalForm, "path/filepath.Clean": normalForm, "path/filepath.Abs": normalForm,
	"path/filepath.ToSlash": normalForm, "path/filepath.FromSlash": normalForm,
	"net/url.Parse": normalForm, "net/url.ParseRequestURI": normalForm, "net/url.URL.String": normalForm,
	"net/url.URL.Host": host, "net/url.URL.Hostname": host, "net.SplitHostPort": host,
}

// lossy calls drop the very thing that a check would look for.
var lossy = []string{"Base", "Ext", "Replace", "ReplaceAll", "ReplaceAllString", "Split", "SplitN", "Cut", "Fields"}

func (t *tracker) covers(checked ssa.Value, c claim, loosest tie) bool {
	_, how, ok := t.ties(checked, c, 0)
	return ok && max(how, c.subject.tie) <= loosest
}

// ties reports whether checked holds the subject, and where, or was taken from it.
func (t *tracker) ties(checked ssa.Value, c claim, depth int) (rest path, how tie, ok bool) {
	if checked == nil || depth > 2*deepest || !t.spend() {
		return "", 0, false
	}
	if isCut(unboxed(checked)) {
		return "", 0, false
	}
	n := t.locate(node{value: checked})
	if rest, ok := c.subject.path.within(n.path); ok && t.twin(n.value) == c.subject.root {
		return rest, normalForm, t.unchanged(n, c.at)
	}
	if stored := t.forward(checked); stored != checked {
		return t.ties(stored, c, depth+1)
	}
	sources, loss := t.takenFrom(checked, n)
	for _, v := range sources {
		if _, how, ok := t.ties(v, c, depth+1); ok {
			return "", max(how, loss), true
		}
	}
	return "", 0, false
}

// isCut picks a slice that may leave out items.
func isCut(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	if !ok || slice.Low == nil && slice.High == nil {
		return false
	}
	array, isMade := slice.X.(*ssa.Alloc)
	return !isMade || array.Comment != "makeslice"
}

// takenFrom lists the values that a check of v, which is located at n, may speak for.
func (t *tracker) takenFrom(v ssa.Value, n node) ([]ssa.Value, tie) {
	tieOf := func(name string) tie {
		if how, ok := ties[name]; ok {
			return how
		}
		return part
	}
	// A request's URL is many inputs, but one that was parsed from a string is one.
	isOneURL := func(v ssa.Value) bool {
		_, isField := v.(*ssa.UnOp)
		return typeName(v.Type()) == "net/url.URL" && (!isField || t.nameOf(v.(*ssa.UnOp).X) != "net/http.Request.URL")
	}
	if load, ok := v.(*ssa.UnOp); ok {
		if owner, field := selected(load.X); field != nil && isOneURL(owner) {
			return []ssa.Value{owner}, tieOf(t.nameOf(load.X))
		}
	}
	switch root := n.value.(type) {
	case *ssa.Convert:
		return []ssa.Value{root.X}, normalForm
	case *ssa.BinOp:
		if isBasic(root.Type(), types.IsString) {
			return []ssa.Value{root.X, root.Y}, part
		}
	case *ssa.Call:
		at := t.siteOf[root]
		if at == nil || slices.Contains(lossy, memberOf(at)) || t.plays(sourceRole, at, always) || t.plays(sanitizerRole, at, always) {
			break
		}
		// A field of one of the package's own structs says nothing of the others.
		if len(at.callees) > 0 && typeAt(root.Type(), n.path) == nil {
			break
		}
		from := slices.DeleteFunc(slices.Clone(at.data()), func(v ssa.Value) bool { return !isText(unboxed(v).Type()) && !isOneURL(v) })
		return from, tieOf(at.name())
	}
	return nil, 0
}

// isTested reports whether any guard could speak for a located node, which spares most walks through the blocks.
func (t *tracker) isTested(n node) bool {
	fn := n.when.instr.Parent()
	if t.tested[fn] == nil {
		t.tested[fn] = map[ssa.Value]bool{}
		t.findTested(fn, t.tested[fn])
	}
	return t.tested[fn][t.twin(n.value)]
}

// findTested also fills t.checks.
func (t *tracker) findTested(fn *ssa.Function, tested map[ssa.Value]bool) {
	var queue []ssa.Value
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.If:
				queue = append(queue, instr.Cond)
			case *ssa.Return:
				queue = append(queue, instr.Results...)
			case *ssa.Call:
				if at := t.siteOf[instr]; at != nil && t.mayAbort(at) {
					t.checks[block], queue = append(t.checks[block], at), append(queue, instr)
				}
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if v == nil || tested[v] {
			continue
		}
		tested[v], queue = true, append(queue, t.twin(v))
		for _, w := range t.writes[v] {
			queue = append(queue, w.value)
		}
		_, isMerge := v.(*ssa.Phi)
		if instr, ok := v.(ssa.Instruction); ok && (!isMerge || !isText(v.Type())) {
			for _, operand := range instr.Operands(nil) {
				queue = append(queue, *operand)
			}
		}
	}
}
