"""Proof as one file: what CI's test runs showed, and which test ran what, for a clone to take in.

It is Turtle, as `kg export --learned` writes it. Its last line is a comment that holds the tests.
"""

import base64
import json
import os
import zlib
from contextlib import closing

from kg.checkout import text
from kg.graph import learned
from kg.graph.projection import snapshot
from kg.graph.repository import iris_of
from kg.model import limits
from kg.model.bits import numbers_in, union
from kg.model.errors import Refused
from kg.model.events import Json
from kg.oracles.footprints import Footprints, Known, Rested, has_footprints, open_footprints
from kg.store import layout
from kg.store.database import Database
from kg.store.locks import LONG_WAIT, locked
from kg.store.workspace import Workspace

_FIRST_LINE = "# kg proof 1\n"  # by which a file that has lost its end is known
_TESTS_LINE = "\n# kg tests 1 "


def publish(workspace: Workspace, path: str) -> int:
    """Write the file, and count its tests."""
    store, iris = workspace.store, iris_of(workspace)
    if not has_footprints(workspace.folder):
        raise Refused("no_proof", "No test run is recorded. Run `kg run --coverage -- COMMAND` first.")
    with locked(workspace.folder, "tests", LONG_WAIT), closing(open_footprints(workspace)) as footprints:
        tests = _as_json(workspace, footprints)
        with snapshot(store) as state:
            proof = learned.as_turtle(learned.triples(state, iris, proof_alone=True), iris)
    packed = base64.b64encode(zlib.compress(json.dumps(tests).encode())).decode()
    text.write_atomically(path, f"{_FIRST_LINE}{proof}{_TESTS_LINE}{packed}\n".encode())
    return len(tests["tests"])


def _as_json(workspace: Workspace, footprints: Footprints) -> Json:
    """Sets of code are bits, in hexadecimal, over the list `code`."""
    return {
        "code": sorted(footprints.numbers, key=footprints.numbers.__getitem__),
        "tests": [[*test[:-1], f"{test.ran:x}"] for test in footprints.tests().values()],
        "imports": {file: f"{ran:x}" for file, ran in footprints.imports().items()},
        "premises": {
            runner: {
                test: [passed, f"{texts:x}"]
                for test, (passed, texts) in footprints.premises(workspace.store, runner).items()
            }
            for runner in footprints.runners()
        },
    }


def tests_in(path: str) -> Json:
    """What a published file says of the tests; empty for any other RDF."""
    if not os.path.isfile(path) or os.path.basename(path) == layout.DATABASE:
        return {}
    content = text.read_text(path, limits.RDF_BYTES)
    _, is_published, packed = content.rpartition(_TESTS_LINE)
    if not is_published:
        if content.startswith(_FIRST_LINE):
            raise Refused(
                "bad_rdf", f"{path} is cut short: the tests at its end are missing. Fetch it again."
            )
        return {}
    try:
        tests = json.loads(zlib.decompressobj().decompress(base64.b64decode(packed), limits.RDF_BYTES))
        with closing(Footprints("")) as trial, closing(Database("")) as empty:  # so that none is half kept
            layout.initialise(empty)
            trial.prepare()
            _keep(empty, trial, tests)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, zlib.error):
        raise Refused("bad_rdf", f"The tests at the end of {path} are damaged. Fetch it again.") from None
    return dict(tests)


def take_in_tests(workspace: Workspace, tests: Json) -> int:
    """Call it after the proof is imported. A test that is red here stays so. Returns how many were taken."""
    with (
        locked(workspace.folder, "tests", LONG_WAIT),
        closing(open_footprints(workspace)) as footprints,
        footprints.transaction(),
    ):
        return _keep(workspace.store, footprints, tests)


def _keep(store: Database, footprints: Footprints, tests: Json) -> int:
    bits = [footprints.bit_of(str(name), str(hash_)) for name, hash_ in tests["code"]]
    is_numbered_alike = all(bit.bit_length() == number for number, bit in enumerate(bits, 1))

    def here(hexadecimal: str) -> int:
        ran = int(hexadecimal, 16) % (1 << len(bits))
        return ran if is_numbered_alike else union(bits[number] for number in numbers_in(ran))

    red = {id_ for id_, test in footprints.tests().items() if test.is_red}
    taken = {
        id_: Known(str(id_), str(file), str(holder), str(recent), str(failure), bool(spawns), here(ran))
        for id_, file, holder, recent, failure, spawns, ran in tests["tests"]
        if id_ not in red
    }
    footprints.keep_tests(taken.values())
    footprints.forget_premises(taken)
    footprints.keep_imports({file: here(ran) for file, ran in tests["imports"].items()})
    for runner, rested in tests["premises"].items():
        by_test = {
            id_: Rested(bool(passed), here(texts)) for id_, (passed, texts) in rested.items() if id_ in taken
        }
        footprints.keep_premises(store, runner, by_test)
    return len(taken)
