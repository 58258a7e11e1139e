package subprocess

import (
	"fmt"
	"strings"
	"testing"
)

func TestATailKeepsTheLastLineAndLittleElse(t *testing.T) {
	var tail Tail
	for _, text := range []string{strings.Repeat("chatter\n", tailBytes), "the last ", "word\r\n\n"} {
		if n, _ := fmt.Fprint(&tail, text); n != len(text) || len(tail.kept) > tailBytes {
			t.Errorf("took %d of %d bytes, and holds %d", n, len(text), len(tail.kept))
		}
	}
	if got := tail.LastLine(); got != "the last word" {
		t.Errorf("got %q", got)
	}
}
