//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// refused are the calls that reach what namespaces leave shared (the kernel's keyrings and log), take over the
// sandbox's first process, or hold memory that no limit counts. They answer ENOSYS, so that libraries fall back.
var refused = []uint32{
	unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG,
	unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CLONE3,
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
	unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
	unix.SYS_BPF, unix.SYS_IO_URING_SETUP, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
}

// filter is a seccomp program, in the form that bubblewrap loads.
func filter() []byte {
	const (
		number, arch, firstArgument = 0, 4, 16 // offsets in struct seccomp_data
		x32                         = 0x40000000
	)
	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// jump skips yes instructions if the test holds, and otherwise no.
	jump := func(test uint16, value uint32, yes, no uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: yes, Jf: no}
	}
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

	program := []unix.SockFilter{
		load(arch), jump(unix.BPF_JEQ, native, 1, 0), refuse,
		load(number), jump(unix.BPF_JGE, x32, 0, 1), refuse,
	}
	for _, call := range refused {
		program = append(program, jump(unix.BPF_JEQ, call, 0, 1), refuse)
	}
	program = append(program,
		// A new user namespace could mount a file system of any size.
		jump(unix.BPF_JEQ, unix.SYS_CLONE, 0, 4),
		load(firstArgument), jump(unix.BPF_JSET, unix.CLONE_NEWUSER, 0, 1), refuse, allow,
		// A network namespace does not confine the sockets that lead to a hypervisor.
		jump(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3),
		load(firstArgument), jump(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), refuse, allow)
	data, _ := binary.Append(nil, binary.NativeEndian, program) // Fixed-size values always encode.
	return data
}
