package subprocess

import "strings"

const tailBytes = 4 << 10

// Tail keeps the end of a command's standard error, where it says why it failed. Read it once the command has ended.
type Tail struct{ kept []byte }

func (t *Tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data[max(0, len(data)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(data), nil
}

// LastLine gives the last line that is not blank, or "".
func (t *Tail) LastLine() string {
	text := strings.TrimSpace(string(t.kept))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
