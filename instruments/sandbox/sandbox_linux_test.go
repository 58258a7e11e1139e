//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var roomy = Limits{CPU: 20 * time.Second, Wall: time.Minute, Memory: 1 << 30, Disk: 1 << 20, Output: 1 << 16, Processes: 64}

// TestMain lets this program stand in for a probe inside the sandbox, and for a harness that is about to be killed.
func TestMain(m *testing.M) {
	switch args := append(os.Args[1:], "", "", ""); args[0] {
	case "dial":
		_, err := net.Dial(args[1], args[2])
		fmt.Println("connected:", err == nil)
	case "loopback":
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			_, err = net.Dial("tcp", listener.Addr().String())
		}
		fmt.Println("connected:", err == nil)
	case "hold":
		memory, err := unix.Mmap(-1, 0, 64<<20, unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON|unix.MAP_POPULATE)
		fmt.Println(len(memory), err)
		time.Sleep(20 * time.Second)
	case "calls":
		_, memfd := unix.MemfdCreate("probe", 0)
		_, keyring := unix.KeyctlGetKeyringID(unix.KEY_SPEC_THREAD_KEYRING, true)
		nested := exec.Command("true")
		nested.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
		fmt.Println(errors.Is(memfd, unix.ENOSYS), errors.Is(keyring, unix.ENOSYS), errors.Is(nested.Run(), unix.ENOSYS))
	case "host":
		fmt.Println(Run(context.Background(), shell(args[1])))
	default:
		os.Exit(m.Run())
	}
}

func self() string {
	path, _ := os.Executable()
	return path
}

func shell(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Mounts: map[string]string{"/opt/probe": self()}, Limits: roomy}
}

