package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// soakWorkers is how many workers a server may keep for each language.
const soakWorkers = 2

// soakServer is a server under the soak, watched through /proc.
type soakServer struct {
	name string
	*exec.Cmd
	log *os.File
}

func (w *workspace) soakServer(ctx context.Context, name string, args ...string) (*soakServer, error) {
	log, err := os.Create(filepath.Join(w.scratch, name+".log"))
	if err != nil {
		return nil, err
	}
	s := &soakServer{name, exec.CommandContext(ctx, w.harness(), args...), log}
	// The MCP server has no metrics, but Go's runtime can list the goroutines of any program.
	s.Env = append(withoutSecureSettings(), "GODEBUG=schedtrace=2000,scheddetail=1", fmt.Sprint("GOMAXPROCS=", soakWorkers))
	s.Dir, s.Stderr = w.scratch, log
	return s, nil
}

// listen starts a server that speaks HTTP, and gives the address that it prints.
func (s *soakServer) listen() (string, error) {
	stdout, err := s.StdoutPipe()
	if err = errors.Join(err, s.Start()); err != nil {
		return "", err
	}
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("harness %s printed no address (%w): run it alone to see why", s.name, s.Wait())
	}
	return strings.TrimSpace(address), nil
}

// procStat gives the state of a process, such as R for running, and its parent. One that is gone has neither.
func procStat(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return state, parent
}

func (s *soakServer) children() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if _, parent := procStat(pid); parent == s.Process.Pid {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// killWorker kills one of the server's own workers for the language, and says if it was "busy" or "idle". It prefers a busy one.
func (s *soakServer) killWorker(lang string) string {
	mark := map[string]string{"go": "\x00go-worker", "python": "\x00-I\x00"}[lang]
	workers := slices.DeleteFunc(s.children(), func(pid int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return !strings.Contains(string(line), mark)
	})
	if len(workers) == 0 {
		return ""
	}
	for end := time.Now().Add(2 * time.Second); ; time.Sleep(3 * time.Millisecond) {
		pid := workers[rand.IntN(len(workers))]
		was := "idle"
		if busy(pid) {
			was = "busy"
		} else if time.Now().Before(end) {
			continue
		}
		// The handle is taken before the parent is checked, so an id that was reused is never hit.
		worker, err := os.FindProcess(pid)
		if _, parent := procStat(pid); err != nil || parent != s.Process.Pid || worker.Kill() != nil {
			return ""
		}
		return was
	}
}

func busy(pid int) bool {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread.Name()))
		return strings.Contains(string(stat), ") R ")
	})
}

// holdings are what an idle server has.
type holdings struct {
	goroutines, files, children int
	ownMiB, treeMiB             float64
}

func (s *soakServer) holdings(ctx context.Context) (h holdings, _ error) {
	var tree peak
	treeErr := tree.sample(ctx, s.Process.Pid)
	files, filesErr := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.Process.Pid))
	statm, statmErr := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.Process.Pid))
	var size, resident int
	_, scanErr := fmt.Sscan(string(statm), &size, &resident)
	log, logErr := os.ReadFile(s.log.Name())
	if h.goroutines = liveGoroutines(string(log)); h.goroutines == 0 {
		logErr = errors.Join(logErr, errors.New("its log lists no goroutines"))
	}
	h.files, h.children = len(files), len(s.children())
	h.ownMiB, h.treeMiB = float64(resident*os.Getpagesize())/(1<<20), tree.mib()
	return h, errors.Join(treeErr, filesErr, statmErr, scanErr, logErr)
}

// liveGoroutines reads the last scheduler trace that is surely whole. Status 6 is that of a goroutine that has ended.
func liveGoroutines(log string) int {
	traces := strings.Split(log, "SCHED ")
	if len(traces) < 3 {
		return 0
	}
	trace := traces[len(traces)-2]
	return strings.Count(trace, "\n  G") - strings.Count(trace, ": status=6(")
}

// complaints are the lines of the log that tell of a panic, even one that was recovered.
func (s *soakServer) complaints() (lines []string) {
	log, _ := os.ReadFile(s.log.Name())
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "panic") || strings.Contains(line, "fatal error") || strings.Contains(line, "runtime error") {
			lines = append(lines, line)
		}
	}
	return lines
}
