""".NET, where a project sees the projects that it references, and namespaces come from NuGet packages."""

from collections.abc import Sequence

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.scoped.platform import Origin, Platform
from kg.scan.languages.scoped.records import Import
from kg.scan.manifests import msbuild
from kg.scan.project import Project, folders_above

_STANDARD = ("System.", "Microsoft.CSharp.", "Microsoft.VisualBasic.", "Microsoft.Win32.", "Windows.")
# These come with the SDK unless the project asks for a package of that name.
_FRAMEWORK = ("Microsoft.AspNetCore.", "Microsoft.Extensions.")
_OTHER_NAMESPACES = {
    "mstest": "microsoft.visualstudio.testtools",
    "mstest.testframework": "microsoft.visualstudio.testtools",
    "xunit.v3": "xunit",
}


def _projects(project: Project, path: str) -> Sequence[str]:
    """The project files nearest above a source file."""
    for folder in folders_above(path):
        if found := project.declaring(f"csproj-in:{folder}"):
            return found
    return ()


def _namespaces(package: str) -> set[str]:
    lowered = package.lower()
    stems = {lowered.removesuffix(suffix) for suffix in (".abstractions", ".core")}
    return {lowered, _OTHER_NAMESPACES.get(lowered, lowered), *stems} - {"system", "microsoft"}


class DotNet(Platform):
    name = "dotnet"

    def sees(self, project: Project, path: str, other: str, full_name: str) -> bool:
        ours, theirs = _projects(project, path), _projects(project, other)
        if not ours or not theirs or ours == theirs:
            return True
        for reach in (msbuild.reach(project, each) for each in ours):
            if reach.is_open or reach.projects.intersection(theirs) or other.startswith(reach.linked):
                return True
        return False

    def unit(self, project: Project, path: str) -> str:
        return next(iter(_projects(project, path)), "")

    def shared_imports(self, project: Project, path: str) -> Sequence[Import]:
        unit = self.unit(project, path)

        def compute() -> list[Import]:
            files = [
                other for other in project.declaring("dotnet-usings") if self.unit(project, other) == unit
            ]
            files += msbuild.with_imports(project, unit) if unit else []
            return [Import(*each) for other in files for each in project.entry(other, "usings") or ()]

        return project.memo(("global usings", unit), compute, [])

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        declared = {
            name for each in _projects(project, path) for name in msbuild.reach(project, each).packages
        }
        lowered = f"{dotted.lower()}."
        fits = {
            (len(space), space == name.lower(), name)
            for name in declared
            for space in _namespaces(name)
            if lowered.startswith(f"{space}.") and (not local or lowered == f"{name.lower()}.")
        }
        if fits:
            return names.package("nuget", max(fits)[2])
        if f"{dotted}.".startswith(_STANDARD + _FRAMEWORK):
            return Origin.STANDARD
        return Origin.LOCAL if local else Origin.UNKNOWN

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        """Methods are capitalised too, so a bare call says nothing of where it goes."""
        return dotted if dotted[:1].isupper() and (is_type or "." in dotted) else ""
