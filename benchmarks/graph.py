"""The RDF commands on Django's `django/` package: wall time and memory."""

import shutil

from harness import Run, django_package, install_kg, median_of, megabytes, scratch_repository, timed

COMMANDS = {
    "callers query": ["sparql", "--named", "callers", "--bind", "name=get_random_string"],
    "hot spots query": ["sparql", "--named", "unverified-hot-spots"],
    "export": ["export", "-o", "../model.ttl"],
    "validate": ["validate"],
}


def main() -> None:
    kg = install_kg() / "kg"
    with scratch_repository(django_package()) as root:
        graph, other = root / ".world-model/graph", root.parent / "other"
        timed([kg, "build"], root)
        timed([kg, "sparql", "ASK {}"], root)

        def rebuild() -> Run:
            shutil.rmtree(graph)
            return timed([kg, "sparql", "ASK {}"], root)

        runs = {"rebuild the graph": median_of(3, rebuild)}
        for name, arguments in COMMANDS.items():
            runs[name] = median_of(3, lambda arguments=arguments: timed([kg, *arguments], root))
        runs["import --all"] = timed([kg, "import", "../model.ttl", "--all", "--db", other], root)
        print("| | Wall | Memory |\n|---|---|---|")
        for name, run in runs.items():
            print(f"| {name} | {run.seconds:.2f} s | {run.peak_mb:.0f} MB |")
        print(f"\nThe graph takes {megabytes(graph):.0f} MB of disk.")


if __name__ == "__main__":
    main()
