"""Commands that show the model to people, and send it to other stores."""

import json
import sys
from argparse import Namespace

from kg.model.words import counted
from kg.store.workspace import Workspace

from .common import Reply, argument, command, count


@command(argument("--port", type=count, metavar="N", help="default: 7465, or a free one if that is taken"))
def serve(workspace: Workspace, options: Namespace) -> Reply:
    """Explore the model in a browser, and answer SPARQL at /sparql.

    The server is read-only, and listens on this machine alone. Stop it with Ctrl-C.
    """
    from kg.answers.whole_model import take_in_rules
    from kg.web import server

    take_in_rules(workspace)  # and a missing store is refused before the port is taken
    with server.listen(options.port) as listener:
        url = f"http://{server.HOST}:{listener.getsockname()[1]}/"
        text = f"Explorer  {url}\nSPARQL    {url}sparql\nStop with Ctrl-C."
        print(json.dumps({"url": url, "endpoint": f"{url}sparql"}) if options.json else text, flush=True)
        server.serve(workspace, listener)
    return Reply(None)


@command(
    argument("store", metavar="STORE_URL", help="the store's Graph Store Protocol address"),
    argument("--endpoint", metavar="QUERY_URL", help="its query address, if kg cannot tell"),
    argument("--update", metavar="UPDATE_URL", help="its update address, if kg cannot tell"),
)
def push(workspace: Workspace, options: Namespace) -> Reply:
    """Send the model to an outside SPARQL store, as this repository's named graph.

    To log in, set KG_STORE_USER and KG_STORE_PASSWORD (Basic or Digest), or KG_STORE_TOKEN (bearer).
    """
    from kg.answers.whole_model import take_in_rules
    from kg.graph import push

    tenths_shown = set()

    def progress(sent: int, total: int) -> None:
        if (tenth := 10 * sent // total) not in tenths_shown:
            tenths_shown.add(tenth)
            print(f"Sent {sent:,} of {total:,} triples.", file=sys.stderr, flush=True)

    addresses = push.addresses(options.store, options.endpoint, options.update)
    take_in_rules(workspace)
    pushed = push.push(workspace, addresses, progress)
    size = counted(pushed.triples, "triple")
    said = (
        f"Pushed {size} to {pushed.graph}." if pushed.sent else f"{pushed.graph} is up to date, with {size}."
    )
    return Reply(pushed._asdict(), [said])
