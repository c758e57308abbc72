"""Which headers come with the compiler or the system, and which library the others belong to."""

import re

from kg.scan.languages.scoped.platform import words_in
from kg.scan.project import Project

# A build writes these, so one elsewhere in the repository is no evidence.
OFTEN_GENERATED = frozenset({"config.h", "version.h", "export.h", "build.h", "pch.h", "stdafx.h"})

_SYSTEM_FOLDERS = words_in("""
    android arpa asm asm-generic bits experimental ext gnu linux mach mach-o machine net netinet netinet6
    netpacket rpc sanitizer sys tr1 uvm vm
""")
_C_AND_SYSTEM = words_in("""
    aio alloca arm_acle arm_neon assert availabilitymacros byteswap complex conio cpuid crt_externs crtdbg
    ctype cxxabi dbghelp direct dirent dlfcn elf endian err errno execinfo fcntl features fenv float fnmatch
    ftw getopt glob grp iconv ifaddrs intrin inttypes io iphlpapi iso646 langinfo libgen limits link locale
    malloc math memory mntent mqueue mswsock netdb objbase paths poll process psapi pthread pthread_np pty
    pwd regex resolv sched search semaphore setjmp shellapi shlobj signal spawn stdalign stdarg stdatomic
    stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string strings syscall sysexits syslog
    targetconditionals tchar termios tgmath threads time tlhelp32 uchar ucontext unistd userenv utime utmp
    utmpx wchar wctype winapifamily wincrypt windows winerror winioctl winsock winsock2 wordexp ws2tcpip
    xlocale
""")
_LIBRARIES = {
    "Python.h": "python",
    "bzlib.h": "bzip2",
    "curses.h": "ncurses",
    "ev.h": "libev",
    "event.h": "libevent",
    "event2": "libevent",
    "expat.h": "expat",
    "ffi.h": "libffi",
    "glib.h": "glib",
    "gmock": "googletest",
    "gtest": "googletest",
    "jpeglib.h": "libjpeg",
    "lua.h": "lua",
    "lz4.h": "lz4",
    "lzma.h": "xz",
    "ncurses.h": "ncurses",
    "png.h": "libpng",
    "sqlite3.h": "sqlite",
    "uv.h": "libuv",
    "yaml.h": "libyaml",
    "zlib.h": "zlib",
    "zstd.h": "zstd",
}
_FOLDERS_OF_MANY = ("google", "apache")


def is_standard(name: str) -> bool:
    """C++'s own headers are the ones in lower case with no suffix."""
    folder, slash, _ = name.partition("/")
    if slash:
        return folder in _SYSTEM_FOLDERS
    stem = name.lower().removesuffix(".h")
    return stem in _C_AND_SYSTEM or bool(re.fullmatch(r"[a-z_]+|(.?mm|x86\w*|avx\w*)intrin\.h", name))


def library(project: Project, spelling: str) -> str:
    """The library of an outside header: a well-known one, or the first folder of `<a/b.h>`."""
    first, *others = spelling[1:-1].split("/")
    if first in _LIBRARIES or first in ("include", "lib", "src") or not others:
        return _LIBRARIES.get(first, "")
    if (
        spelling[0] != "<"
        or not first[:1].isalpha()
        or project.has_folder(first)
        or project.has_folder(f"include/{first}")
    ):
        return ""
    return others[0] if first in _FOLDERS_OF_MANY and len(others) > 1 else first.lower()
