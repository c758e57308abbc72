"""Edits and patches, applied in memory."""

import difflib
import random
import shlex

import pytest

from kg.agent.events import Edit, ToolCall
from kg.agent.proposals import proposed_contents
from kg.checkout.patches import parse_patch, patched
from tests.agent.playing import SHOP, Codex, Heard

PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n WIDTH = 80\n+from shop import db\n*** End Patch"
WHOLE, SHORT = PATCH.format("shop/utils/text.py"), PATCH.format("text.py")


def proposed(repo, **tool):
    return proposed_contents(str(repo.root), str(repo.root), ToolCall(**tool))


def test_a_patch_adds_updates_moves_and_deletes(repo):
    repo.write({"a.py": "def f():\n    x = 1\n\ndef g():\n    x = 1\n", "b.py": "old\n", "c.py": "gone\n"})
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+import db\n"
        "*** Update File: a.py\n@@ def g():\n-    x = 1\n+    x = 2\n"
        "*** Update File: b.py\n*** Move to: d.py\n@@\n old\n+more\n*** End of File\n"
        "*** Delete File: c.py\n*** Add File: ../outside.py\n+x\n*** End Patch\n"
    )
    assert proposed(repo, patch=patch) == {
        "new.py": b"import db\n",
        "a.py": b"def f():\n    x = 1\n\ndef g():\n    x = 2\n",
        "b.py": None,
        "d.py": b"old\nmore\n",
        "c.py": None,
    }


def test_an_edit_is_the_same_however_the_file_is_saved(repo):
    text = "# café\nimport a\nimport b\n"
    for saved in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.encode("latin-1"),
    ):
        repo.write({"x.py": saved})
        edit = Edit("x.py", replacements=(("import a\nimport b", "import c", False),))
        assert proposed(repo, edits=(edit,)) == {"x.py": "# café\nimport c\n".encode()}


def test_an_edit_is_found_where_a_forgiving_host_would_find_it(repo):
    repo.write({"x.py": b"def f():\n    a = 1\n    b = 2\n"})
    loose = Edit("x.py", replacements=(("a = 1\nb = 2", "import db", False),))
    assert proposed(repo, edits=(loose,)) == {"x.py": b"def f():\n    import db\n"}
    assert proposed(repo, edits=(Edit("x.py", replacements=(("absent", "x", False),)),)) == {}


def test_a_write_through_a_link_is_a_write_to_its_target(repo):
    repo.write({"kg.toml": ""})
    (repo.root / "alias.txt").symlink_to("kg.toml")
    assert proposed(repo, edits=(Edit("alias.txt", "x"),)) == {"kg.toml": b"x"}


def test_any_diff_turns_the_old_text_into_the_new():
    rng = random.Random(1)
    for _ in range(300):
        old = [f"line {n}" for n in range(rng.randrange(1, 30))]
        new = [
            new for line in old for new in rng.choices([[line], [], [line, "x"], ["", line]], [9, 1, 1, 1])[0]
        ]
        diff = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        body = "".join("@@\n" if line.startswith("@@") else f"{line}\n" for line in diff)
        (file,) = parse_patch(f"*** Begin Patch\n*** Update File: a\n{body}*** End Patch")
        assert patched("\n".join(old) + "\n", file.hunks) == "".join(f"{line}\n" for line in new)


def test_no_text_breaks_the_parser(repo):
    repo.write({"a": "a\n\nb\n"})
    rng = random.Random(2)
    pieces = ["*** Add File: ", "*** Update File: a", "*** Delete File: ", "*** Move to: ", "*** End of File"]
    pieces += ["\n"] * 8 + ["@@", "+", "-", " ", "a", "b", "../", "\0", "\ud800", "\r"]
    for _ in range(1500):
        contents = proposed(repo, patch="".join(rng.choices(pieces, k=rng.randrange(30))))
        assert not any(name.startswith(("../", "/")) for name in contents)


def before_shell(agent, line, **more):
    return agent.send(agent.BEFORE, tool_name="Bash", tool_input={"command": line, **more})


@pytest.mark.parametrize(
    "line",
    [
        f"apply_patch <<'EOF'\n{WHOLE}\nEOF\n",
        f"applypatch <<EOF && pytest\n{WHOLE}\nEOF",
        "apply_patch <<-EOF\n\t" + WHOLE.replace("\n", "\n\t") + "\n\tEOF",
        f"cd shop/utils && apply_patch <<'EOF'\n{SHORT}\nEOF\ngit diff",
        f"apply_patch '{WHOLE}'",
        f'apply_patch "{WHOLE}"',
        "apply_patch $'" + WHOLE.replace("\n", "\\n") + "'",
        f"apply_patch <<< '{WHOLE}'",
        f"apply_patch \"$(cat <<'EOF'\n{WHOLE}\nEOF\n)\"",
        f"cat <<'EOF' | apply_patch\n{WHOLE}\nEOF",
        f"echo '{WHOLE}' | apply_patch",
        f"cat > new.patch <<'EOF'\n{WHOLE}\nEOF\napply_patch < new.patch",
        "apply_patch < saved.patch",
        shlex.join(["bash", "-lc", f"apply_patch <<'EOF'\n{WHOLE}\nEOF"]),
    ],
)
def test_a_patch_sent_through_the_shell_meets_the_gate(repo, line):
    repo.write(SHOP | {"saved.patch": WHOLE}).build()
    assert before_shell(Codex(repo), line).decision == "deny"


def test_codex_s_installed_hook_sees_the_shell_and_minds_only_patches(repo, monkeypatch):
    monkeypatch.setattr("kg.agent.install.self_check", list)
    repo.write(SHOP).json("install", "--host", "codex", "--seed")
    agent, line = Codex(repo, installed=True), f"apply_patch '{SHORT}'"
    assert before_shell(agent, line, workdir="shop/utils").decision == "deny"
    for harmless in ("ls", "grep apply_patch x", f"cat > apply_patch.md <<'EOF'\n{WHOLE}\nEOF"):
        assert before_shell(agent, harmless) == Heard()
    assert "kg on shop/utils/text.py" in agent.run(f"cd shop/utils; {line}").context
