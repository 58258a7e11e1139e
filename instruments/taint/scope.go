package taint

// scope holds the variables of a module, a class body or one call.
type scope struct {
	parent *scope
	slots  map[string]int
	// stars are the modules whose names are all visible.
	stars []*value
	// isClass marks a class body, which its methods do not see.
	isClass bool
	// isBlock marks a block, which has only the variables that it declares for itself.
	isBlock bool
	// captured is set once a function or a class sees it, and so may outlive its call.
	captured bool
}

func newScope(parent *scope) *scope { return &scope{parent: parent, slots: map[string]int{}} }

func (s *scope) capture() {
	for ; s != nil && !s.captured; s = s.parent {
		s.captured = true
	}
}

// release forgets the variables of a finished call, which would else be merged wherever its callers' paths meet.
func (f *frame) release(from *state) {
	forget := func(s *scope) {
		if !s.captured {
			for _, slot := range s.slots {
				from.vars = from.vars.without(slot)
			}
		}
	}
	forget(f.scope)
	for _, s := range f.blocks {
		forget(s)
	}
}

func (a *analysis) variable(s *scope, name string) *value {
	for ; s != nil; s = s.parent {
		if slot, ok := s.slots[name]; ok {
			if v := a.state.vars.get(slot); v != nil {
				return a.state.refine(v)
			}
		}
	}
	return nil
}

// bind stores a variable: in the current scope if it is declared, and else where it is found, or at the top.
func (a *analysis) bind(name string, v *value, declare bool) {
	s := a.frame.scope
	for (!declare || s.isBlock) && s.slots[name] == 0 && s.parent != nil {
		s = s.parent
	}
	if s.slots[name] == 0 {
		s.slots[name] = a.fresh().id
		a.newGlobal = a.newGlobal || !declare
	}
	a.state.vars = a.state.vars.with(s.slots[name], v)
}
