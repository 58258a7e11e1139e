package taint_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"harness/instruments/verdict"
)

// meter counts work, since the engine asks after every 1,024 steps whether it should stop.
type meter struct {
	context.Context
	asked atomic.Int64
}

func (m *meter) Err() error {
	m.asked.Add(1)
	return m.Context.Err()
}

func TestWorkGrowsNoFasterThanTheCode(t *testing.T) {
	instrument := engine(t, verdict.Python)
	for name, body := range map[string]string{
		"the variables of finished calls": repeated(40, " v%d = %d\n"),
		"the objects of finished calls":   strings.Repeat(" []\n", 80),
	} {
		work := func(branches int) int64 {
			code := "def f():\n" + body + "if c(): pass\n" + strings.Repeat("elif c(): f()\n", branches) + "sink(source())\n"
			m := &meter{Context: context.Background()}
			if report := instrument.Measure(m, verdict.Snippet(verdict.Python, code)); !report.Finished(verdict.Scan) || len(report.Findings) != 1 {
				t.Errorf("%s: %v, with %d findings", name, report.Instruments, len(report.Findings))
			}
			return m.asked.Load()
		}
		if small, large := work(100), work(400); small < 5 || large > 8*small {
			t.Errorf("%s: four times the code took %d thousand steps, against %d", name, large, small)
		}
	}
}
