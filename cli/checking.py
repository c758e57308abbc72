"""`kg check`, and `kg adopt`, which brings another checker's rules over."""

import json
from argparse import Namespace

from kg.checkout.git import BASELINE_FILE
from kg.model.errors import Refused
from kg.store.workspace import Workspace

from .common import LIMIT, Reply, argument, command, flag, limit_of

_TEXT_LIMIT = 50


@command(
    argument("--format", choices=("text", "json", "sarif", "github"), default="text", help="how to print it"),
    flag("--write-baseline", help=f"accept today's violations, in {BASELINE_FILE}"),
    LIMIT,
)
def check(workspace: Workspace, options: Namespace) -> Reply:
    """Judge the working tree against the rules in kg.toml.

    Exit 0: no new violation. 1: a new one. 2: kg.toml has a mistake. 3: a rule could not be judged.
    """
    from kg.rules.check import check

    if options.json and options.format in ("sarif", "github"):
        raise Refused("bad_usage", f"Give --json or --format {options.format}, not both.")
    options.json |= options.format == "json"
    report = check(workspace, write_baseline=options.write_baseline)
    if options.write_baseline:
        workspace.warn(
            f"{BASELINE_FILE} was not written." if report.failures else f"Wrote {BASELINE_FILE}. Commit it."
        )
    if options.json:
        return Reply(
            report._replace(violations=report.violations[: options.limit]).to_json(), (), report.exit_code
        )
    if options.format == "text":
        return Reply(None, report.lines(limit_of(options, _TEXT_LIMIT)), report.exit_code)
    from kg.rules import ci_formats

    if options.format == "github":
        return Reply(None, ci_formats.github(report), report.exit_code)
    return Reply(None, json.dumps(ci_formats.sarif(report), indent=1).split("\n"), report.exit_code)


@command(
    argument("file", metavar="FILE", help=".importlinter, setup.cfg, a .toml, or dependency-cruiser's .json")
)
def adopt(workspace: Workspace, options: Namespace) -> Reply:
    """Convert the config of import-linter or dependency-cruiser to rules in kg.toml."""
    from kg.rules.adopt import adopt

    adoption = adopt(workspace, options.file)
    return Reply(adoption.to_json(), adoption.lines())
