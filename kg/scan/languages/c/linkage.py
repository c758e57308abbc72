"""C and C++, where a file sees what it includes, and the linker finds the body of what that declares."""

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.c import headers
from kg.scan.languages.c.includes import included, resolve
from kg.scan.languages.scoped.platform import Platform, nearest
from kg.scan.languages.scoped.records import Step
from kg.scan.project import Project
from kg.scan.reader import Edges, Sighting, Unresolved


def _in_sight(project: Project, path: str) -> set[str]:
    def compute() -> set[str]:
        seen, pending = {path}, [path]
        while pending:
            fresh = {*included(project, pending.pop())} - seen - {""}
            seen |= fresh
            pending += fresh
        return seen

    return project.memo(("translation unit", path), compute, set())


def _is_header(path: str) -> bool:
    return not path.rpartition(".")[2].lower().startswith("c")


class Linkage(Platform):
    name = "c"
    types_import = False

    def sees(self, project: Project, path: str, other: str, full_name: str) -> bool:
        if other in _in_sight(project, path):
            return True
        # A header may count on its includer to have defined a type. That is settled if one header does.
        is_only_type = len(project.declaring(f"c:{full_name}")) == 1 and project.entry(
            other, f"type:{full_name}"
        )
        return bool(is_only_type) and _is_header(path) and _is_header(other)

    def file_edges(self, project: Project, path: str, step: Step) -> Edges:
        if target := resolve(project, path, step.name):
            yield Sighting(names.file(path), "includes", names.file(target), step.line)
        elif step.name[0] in '"<' and headers.is_standard(step.name[1:-1]):
            return
        elif library := headers.library(project, step.name):
            yield Sighting(names.file(path), "depends_on", names.package("generic", library), step.line)
        else:
            yield Unresolved("includes", step.name, step.line)

    def bodies(self, project: Project, path: str, declared_in: str, full_name: str) -> list[Ref]:
        """Several bodies that all include the declaration are one for each platform, and each counts."""
        key = f"body:{full_name}"
        files = [path] if project.entry(path, key) else project.declaring(f"c-{key}")
        if len(files) > 1:
            files = nearest(path, [other for other in files if declared_in in _in_sight(project, other)])
        return [names.symbol(other, project.entry(other, key)) for other in files]

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        """A name that the repository declares nowhere comes from a header that it lacks."""
        head, dot, _ = dotted.partition(".")
        # A macro may have opened the namespace, so the last name alone says that it is the repository's.
        keys = [f"c-namespace:{head}", f"c-name:{head}", f"c-name:{dotted.rpartition('.')[2]}"]
        if head != "std" and any(map(project.declaring, keys)):
            return ""
        if dot:
            return dotted
        lacking = (
            spelling
            for other in sorted(_in_sight(project, path))
            for spelling, target in zip(
                project.entry(other, "includes") or (), included(project, other), strict=True
            )
            if not target
        )
        has_outside = project.memo(
            ("outside headers", path),
            lambda: any(s[0] == "<" or headers.is_standard(s[1:-1]) for s in lacking),
            False,
        )
        return dotted if has_outside and not dotted.startswith("__") else ""
