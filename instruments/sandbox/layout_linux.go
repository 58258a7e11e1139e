//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// nobody is the program's user and group. Root really becomes it, since the limit on processes does not bind root.
const nobody = 65534

// system is what programs need of the host. It leaves out /usr/src and most of /usr/local, where projects are kept.
var system = []string{
	"/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/etc/alternatives", "/etc/ld.so.cache",
}

// etc stands in for the host's files of these names.
var etc = map[string]string{
	"/etc/hosts":         "127.0.0.1 localhost sandbox\n::1 localhost\n",
	"/etc/nsswitch.conf": "hosts: files\npasswd: files\ngroup: files\n",
	"/etc/passwd":        "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/tmp/home:/bin/sh\n",
	"/etc/group":         "root:x:0:\nnogroup:x:65534:\n",
}

var environment = []string{"PATH=/usr/bin:/bin", "HOME=" + Scratch + "/home", "TMPDIR=" + Scratch, "LANG=C.UTF-8", "TZ=UTC"}

// gate says on descriptor 4 that confinement is complete, and starts the program only when answered on 5.
// If harness died before bubblewrap could tie its life to ours, no answer comes.
const gate = `umask 022; cd ` + Scratch + ` && mkdir work home && cd work && echo >&4 && read -r _ <&5 && exec "$@" 4>&- 5<&-`

func isRoot() bool { return os.Getuid() == 0 }

// attributes give root a user namespace that holds both root and nobody, which bubblewrap cannot make.
func attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if isRoot() {
		same := []syscall.SysProcIDMap{{Size: nobody + 1}}
		attr.Cloneflags, attr.UidMappings, attr.GidMappings = syscall.CLONE_NEWUSER, same, same
		attr.GidMappingsEnableSetgroups = true
	}
	return attr
}

// arguments are those of bubblewrap. feed returns the number of a descriptor from which it can read the data.
func (c Command) arguments(feed func([]byte) string) []string {
	id := strconv.Itoa(nobody)
	args := []string{
		"--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox",
		"--die-with-parent", "--new-session", "--cap-drop", "ALL", "--info-fd", "6", "--seccomp", feed(filter()),
		"--proc", "/proc", "--dev", "/dev", "--chdir", "/",
		"--perms", "1777", "--size", strconv.FormatInt(c.Limits.Disk, 10), "--tmpfs", Scratch,
		"--perms", "1777", "--size", "1048576", "--tmpfs", "/dev/shm", // for POSIX semaphores
		"--dir", "/usr", "--dir", "/etc",
	}
	for _, name := range system {
		if target, err := os.Readlink(name); err == nil && path.Dir(name) == "/" {
			args = append(args, "--symlink", target, name)
		} else {
			args = append(args, "--ro-bind-try", name, name)
		}
	}
	for name, text := range etc {
		args = append(args, "--perms", "0644", "--file", feed([]byte(text)), name)
	}
	for _, inside := range slices.Sorted(maps.Keys(c.Mounts)) {
		args = append(args, "--dir", path.Dir(inside), "--ro-bind", c.Mounts[inside], inside)
	}
	args = append(args, "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/")
	if isRoot() {
		args = append(args, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--",
			"/usr/bin/setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--inh-caps=-all")
	} else {
		args = append(args, "--unshare-user", "--uid", id, "--gid", id)
	}
	// The watcher enforces CPU and Memory over the tree. These looser limits stop one process between its samples.
	args = append(args, "--", "/usr/bin/prlimit", "--core=0",
		rlimit("nproc", unix.RLIMIT_NPROC, int64(c.Limits.Processes)),
		rlimit("nofile", unix.RLIMIT_NOFILE, 1024),
		rlimit("data", unix.RLIMIT_DATA, 2*c.Limits.Memory),
		rlimit("fsize", unix.RLIMIT_FSIZE, 2*c.Limits.Disk),
		rlimit("cpu", unix.RLIMIT_CPU, int64(2*c.Limits.CPU/time.Second)+2),
		"--", "/usr/bin/env", "-i")
	return slices.Concat(args, environment, c.Env, []string{"/bin/sh", "-c", gate, "sandbox"}, c.Args)
}

// rlimit stays under our own hard limit, which cannot be raised.
func rlimit(name string, resource int, value int64) string {
	limit := uint64(value)
	var own unix.Rlimit
	if unix.Getrlimit(resource, &own) == nil {
		limit = min(limit, own.Max)
	}
	return fmt.Sprintf("--%s=%d", name, limit)
}
