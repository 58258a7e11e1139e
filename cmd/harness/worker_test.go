package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"harness/runtime/model/modeltest"
)

const databasePassword = "pw-of-the-test"

// startPostgres runs a cluster of the test's own, and returns its URL.
func startPostgres(t *testing.T) string {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		programs = append(programs, onPath)
	}
	if len(programs) == 0 {
		t.Skip("PostgreSQL is not installed")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "postgres") // Another user cannot enter t.TempDir.
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(os.WriteFile(filepath.Join(dir, "password"), []byte(databasePassword), 0o644))
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(os.Chown(dir, nobody, nobody))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(programs[0]), name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}
	if out, err := command("initdb", "-D", "data", "-U", "lab", "-A", "scram-sha-256", "--pwfile", "password",
		"-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	port := listener.Addr().(*net.TCPAddr).Port
	check(listener.Close())
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(port), "-k", "", "-F")
	check(server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	url := fmt.Sprintf("postgres://lab:%s@127.0.0.1:%d/postgres?sslmode=disable", databasePassword, port)
	await(t, "PostgreSQL", func() bool {
		conn, err := pgx.Connect(t.Context(), url)
		return err == nil && conn.Close(t.Context()) == nil
	})
	return url
}

func TestThreeWorkersWithOneKilledMatchOneProcess(t *testing.T) {
	r := newTrialRig(t, 5)
	url := startPostgres(t)
	r.start(rigRun + "--out one").expect(0)
	needed := r.calls()

	// The doomed worker is known by its address. It is killed with some of its calls answered, and two under way.
	var doomedCalls atomic.Int32
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		if strings.HasPrefix(request.URI, "/doomed") && doomedCalls.Add(1) > 5 {
			response.Stall = modeltest.Forever
		}
	})
	worker := "worker --jobs 2 --store " + url
	doomed := r.start(worker + " --model-url " + r.server.URL + "/doomed")
	owner := r.start(rigRun + "--out many --jobs 0 --store " + url)
	await(r.t, "the doomed worker to stall", func() bool { return doomedCalls.Load() == 7 })

	r.write("other/t0.md", "Something else.")
	refused := []*rigProcess{r.start(worker + " --suite other"), r.start(rigRun + "--out second --store " + url)}
	refused[0].expect(2, "the suite's hash changed")
	refused[1].expect(2, "another process is running")
	others := []*rigProcess{r.start(worker), r.start(worker)}
	await(r.t, "the other workers", func() bool { return r.calls() > needed+7 })
	doomed.kill()
	for _, p := range append(others, owner) {
		p.expect(0)
	}
	if paid := r.calls() - needed; paid != needed+2 {
		t.Errorf("%d calls, want the %d needed and the 2 that were cut off", paid, needed)
	}
	r.same("one", url, 40)

	// The folder points to the store, but holds no password.
	r.start("export many").expect(3, "PGPASSWORD")
	if got, want := r.start("export many", "env", "PGHOST=127.0.0.1", "PGPASSWORD="+databasePassword).expect(0), r.start("export "+url).expect(0); got != want {
		t.Errorf("the folder gives\n%s\nand the URL gives\n%s", got, want)
	}
	r.start("ab baseline repair guided --suite tasks --samples 4 --out many --store "+url).expect(0, "60/60")
	r.start("grade "+url).expect(0, "60 trials graded again, 0 with")
	wrong := r.start("export " + strings.Replace(url, databasePassword, databasePassword+"x", 1))
	wrong.expect(3, "cannot connect")
	pointer, err := os.ReadFile(filepath.Join(r.dir, "many", "experiment.url"))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []*rigProcess{doomed, owner, others[0], refused[0], refused[1], wrong} {
		if text := p.stdout.String() + p.stderr.String() + string(pointer); strings.Contains(text, databasePassword) {
			t.Errorf("the password is shown:\n%s", text)
		}
	}
}
