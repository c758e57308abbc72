import json

import pytest

TWO_HEADERS = {"arm/board.h": "", "x86/board.h": "", "app/main.c": '#include "board.h"\n'}


def includes(repo, files):
    assert repo.write(files).build()["skipped"] == []
    return repo.edges("includes")


def test_two_headers_of_one_name_are_no_edge(repo):
    assert includes(repo, TWO_HEADERS) == set()
    assert repo.build()["unresolved"] == 1


@pytest.mark.parametrize(
    "entry",
    [
        {
            "directory": "/ci/w/build",
            "file": "../app/main.c",
            "command": "cc -I../x86 -I../arm -c ../app/main.c",
        },
        {
            "directory": "/a b",
            "file": "/a b/app/main.c",
            "command": 'cc -isystem arm -I "/a b/x86" -c app/main.c',
        },
        {"directory": "/w", "file": "app/main.c", "arguments": ["cc", "-I/usr/arm", "-iquote", "x86"]},
        {
            "directory": "C:\\w\\build",
            "file": "C:\\w\\app\\main.c",
            "command": "cl.exe /IC:\\w\\x86 /c main.c",
        },
    ],
)
def test_an_ignored_database_from_any_machine_settles_it(repo, entry):
    repo.write({**TWO_HEADERS, ".gitignore": "build/\n"}).build()
    assert includes(repo, {"build/compile_commands.json": json.dumps([entry])}) == {
        ("app/main.c", "x86/board.h")
    }


def test_a_database_says_when_a_standard_header_is_replaced(repo):
    files = {"libc/include/string.h": "", "main.c": "#include <string.h>\n"}
    assert includes(repo, files) == set()
    entry = {"directory": "/w", "file": "main.c", "command": "cc -Ilibc/include -c main.c"}
    assert includes(repo, {"compile_commands.json": json.dumps([entry])}) == {
        ("main.c", "libc/include/string.h")
    }


def test_a_wrapper_named_after_a_library_is_not_that_library(repo):
    files = {"adapters/glib.h": "#include <glib.h>\n", "adapters/loop.h": "#include <glib.h>\n"}
    assert includes(repo, files) == set()
    assert {to for _, to in repo.edges("depends_on")} == {"pkg:generic/glib"}


def test_a_function_with_a_body_for_each_platform_is_called_on_each(repo):
    body = '#include "../clock.h"\nint now(void) { return 0; }\n'
    main = '#include "clock.h"\nint main(void) { return now(); }\n'
    includes(repo, {"clock.h": "int now(void);\n", "unix/time.c": body, "main.c": main})
    assert repo.edges("calls") == {("main.c::main", "unix/time.c::now")}
    repo.write({"win/time.c": body, "tools/other.c": "int now(void) { return 1; }"}).build("--prune")
    assert {to for _, to in repo.edges("calls")} == {"unix/time.c::now", "win/time.c::now"}


def test_a_broken_file_is_named_and_keeps_its_includes(repo):
    skipped = repo.write({"a.h": "", "a.c": '#include "a.h"\nint f(void) { if (1) {\n'}).build()["skipped"]
    assert [each["path"] for each in skipped] == ["a.c"]
    assert repo.edges("includes") == {("a.c", "a.h")}


def test_a_database_may_be_larger_than_a_source_file(repo):
    entry = {"directory": "/w", "file": "app/main.c", "arguments": ["cc", "-Ix86", "-D" + "X" * 3_000_000]}
    files = {**TWO_HEADERS, "compile_commands.json": json.dumps([entry])}
    assert includes(repo, files) == {("app/main.c", "x86/board.h")}


@pytest.mark.parametrize(
    ("source", "right", "namesake"),
    [
        ("contrib/zip/zip.c", "core/base/pool.h", "contrib/kernel/pool.h"),
        ("contrib/zip/cli/zip.c", "contrib/zip/base/pool.h", "core/base/pool.h"),
        ("tools/dump.c", "core/base/pool.h", "examples/pool.h"),
        ("examples/echo/echo.c", "examples/shared/pool.h", "core/base/pool.h"),
        ("tools/dump.c", "core/base/pool.h", "include/shop/pool.h"),
        ("core/net/socket.c", "core/base/pool.h", "core/base/win32/pool.h"),
        ("tools/dump.c", "library/pool.h", "ports/arm/pool.h"),
    ],
)
def test_the_layout_tells_namesakes_apart(repo, source, right, namesake):
    assert includes(repo, {source: '#include "pool.h"\n', right: "", namesake: ""}) == {(source, right)}


def test_only_the_compilers_own_intrinsics_are_standard(repo):
    source = '#include "fastintrin.h"\n#include "emmintrin.h"\n'
    files = {"codec/pack.c": source, "math/fastintrin.h": "", "shims/emmintrin.h": ""}
    assert includes(repo, files) == {("codec/pack.c", "math/fastintrin.h")}
