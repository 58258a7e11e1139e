package script

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/runtime/script/vm"
)

// maxNoteBytes is far below the trace's own limit, since each note is also shown as progress.
const maxNoteBytes = 16 << 20

func (r *run) log(c call) int {
	words := make([]string, c.GetTop())
	for i := range words {
		switch value := c.Get(i + 1).(type) {
		case lua.LString, lua.LBool, *lua.LNilType:
			words[i] = value.String()
		case lua.LNumber:
			words[i] = vm.FormatNumber(value)
		default:
			text, err := r.encode(c, value)
			if err != nil {
				text = "(" + describe(value) + ")"
			}
			words[i] = text
		}
		r.countNote(words[i])
	}
	r.check(r.host.Log(r.turn(), strings.Join(words, " ")))
	return 0
}

func (r *run) print(text string) {
	r.countNote(text)
	r.check(r.host.Log(r.turn(), strings.TrimSuffix(text, "\n")))
}

func (r *run) countNote(text string) {
	if r.noteBytes += len(text) + 1; r.noteBytes > maxNoteBytes {
		r.machine.Abort(fmt.Errorf("%s logged more than the limit of %d MiB: look for an endless loop, or log less", r.strategy.main.file, maxNoteBytes>>20))
	}
}