func need(t *testing.T) {
	t.Helper()
	if _, err := Check(t.Context()); err != nil {
		t.Skip(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func prints(t *testing.T, c Command, want string) {
	t.Helper()
	if got := must(Run(t.Context(), c)); strings.TrimSpace(string(got.Output)) != want {
		t.Errorf("%q printed %q (status %d, limit %q), want %q", c.Args, got.Output, got.ExitCode, got.Exceeded, want)
	}
}

// open makes a folder that only the sandbox, and not its mode, keeps a program out of.
func open(t *testing.T) string {
	dir := must(os.MkdirTemp("", "sandbox-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := errors.Join(os.Chmod(dir, 0o777), os.WriteFile(dir+"/note", []byte("note"), 0o644)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFilesGoInAndResultsComeOut(t *testing.T) {
	need(t)
	c := shell(`cat a/in >/dev/stdout; echo err >&2; echo report >&3; echo more >>a/in`)
	c.Files, c.Collect = map[string][]byte{"work/a/in": []byte("in\n")}, "work/a/in"
	got := must(Run(t.Context(), c))
	if !got.Succeeded() || string(got.Output) != "in\nerr\n" || string(got.Report) != "report\n" || string(got.Collected) != "in\nmore\n" {
		t.Errorf("got %+v", got)
	}
	if got := must(Run(t.Context(), shell("kill -9 $$"))); got.ExitCode != 137 {
		t.Errorf("a killed program has the status %d", got.ExitCode)
	}
	c = shell("ln -s " + open(t) + " link")
	c.Collect = "work/link/note"
	if got, err := Run(t.Context(), c); err == nil {
		t.Errorf("a link led out to %q", got.Collected)
	}
}

func TestOnlyWhatIsGivenCanBeRead(t *testing.T) {
	need(t)
	t.Setenv("SANDBOX_TEST_KEY", "made-up")
	hidden := open(t)
	c := shell(`cat /opt/given/note; for p; do test -e "$p" && echo " sees $p"; done; cat /proc/*/environ 2>&1 | grep -a made-up`)
	c.Args = append(c.Args, "sh", hidden, "/home", "/root/.cache", "/run", "/sys", "/var")
	c.Mounts["/opt/given"] = open(t)
	prints(t, c, "note")
}

func TestOnlyScratchCanBeWritten(t *testing.T) {
	need(t)
	c := shell(`for d in / /dev /etc /opt /opt/given /tmp; do touch $d/new 2>/dev/null && echo $d; done`)
	c.Mounts["/opt/given"] = open(t)
	prints(t, c, "/tmp")
	prints(t, shell(`test -e /tmp/new || echo fresh`), "fresh")
	prints(t, shell(`for d in /tmp /dev/shm; do head -c 1500000 /dev/zero >$d/big 2>/dev/null; wc -c <$d/big; done`), "1048576\n1048576")
}

func TestThereAreNoPrivileges(t *testing.T) {
	need(t)
	prints(t, shell(`id -u; grep -c -E '^(Cap(Eff|Prm|Amb):.0+|NoNewPrivs:.1)$' /proc/self/status; /opt/probe calls`), "65534\n4\ntrue true true")
}

func TestTheOnlyNetworkIsAPrivateLoopback(t *testing.T) {
	need(t)
	prints(t, shell("/opt/probe loopback"), "connected: true")
	prints(t, shell("grep : /proc/net/dev | grep -c ' lo:'; tail -n +2 /proc/net/route"), "1")
	for _, a := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", open(t) + "/socket"}, {"unix", "@" + rand.Text()}} {
		listener := must(net.Listen(a[0], a[1]))
		defer listener.Close()
		address := listener.Addr().String()
		if filepath.IsAbs(address) {
			_ = os.Chmod(address, 0o777)
		}
		if out := must(exec.Command(self(), "dial", a[0], address).Output()); !bytes.Contains(out, []byte("true")) {
			t.Fatalf("the probe cannot reach %s even from outside", address)
		}
		prints(t, shell("/opt/probe dial "+a[0]+" "+address), "connected: false")
	}
}

func TestLimitsBindTheWholeTree(t *testing.T) {
	need(t)
	for _, c := range []struct {
		want   Limit
		script string
		lower  func(*Limits)
	}{
		{CPU, `for i in $(seq 100); do head -c 10000000 /dev/zero | sha1sum; done`, func(l *Limits) { l.CPU = 200 * time.Millisecond }},
		{"", `sleep 1`, func(l *Limits) { l.CPU = 500 * time.Millisecond }},
		{Wall, `sleep 20`, func(l *Limits) { l.Wall = 200 * time.Millisecond }},
		{Memory, `for i in 1 2 3 4 5; do /opt/probe hold & done; wait`, func(l *Limits) { l.Memory = 256 << 20 }},
		{Output, `head -c 70000 /dev/zero`, func(*Limits) {}},
		{Output, `head -c 70000 /dev/zero >&3; sleep 20`, func(*Limits) {}},
		{Files, `seq 21000 | xargs touch; sleep 20`, func(*Limits) {}},
	} {
		command := shell(c.script)
		c.lower(&command.Limits)
		got := must(Run(t.Context(), command))
		if got.Exceeded != c.want || int64(max(len(got.Output), len(got.Report))) > roomy.Output {
			t.Errorf("%s: limit %q, want %q, with %d bytes of output: %.200s", c.script, got.Exceeded, c.want, len(got.Output), got.Output)
		}
	}
	c := shell(`for i in $(seq 20); do sleep 20 & echo started; done`)
	c.Limits.Processes = 10
	if n := bytes.Count(must(Run(t.Context(), c)).Output, []byte("started")); n < 5 || n >= 10 {
		t.Errorf("%d processes started under a limit of 10", n)
	}
}

// sleeper is a script that leaves a detached process behind, and a way to see from outside whether that is alive.
func sleeper() (script string, alive func() bool) {
	seconds := fmt.Sprintf("60.%d", time.Now().UnixNano())
	script = "setsid sleep " + seconds + " >/dev/null 2>&1 3>&- & "
	return script, func() bool {
		for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
			if line, _ := os.ReadFile(file); string(line) == "sleep\x00"+seconds+"\x00" {
				return true
			}
		}
		return false
	}
}

func becomes(state func() bool, want bool) bool {
	for range 1000 {
		if state() == want {
			return true
		}
		time.Sleep(20 * time.Millisecond)
	}
	return false
}

func TestTheWholeTreeEnds(t *testing.T) {
	need(t)
	script, alive := sleeper()
	if must(Run(t.Context(), shell(script+"sleep 0.2"))); alive() {
		t.Error("a process outlived its program")
	}

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		becomes(alive, true)
		cancel()
	}()
	if _, err := Run(ctx, shell(script+"sleep 60")); !errors.Is(err, context.Canceled) || alive() {
		t.Errorf("after cancelling: error %v, alive %v", err, alive())
	}

	host := exec.Command(self(), "host", script+"sleep 60")
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	started := becomes(alive, true)
	_ = host.Process.Kill()
	_ = host.Wait()
	if !started || !becomes(alive, false) {
		t.Errorf("after kill -9: started %v, alive %v", started, alive())
	}
}

func TestNothingRunsWithoutASandbox(t *testing.T) {
	dir := open(t)
	c := shell("/usr/bin/touch " + dir + "/ran")
	c.Mounts["/opt/absent"] = dir + "/absent"
	for _, path := range []string{os.Getenv("PATH"), dir} {
		t.Setenv("PATH", path)
		if _, err := Run(t.Context(), c); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "apt install") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the program ran")
	}
}

func TestEveryGuaranteeHoldsForAnOrdinaryUser(t *testing.T) {
	need(t)
	if !isRoot() {
		return // The other tests are that proof.
	}
	copied := open(t) + "/sandbox.test"
	if err := os.WriteFile(copied, must(os.ReadFile(self())), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), copied, "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + filepath.Dir(must(exec.LookPath("bwrap")))}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	} else if bytes.Contains(out, []byte("--- SKIP")) {
		t.Skipf("an ordinary user has no sandbox here:\n%s", out)
	}
}

func TestAFileCanRunWhileOtherProcessesAreStarting(t *testing.T) {
	need(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for range 4 {
		go func() {
			for ctx.Err() == nil {
				_ = exec.Command("true").Run()
			}
		}()
	}
	command := Command{Args: []string{Scratch + "/program"}, Limits: roomy}
	command.Files = map[string][]byte{"program": []byte("#!/bin/sh\nexit 0\n" + strings.Repeat("#", 8<<20))}
	command.Limits.Disk = 16 << 20
	for range 25 {
		if result, err := Run(ctx, command); err != nil || !result.Succeeded() {
			t.Fatalf("%v: status %d: %s", err, result.ExitCode, result.Output)
		}
	}
}
