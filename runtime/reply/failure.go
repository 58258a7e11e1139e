package reply

// The kinds of Failure.
const (
	// NoCode means that the reply is finished and holds no whole program.
	NoCode = "no-code"
	// Truncated means that the reply was cut off before its program was complete.
	Truncated = "truncated"
)

// Failure says why a reply yields no code.
type Failure struct {
	// Kind is NoCode or Truncated.
	Kind string
	// Detail is one plain sentence of fact.
	Detail string
}

func (f *Failure) Error() string { return f.Kind + ": " + f.Detail }
