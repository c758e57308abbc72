"""Review real commits, each against its parent, and list those in which anything is called broken.

    python benchmarks/review_commits.py [--commits 50] [--skip 0] [PROJECT...]

It takes the latest commits of the main line that remove or replace lines of source. These passed their
project's own checks, so each that is listed is a false alarm until its diff shows otherwise.
"""

import argparse

from pinned_projects import broken, clone, git

SOURCES = {
    "encode/httpx": "*.py",
    "honojs/hono": "*.ts",
    "gin-gonic/gin": "*.go",
    "stleary/JSON-java": "*.java",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(SOURCES))
    parser.add_argument("--commits", type=int, default=50, help="of each project")
    parser.add_argument("--skip", type=int, default=0, help="pass over this many later ones")
    options = parser.parse_args()
    for project in options.projects:
        with clone(project) as root:
            most = f"-{3 * (options.skip + options.commits)}"
            log = git(
                root, "log", most, "--first-parent", "--shortstat", "--format=%x00%h", "--", SOURCES[project]
            )
            removing = [entry.split()[0] for entry in log.split("\0") if "deletion" in entry]
            commits, alarms = removing[options.skip :][: options.commits], 0
            for commit in reversed(commits):
                git(root, "checkout", "-q", commit)
                found = broken(root, "HEAD~1")
                alarms += bool(found)
                for one in found[:5]:
                    print(f"  {commit} {one['location']}: {one['name']} {one['reason']}", flush=True)
            print(f"{project}: {alarms} of {len(commits)} commits raise an alarm", flush=True)


if __name__ == "__main__":
    main()
