package taint

import (
	"slices"

	"harness/instruments/taint/ir"
)

type class struct {
	scope *scope
	bases []*class
	// foreign names its bases outside the source.
	foreign []string
	// self is the object that its methods share when they run on their own.
	self *value
}

func (a *analysis) defineClass(n *ir.Class) *value {
	a.decoratorNames(n.Decorators)
	c := &class{scope: newScope(a.frame.scope)}
	c.scope.capture()
	for _, base := range a.evalAll(n.Bases) {
		if base.class != nil {
			c.bases, c.foreign = append(c.bases, base.class), union(c.foreign, base.class.foreign, maxChoices)
		} else if !slices.Contains(base.names, "object") {
			c.foreign = union(c.foreign, base.names, maxChoices)
		}
	}
	f := a.frame
	outerScope, outerClass := f.scope, f.class
	c.scope.isClass, f.scope, f.class = true, c.scope, c
	a.eval(n.Body)
	f.scope, f.class = outerScope, outerClass
	v := a.unknown(c.foreign...)
	v.class = c
	c.self = a.instance(v)
	return v
}

func (a *analysis) instance(of *value) *value {
	v := a.allocate(&object{kind: instanceKind})
	if v.class, v.instance = of.class, true; len(of.names) > 0 {
		v.names = a.extendNames(of, "()")
	}
	return v
}

func (a *analysis) inherited(c *class, name string) *value {
	a.spend(1)
	if slot := c.scope.slots[name]; slot != 0 {
		return a.state.vars.get(slot)
	}
	for _, base := range c.bases {
		if v := a.inherited(base, name); v != nil {
			return v
		}
	}
	return nil
}

// bound ties a method to the object that it was read from, and calls it if it is a getter.
func (a *analysis) bound(method, self *value, at ir.Span, bind bool) *value {
	if len(method.funcs) == 0 || !bind {
		return method
	}
	v := method.clone()
	v.funcs = nil
	for _, c := range method.funcs {
		unbound := a.dialect == python && !self.instance && !slices.Contains(c.decorators, "classmethod")
		if c.self == nil && !unbound {
			tied := *c
			tied.self, c = self, &tied
		}
		if c.Getter && (self.instance || a.dialect == javascript) {
			return a.follow(c, &site{Span: at})
		}
		v.funcs = append(v.funcs, c)
	}
	return v
}

func isConstructor(name string) bool { return name == "__init__" || name == "constructor" }
