"""Has the operating system confine this process, for good. Any failure raises, and nothing runs.

nono limits the files: by Landlock on Linux, by Seatbelt on macOS. On Linux it leaves Unix sockets,
new processes and the modes of other files open, so libseccomp then allows only listed system calls.
"""

import errno
import fcntl
import importlib
import os
import socket
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path

from src.sandbox import libraries

_SYSTEM_FOLDERS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo"),
    *("/System/Library", "/opt/homebrew/Cellar", "/usr/local/Cellar"),
)
_SEATBELT_DENIALS = (
    *("process-fork", "process-exec*", "system-socket", "network*", "mach-lookup"),
    *("mach-per-user-lookup", "ipc-posix*", "pseudo-tty"),
    'sysctl-read (sysctl-name-prefix "kern.proc")',  # other processes' environments
)
_ALLOWED_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fsync fdatasync ftruncate
    sendfile stat lstat fstat newfstatat statx access faccessat readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise futex getrandom sched_yield sched_getaffinity
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep
    poll ppoll select pselect6 alarm setitimer rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack
    getpid gettid getuid geteuid getgid getegid getrlimit getrusage uname sysinfo
    restart_syscall exit exit_group
"""
# Landlock does not govern these. They succeed and do nothing, so that `shutil.copy` works.
_IGNORED_CALLS = "chmod fchmod fchmodat utimensat"
_DENIED_CALLS = "socket socketpair clone fork vfork execve kill link linkat symlink symlinkat"
_FCNTL_COMMANDS = ("F_GETFD", "F_SETFD", "F_GETFL", "F_DUPFD_CLOEXEC", "F_GETLK", "F_SETLK")


def load() -> None:
    importlib.import_module("nono_py")
    if sys.platform == "linux":
        importlib.import_module("pyseccomp")


def apply(own: Sequence[Path], readable: Sequence[Path] = ()) -> None:
    """Leave the process its `own` folders, and let it read Python and the `readable` ones."""
    nono = importlib.import_module("nono_py")
    rights = nono.CapabilitySet()
    for folder in own:
        rights.allow_path(str(folder), nono.AccessMode.READ_WRITE)
    for folder in filter(Path.is_dir, [*readable, *_python_folders()]):
        rights.allow_path(str(folder), nono.AccessMode.READ)
    for file in filter(Path.exists, map(Path, ["/etc/ld.so.cache", "/dev/urandom"])):
        rights.allow_file(str(file), nono.AccessMode.READ)
    rights.allow_file(os.devnull, nono.AccessMode.READ_WRITE)
    if sys.platform == "darwin":
        rights.block_network()
        for denial in _SEATBELT_DENIALS:
            rights.platform_rule(f"(deny {denial})")
    nono.apply(rights)
    if sys.platform != "darwin":
        _filter_system_calls()


def _python_folders() -> set[Path]:
    """Not all of `sys.path`, where the checkout is, and with it `.env.local`."""
    packages = {libraries.folder_of(name).parent for name in libraries.PACKAGES}
    standard = {Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "lib")}
    return packages | standard | set(map(Path, _SYSTEM_FOLDERS))


def _filter_system_calls() -> None:
    seccomp = importlib.import_module("pyseccomp")
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))  # libc then tries an older call
    for names, action in {
        _ALLOWED_CALLS: seccomp.ALLOW,
        _IGNORED_CALLS: seccomp.ERRNO(0),
        _DENIED_CALLS: seccomp.ERRNO(errno.EPERM),
        "ioctl": seccomp.ERRNO(errno.ENOTTY),
        "listxattr llistxattr flistxattr": seccomp.ERRNO(errno.ENOTSUP),
    }.items():
        for name in names.split():
            calls.add_rule(action, name)
    for command in _FCNTL_COMMANDS:  # others can send signals
        calls.add_rule(seccomp.ALLOW, "fcntl", seccomp.Arg(1, seccomp.EQ, getattr(fcntl, command)))
    calls.add_rule(
        seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0)
    )  # root could raise one
    # Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
    for mask, flags in [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]:
        calls.add_rule(seccomp.ALLOW, "openat", seccomp.Arg(2, seccomp.MASKED_EQ, mask, flags))
    calls.load()


def main() -> None:
    """Try the confinement on this process. Prints `ready`, or why code cannot be confined here."""
    try:
        load()
        own = Path(sys.argv[1])
        apply([own])
        attempts: dict[str, Callable[[], object]] = {
            "read another folder": lambda: list(own.parent.iterdir()),
            "open a socket": lambda: socket.socket().bind(("127.0.0.1", 0)),
            "start a process": lambda: os.fork() or os._exit(0),
        }
        possible = [what for what, attempt in attempts.items() if _succeeds(attempt)]
        print(f"confined code could still {' and '.join(possible)}" if possible else "ready")
    except Exception as error:
        print(error)


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except PermissionError:
        return False
    return True
