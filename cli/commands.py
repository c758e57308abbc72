"""Every command: the table of operations, and those that only a command line can offer."""

from kg.operations.operation import Entry
from kg.operations.table import TABLE

from . import agent, processes

_OWN: dict[str, list[Entry]] = {
    "Every day": [processes.run, agent.install],
    "Agents": [agent.precall, agent.exec_, agent.hook, processes.mcp, agent.uninstall],
    "RDF and sharing": [processes.export, processes.serve],
    "Upkeep": [agent.RESIDENT],
}


def sections() -> dict[str, list[Entry]]:
    return {heading: entries + _OWN.get(heading, []) for heading, entries in TABLE.items()}
