"""Evidence refs as typed: checked, and stripped of what must not be stored."""

import os
import re

from kg.checkout.text import read_text
from kg.code_graph.traversal import reach
from kg.model import limits
from kg.model.errors import Refused
from kg.model.evidence import ORACLE_KINDS
from kg.model.redaction import is_url, without_secrets
from kg.store.workspace import Workspace

_AFTER_PATH = re.compile(r"(::.*|#.*|:\d+(?:-\d+)?(?::\d+)?)?$", re.DOTALL)


def file_ref(workspace: Workspace, ref: str, what: str) -> str:
    """`ref` with its path given from the root. The file must exist."""
    suffix = _AFTER_PATH.search(ref)
    for cut in (len(ref), suffix.start() if suffix else len(ref)):
        name = workspace.name_of(ref[:cut]) if "\0" not in ref else None
        if name and os.path.isfile(workspace.path_of(name)):
            return name + ref[cut:]
    raise Refused("bad_evidence", f"{what} must name a file in the repository, or a URL; {ref!r} does not.")


def parse_oracle(workspace: Workspace, by: str) -> tuple[str, str]:
    """The kind and the ref of `test:tests/test_pay.py::test_refund`."""
    kind, _, ref = (part.strip() for part in by.partition(":"))
    kind = kind.lower()
    if kind not in ORACLE_KINDS:
        raise Refused(
            "bad_evidence",
            f"{kind!r} cannot say what is right: seeing something never makes it correct. "
            "Give test:FILE::NAME, ci:RUN or doc:FILE.",
        )
    if not ref and kind != "human":
        raise Refused("bad_evidence", f"Say which {kind}: `{kind}:REF`.")
    if kind in ("test", "doc") and not is_url(ref):
        return kind, file_ref(workspace, ref, f"A `{kind}` ref")
    return kind, without_secrets(ref)


def check_test_exists(workspace: Workspace, ref: str) -> None:
    """Refuse `FILE::NAME` where a scanned file has no such test."""
    path, _, inner = ref.partition("::")
    file = workspace.store.entity(path) if inner else None
    if not (file and file.reader):
        return
    if path.endswith(".py"):
        name = f"{path}::{inner.partition('[')[0].replace('::', '.')}"
        class_, _, method = name.rpartition(".")
        inherited = (f"{base}.{method}" for base in reach([class_], workspace.store.bases_of).distance)
        exists = bool(workspace.store.text_hashes([name, *inherited]))
    else:  # a title, after those of its suites; or in Go a function, before its cases
        parts = re.split(r"::| > |/", re.sub(r"^\w+\((.*)\)$", r"\1", inner))
        words = re.findall(r"[^\W\d]\w*", parts[0] if path.endswith(".go") else parts[-1])
        exists = set(words) <= set(
            re.findall(r"\w+", read_text(workspace.path_of(path), limits.SOURCE_BYTES))
        )
    if not exists:
        raise Refused(
            "bad_evidence", f"{path} has no test {inner!r}. Name one that it has, or the file alone."
        )
