//go:build gc && !go1.27

package wordlist

import (
	"sync"
	"unsafe"
)

// initTask is the runtime's record of a package's init functions, whose addresses follow it. Before raising
// the build constraint, compare it with initTask and doInit1 in that release's runtime/proc.go.
type initTask struct {
	state, count uint32
}

const done = 2

//go:linkname adjacency github.com/ccojocar/zxcvbn-go/adjacency..inittask
var adjacency initTask

//go:linkname entropy github.com/ccojocar/zxcvbn-go/entropy..inittask
var entropy initTask

//go:linkname frequency github.com/ccojocar/zxcvbn-go/frequency..inittask
var frequency initTask

//go:linkname matching github.com/ccojocar/zxcvbn-go/matching..inittask
var matching initTask

//go:linkname rules github.com/securego/gosec/v2/rules..inittask
var rules initTask

var dictionary, patterns []*initTask

// Packages start in the order of their paths, once their imports have. So this one runs before os, which zxcvbn needs.
func init() {
	if adjacency.state == 0 && frequency.state == 0 {
		dictionary = []*initTask{&adjacency, &entropy, &frequency, &matching} // Each after those that it reads.
		patterns = []*initTask{&rules}
	}
	for _, task := range append(dictionary, patterns...) {
		task.state = done
	}
}

var dictionaryOnce, patternsOnce sync.Once

// LoadPatterns compiles the patterns of gosec's rules. Call it before those rules are built.
func LoadPatterns() { patternsOnce.Do(func() { run(patterns) }) }

// Load is LoadPatterns, and unpacks the dictionary too. Call it before G101 weighs the entropy of a string.
func Load() {
	LoadPatterns()
	dictionaryOnce.Do(func() { run(dictionary) })
}

//go:nocheckptr
func run(tasks []*initTask) {
	for _, task := range tasks {
		for i := range uintptr(task.count) {
			// A func value points at the address of its code.
			entry := unsafe.Add(unsafe.Pointer(task), unsafe.Sizeof(*task)+i*unsafe.Sizeof(i))
			(*(*func())(unsafe.Pointer(&entry)))()
		}
	}
}
