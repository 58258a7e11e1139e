package setup

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestALongHistoryIsNoObstacle(t *testing.T) {
	start := files{state: `{"history": "` + strings.Repeat(`\",[{`, maxValues) + `"}`}
	w := newWorld(t, claude, start)
	w.apply()
	w.holds(state, `"mcpServers"`, 1)
	w.remove()
	w.is(start)
}

func TestAPluginsProfileHasALimit(t *testing.T) {
	for count, size := range map[int]int64{3: maxProfileBytes / 2, maxProfileFiles: 0} {
		w := newWorld(t, claude, files{"profile/profile.yaml": "summary: ours\n"})
		for i := range count {
			name := fmt.Sprint("profile/", i)
			w.write(name, "")
			w.must(os.Truncate(w.path(name), size))
		}
		if _, _, err := (Plugin{Dir: w.path("project"), Profile: w.path("profile")}).Plan(); err == nil || !strings.Contains(err.Error(), "1000 files or 16 MiB") {
			t.Errorf("%d more files of %d bytes: %v", count, size, err)
		}
	}
}
