package script

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/runtime/script/vm"
)

// maxBranches bounds the branches alive at once, nested ones included.
const maxBranches = 256

var errAbandoned = errors.New("another branch of parallel failed")

// baton lets one branch run Lua at a time. Branches get it back in the order in which they gave it up,
// not in the order in which their waits end, so shared variables and budgets replay exactly.
// Only its holder touches the queue.
type baton struct{ queue []chan struct{} }

func (b *baton) enqueue() <-chan struct{} {
	ticket := make(chan struct{})
	b.queue = append(b.queue, ticket)
	return ticket
}

func (b *baton) pass() {
	next := b.queue[0]
	b.queue = b.queue[1:]
	close(next)
}

// fork is one call of parallel.
type fork struct {
	parent *branch
	err    error // The first failure of any branch.
}

// fail keeps the first error. If Lua could catch that one but not a later one, it now cannot: the run must end.
func (f *fork) fail(err error) {
	switch {
	case f.err == nil:
		f.err = err
	case err != nil && catchable(f.err) && !catchable(err) && !errors.Is(err, errAbandoned):
		f.err = errors.New(f.err.Error())
	}
}

func catchable(err error) bool { return errors.As(err, new(*vm.Error)) }

// branch is one fn(i) of a fork, or the main chunk.
type branch struct {
	path  string
	fork  *fork
	forks int
}

// abandoned reports whether the branch's result will be thrown away, so that it should start no new call.
func (b *branch) abandoned() bool {
	return b.fork != nil && (b.fork.err != nil || b.fork.parent.abandoned())
}

// Turn is a branch's hold on the script.
type Turn struct {
	// Branch is empty in the main chunk. "2.3" is fn(3) of its second parallel, and "2.3/1.1" is nested in that.
	Branch string
	run    *run
}

func (r *run) turn() Turn { return Turn{Branch: r.current.path, run: r} }

// Await lets other branches run while work does. The zero Turn just calls work.
func (t Turn) Await(work func()) {
	if r := t.run; r != nil {
		self, ticket := r.current, r.baton.enqueue()
		r.baton.pass()
		defer func() {
			<-ticket
			r.current = self
		}()
	}
	work()
}

func (r *run) parallel(c call) int {
	n := c.integer("n", c.Get(1), 0, maxBranches)
	fn := c.Get(2)
	if fn.Type() != lua.LTFunction {
		c.fail("fn must be a function, not %s", describe(fn))
	}
	if r.branches+n > maxBranches {
		c.fail("more than %d branches would run at once", maxBranches)
	}
	c.spend(n * branchSteps)
	results := c.CreateTable(n, 0)
	if n == 0 {
		return c.give(results)
	}
	f := &fork{parent: r.current}
	f.parent.forks++
	r.branches += n
	values, running, joined := make([]lua.LValue, n), n, make(chan struct{})
	for i := range n {
		self := &branch{path: strings.TrimPrefix(fmt.Sprintf("%s/%d.%d", f.parent.path, f.parent.forks, i+1), "/"), fork: f}
		ticket := r.baton.enqueue()
		go func() {
			<-ticket
			r.current = self
			returned, err := r.machine.Call(fn, lua.LNumber(i+1))
			values[i] = append(returned, lua.LNil)[0]
			f.fail(err)
			r.branches--
			// The last branch hands the baton to the parent.
			if running--; running == 0 {
				close(joined)
			} else {
				r.baton.pass()
			}
		}()
	}
	r.baton.pass()
	<-joined
	r.current = f.parent
	if f.err != nil {
		r.raise(c, f.err)
	}
	for i, value := range values {
		results.RawSetInt(i+1, value)
	}
	return c.give(results)
}

// raise carries an error from a nested Call into its caller. Only an ordinary Lua error stays catchable.
func (r *run) raise(c call, err error) {
	var raised *vm.Error
	if errors.As(err, &raised) {
		c.Error(raised.Value, 0)
	}
	r.machine.Abort(err)
}
