"""`kg export` and `kg import`."""

import io
import os
import sys
from argparse import Namespace
from typing import IO

from kg.checkout import text
from kg.model.errors import Refused
from kg.model.words import counted
from kg.store.workspace import Workspace

from .common import Reply, argument, command, flag


@command(
    argument(
        "--format",
        choices=("turtle", "ntriples", "nquads", "trig", "jsonld", "html", "markdown"),
        help="default: as FILE's name suggests, else turtle",
    ),
    argument(
        "-o", "--output", metavar="FILE", help="write to FILE, not stdout; html and markdown need a folder"
    ),
    flag("--learned", help="only what a scan cannot make again, as sorted Turtle to keep in git"),
)
def export(workspace: Workspace, options: Namespace) -> Reply:
    """Write the model as RDF, as a static site, or as Markdown notes for Obsidian."""
    if options.learned and options.format not in (None, "turtle"):
        raise Refused("bad_usage", "--learned writes Turtle only.")
    from kg.answers.whole_model import take_in_rules

    take_in_rules(workspace)
    return (_export_pages if options.format in ("html", "markdown") else _export_rdf)(workspace, options)


def _export_pages(workspace: Workspace, options: Namespace) -> Reply:
    from kg.web import output, site, vault

    if options.output in (None, "", "-"):
        raise Refused("bad_usage", f"--format {options.format} writes a folder. Name it with -o FOLDER.")
    maker, start = (site, "index.html") if options.format == "html" else (vault, "index.md")
    files = output.write_folder(options.output, maker.files(workspace))
    said = f"Wrote {counted(files, 'file')}. Start at {os.path.join(options.output, start)}."
    return Reply({"folder": options.output, "format": options.format, "files": files}, [said])


def _export_rdf(workspace: Workspace, options: Namespace) -> Reply:
    from kg.graph import export

    format_ = "turtle" if options.learned else options.format or export.format_for(options.output or "")

    def write(output: IO[bytes]) -> int:
        return (
            export.write_learned(workspace, output)
            if options.learned
            else export.write(workspace, output, format_)
        )

    if options.output not in (None, "-"):
        with text.replacing(options.output) as stream:
            triples = write(stream)
        data = {"file": options.output, "format": format_, "triples": triples}
        return Reply(data, [f"Wrote {counted(triples, 'triple')} to {options.output}."])
    if options.json:
        held = io.BytesIO()
        return Reply({"format": format_, "triples": write(held), "content": held.getvalue().decode()})
    write(sys.stdout.buffer)
    return Reply(None)


@command(
    argument("source", metavar="FILE|STORE", help="an RDF file, or another checkout or its store"),
    flag("--all", help="take the whole model: what its scanner saw, and its added verbs"),
)
def import_(workspace: Workspace, options: Namespace) -> Reply:
    """Take in what another model has learned. It is checked against the shapes, and is all or nothing."""
    from kg.graph.importing import import_from

    counts = import_from(workspace, options.source, everything=options.all)
    lines = [
        f"Imported {counted(counts['facts'], 'new fact')}, {counted(counts['evidence'], 'piece')} "
        f"of evidence and {counted(counts['records'], 'record')}; {counts['already_there']:,} already here."
    ]
    if counts["static_skipped"]:
        lines.append(
            f"Skipped {counted(counts['static_skipped'], 'sighting')} by its scanner; --all takes them."
        )
    if counts["refused"]:
        lines.append(f"Left out {counted(counts['refused'], 'change')} that may not override this store.")
    return Reply(counts, lines)
