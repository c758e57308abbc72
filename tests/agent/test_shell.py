"""What a shell line shows, and when its status is a command's own. Bash itself is the judge."""

import random
import subprocess

import pytest

from kg.agent.shell import commands_of
from tests.support import need_program

TEST = "pytest tests/test_pay.py"


@pytest.fixture
def shop(repo):
    files = ("tests/test_pay.py", "pay.py", "ship.sh", "sub/tool.py", "a b.txt", ".venv/bin/activate")
    return repo.write(dict.fromkeys(files, "x = 1\n"))


def evidence(shop, line, code=None):
    seen = shop.json("exec", line, *([] if code is None else ["--exit-code", code]))["evidence"]
    return {(e["subject"], e["predicate"], e["object"], e["kind"], e["polarity"]) for e in seen}


def verdicts(shop, line, code):
    return {item[4] for item in evidence(shop, line, code) if item[3] == "test"}


@pytest.mark.parametrize(
    "line",
    [
        TEST,
        f"CI=1 uv run {TEST} -q 2>&1",
        "cd tests && python -m pytest test_pay.py",
        f"source .venv/bin/activate && {TEST} && echo done",
        f"ls; {TEST} > /dev/null  # quietly",
        f"set -o pipefail; {TEST} 2>&1 | tail -3",
        f"bash -lc '{TEST}'",
        "(cd tests && pytest test_*.py)",
    ],
)
def test_a_runners_own_status_is_proof(shop, line):
    assert verdicts(shop, line, 0) == {"supports"}
    assert verdicts(shop, line, 1) == {"refutes"}
    assert verdicts(shop, line, None) == set()


@pytest.mark.parametrize(
    "line",
    [
        f"{TEST} -q | tail -3",
        f"{TEST} || true",
        f"true || {TEST}",
        f"{TEST}; echo $?",
        f"{TEST} &",
        f"! {TEST}",
        f"echo {TEST}",
        f"echo $({TEST})",
        f"if {TEST}; then echo ok; fi",
        f"exit 0; {TEST}",
        f"make && set -o pipefail; {TEST} | tail",
        f"pytest() {{ true; }}; {TEST}",
        f"{TEST} $FLAGS",
        f"{TEST} --collect-only",
        f"cat <<EOF\n{TEST}\nEOF",
        f"{TEST} && git stash pop",
        f"{TEST} && echo x > pay.py",
        f"{TEST} && sed -i s/1/2/ pay.py",
        f"cd nowhere && {TEST}",
        f"{TEST} 'unclosed",
    ],
)
def test_any_other_status_is_no_proof(shop, line):
    assert verdicts(shop, line, 0) == verdicts(shop, line, 1) == set()


def test_a_failure_that_two_commands_could_explain_blames_neither(shop):
    assert verdicts(shop, f"set -e && make; {TEST}", 1) == set()
    assert verdicts(shop, f"ruff check pay.py && {TEST}", 1) == set()
    assert verdicts(shop, f"ruff check pay.py && {TEST}", 0) == {"supports"}


@pytest.mark.parametrize(
    ("line", "edges"),
    [
        (
            "cat pay.py 'a b.txt' missing.py /etc/hostname",
            {("cat", "reads", "pay.py"), ("cat", "reads", "a b.txt")},
        ),
        ("cd sub && python3 -u tool.py ../pay.py", {("python", "executes", "sub/tool.py")}),
        ("./ship.sh", {("shell", "executes", "ship.sh")}),
        ("grep pay.py ship.sh | wc -l", {("grep", "reads", "ship.sh")}),
        ("sort < pay.py", {("sort", "reads", "pay.py")}),
        ("python -c 'print(1)' pay.py", set()),
        ("echo cat pay.py  # cat ship.sh", set()),
        ("make && cat pay.py", set()),
        ("! if make; then echo; cat pay.py; fi", set()),
        ("sed -i s/a/b/ pay.py", set()),
    ],
)
def test_edges_come_from_commands_that_surely_ran(shop, line, edges):
    assert evidence(shop, line) == {(*edge, "runtime", "supports") for edge in edges}


def test_urls_lose_their_secrets_and_only_fetches_count(shop):
    line = "curl -s 'https://ann:pw@example.org/doc?key=1'; curl -d x https://example.org/hook/1"
    assert shop.json("exec", line)["urls"] == ["https://example.org/doc"]


def test_more_runners_can_be_named(shop, monkeypatch):
    monkeypatch.setenv("KG_VERIFIER_RE", r"ship\.sh")
    assert verdicts(shop, "./ship.sh", 0) == {"supports"}


def test_a_folder_that_already_followed_the_cd_is_not_entered_twice(shop):
    *_, runner = commands_of("cd tests && pytest", str(shop.root / "tests"), 0, moved=True)
    assert (runner.folder, runner.exit_code) == (str(shop.root / "tests"), 0)
    assert commands_of("cd .. && pytest", str(shop.root / "tests"), 0, moved=True)[-1].exit_code is None


def random_line(rng, numbers, depth=0):
    if depth > 2 or rng.random() < 0.25:
        plain = f"step {next(numbers)} {rng.choice([0, 0, 1, 2])}"
        others = ["true", "echo", "set -e", "set -o pipefail", "exit 0", "cd .", "cd no", "A=1", "false"]
        tail = rng.choice(["", "", "", " 2>&1", " >/dev/null", " >no/x", " <<<x"])
        return plain + tail if rng.random() < 0.75 else rng.choice(others)
    forms = ["{} && {}"] * 5 + ["{} || {}", "{}; {}", "{}\n{}", "{} | {}", "( {} ) && {}", "{{ {}; }} && {}"]
    forms += ["! {} && {}", "if {}; then {}; fi", "set -e; {}; {}", "set -o pipefail; {} | {}"]
    return rng.choice(forms).format(*(random_line(rng, numbers, depth + 1) for _ in range(2)))


def test_whatever_is_claimed_of_a_line_is_what_bash_did(tmp_path):
    bash, rng, claims = need_program("bash"), random.Random(4), 0
    step = 'step() { echo "$1" >> ran; return "$2"; }\n'
    for _ in range(400):
        line = random_line(rng, iter(range(100)))
        (tmp_path / "ran").write_text("")
        done = subprocess.run([bash, "-c", step + line], cwd=tmp_path, capture_output=True)
        if b"syntax error" in done.stderr:
            continue
        ran = (tmp_path / "ran").read_text().split()
        for command in commands_of(line, str(tmp_path), done.returncode):
            if command.argv[0] == "step":
                assert not command.ran or command.argv[1] in ran, line
                assert command.exit_code in (None, int(command.argv[2])), line
                claims += command.exit_code is not None
    assert claims > 50


def test_no_text_breaks_the_parser(shop):
    rng = random.Random(5)
    pieces = [
        *"\"'`$(){}[]<>|&;#\\\n\0*~= ",
        "&&",
        "||",
        "<<EOF",
        "EOF",
        "cd ",
        "pytest ",
        "bash -c ",
        "set ",
        "é",
        "\ud800",
    ]
    lines = ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(1500)]
    for line in [*lines, "(" * 5000 + "a" + ")" * 5000, "a && " * 10_000 + "a", "a " * 100_000]:
        commands = commands_of(line, str(shop.root), rng.choice([0, 1]))
        assert all(command.argv and (command.ran or command.exit_code is None) for command in commands)
