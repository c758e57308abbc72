"""Gradle build scripts, in Groovy or Kotlin. A script is never run, so only what is written out is read."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kg.model import names
from kg.model.redaction import without_secrets
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, beside, squashed
from kg.scan.manifests.gradle_catalog import accessor_of
from kg.scan.project import Project, folders_above, in_folder
from kg.scan.reader import Parsed, Sighting, Unresolved

_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|(?P<string>\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"
    r"|\"(?:\$\{[^}\n]{0,200}\}|[^\"\\\n]|\\.)*\"?|'(?:[^'\\\n]|\\.)*'?)"
    r"|(?P<word>[\w.]+)|(?P<sign>\S|\n)"
)
_COORDINATES = re.compile(r"([\w.-]+):([\w.-]+)(?::([^:@]*))?(?:[:@].*)?")
_CONTROL = frozenset({"if", "else", "for", "when", "try", "catch", "def", "val", "var", "ext", "println"})
_RUNTIME = ("api", "implementation", "compile", "runtime", "runtimeonly")
# What a row's ecosystem is until `link` has settled it.
_CATALOG, _PROJECT, _ACCESSOR, _COMPUTED = "catalog", "project", "accessor", "computed"
_ROOT_FOLDER = re.compile(r"^\$\{?(?:rootDir|settingsDir|rootProject\.projectDir)(?:\.\w*[pP]ath)?\}?/")
_SETTINGS = ("settings.gradle", "settings.gradle.kts")


class Token(NamedTuple):
    kind: str
    text: str  # a string's has no quotes
    line: int


def tokens(text: str) -> Iterator[Token]:
    """The words, strings and signs of Groovy, Kotlin or Scala, without comments."""
    line = 1
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind != "comment":
            yield Token(kind, match[0].strip("\"'") if kind == "string" else match[0], line)
        line += match[0].count("\n")


class _Block(NamedTuple):
    name: str = ""
    for_tests: bool = False  # it lies in a test source set, such as `commonTest { }`
    brackets: int = 0  # those that are open around it
    line: int = 0


def _open(outer: _Block, header: list[Token], brackets: int, line: int) -> _Block:
    """An `if` is no block of its own."""
    words = [token.text for token in header] or [""]
    name = "dependencies" if words[-1].endswith(".dependencies") else words[0]
    for_tests = outer.for_tests or any(re.search(r"^test$|Test\b", word) for word in words)
    return _Block(outer.name if name in ("if", "else", "for") else name, for_tests, brackets, line)


def _statements(text: str, problems: list[str]) -> Iterator[tuple[_Block, list[Token]]]:
    """Each statement with the block that it is in."""
    blocks = [_Block()]
    statement: list[Token] = []
    brackets = 0
    for token in tokens(text):
        sign = token.text if token.kind == "sign" else ""
        brackets = max(0, brackets + (sign in ("(", "[")) - (sign in (")", "]")))
        goes_on = brackets or (statement and statement[-1][:2] == ("sign", ","))
        if sign not in ("{", "}", ";") and (sign != "\n" or goes_on):
            statement += [token] if sign != "\n" else []
            continue
        if statement:
            yield blocks[-1], statement
        if sign == "{":
            blocks.append(_open(blocks[-1], statement, brackets, token.line))
            brackets = 0
        elif sign == "}" and len(blocks) > 1:
            brackets = blocks.pop().brackets
        elif sign == "}":
            problems.append(f"unexpected }} at line {token.line}")
        statement = []
    if statement:
        yield blocks[-1], statement
    if len(blocks) > 1:
        problems.append(f"the block opened at line {blocks[-1].line} is never closed")


def scope_of(configuration: str) -> str:
    lowered = configuration.lower()
    if re.search(r"^test|Test|^integration", configuration):
        return "test"
    if lowered in ("classpath", "kapt", "ksp", "annotationprocessor"):
        return "build"
    return "runtime" if lowered.endswith(_RUNTIME) else configuration


def _dependencies(statement: list[Token], variables: dict[str, str]) -> Iterator[Dependency]:
    head, rest = statement[0], [token for token in statement[1:] if token.kind != "sign"]
    assigns = statement[1:2] == [("sign", "=", head.line)]
    if head.kind == "sign" or head.text in _CONTROL or "." in head.text or assigns:
        return
    if head.text == "add" and rest:
        head, *rest = rest
    scope, texts = scope_of(head.text), [_value(token, variables) for token in rest]
    after = dict(zip((token.text if token.kind == "word" else "" for token in rest), texts[1:], strict=False))
    if "group" in after and "name" in after:
        version = after.get("version", "")
        yield Dependency("maven", f"{after['group']}/{after['name']}", version, scope, rest[0].line)
    elif "project" in after:
        yield Dependency(_PROJECT, after.get("path") or after["project"], "", scope, rest[0].line)
    elif "kotlin" in after:
        yield Dependency("maven", f"org.jetbrains.kotlin/kotlin-{after['kotlin']}", "", scope, rest[0].line)
    elif not {"files", "fileTree", "gradleApi", "gradleTestKit", "localGroovy"} & {
        token.text for token in rest
    }:
        yield from _arguments(rest, texts, scope)


def _arguments(arguments: list[Token], texts: list[str], scope: str) -> Iterator[Dependency]:
    for token, text in zip(arguments, texts, strict=True):
        if match := _COORDINATES.fullmatch(text):
            yield Dependency(
                "maven", f"{match[1]}/{match[2]}", without_secrets(match[3] or ""), scope, token.line
            )
        elif token.kind == "word" and text.startswith("projects."):
            path = text.removeprefix("projects").removesuffix(".dependencyProject").replace(".", ":")
            yield Dependency(_ACCESSOR, path, "", scope, token.line)
        elif token.kind == "word" and "." in text.strip("."):
            yield Dependency(
                _CATALOG, text.removesuffix(".get").removesuffix(".asProvider"), "", scope, token.line
            )
        elif "$" in text or (token.kind == "word" and len(arguments) == 1):
            yield Dependency(_COMPUTED, without_secrets(token.text), "", scope, token.line)


def _value(token: Token, variables: dict[str, str]) -> str:
    if token.kind == "word":
        return variables.get(token.text, token.text)
    return re.sub(
        r"\$\{([\w.]+)\}|\$(\w+)", lambda match: variables.get(match[1] or match[2], match[0]), token.text
    )


def _plugin(statement: list[Token]) -> Iterator[Dependency]:
    """A plugin with no version is Gradle's own, or is declared elsewhere."""
    match [token.text for token in statement if token.kind != "sign"]:
        case ["id" | "kotlin" as call, name, "version", version, *_]:
            name = name if call == "id" else f"org.jetbrains.kotlin.{name}"
            yield Dependency("maven", f"{name}/{name}.gradle.plugin", version, "build", statement[0].line)
        case ["alias", name, *_]:
            yield Dependency(_CATALOG, name, "", "build", statement[0].line)


def parse(path: str, text: str) -> Parsed:
    found: list[Dependency] = []
    variables: dict[str, str] = {}
    problems: list[str] = []
    for block, statement in _statements(text, problems):
        if [token.kind for token in statement[-3:]] == ["word", "sign", "string"] and statement[
            -2
        ].text == "=":
            variables[statement[-3].text.rpartition("ext.")[2]] = statement[-1].text
        elif block.name == "dependencies":
            listed = _dependencies(statement, variables)
            found += (each._replace(scope="test") if block.for_tests else each for each in listed)
        elif block.name == "plugins":
            found += _plugin(statement)
    result = parsed(found, "".join(problems[:1]))
    if posixpath.basename(path) in _SETTINGS:
        return result._replace(outline={**result.outline, **_included(text), **_catalogs(text)})
    return result


def _included(text: str) -> dict[str, list[str]]:
    """Where a settings script puts each project's build script, by the project's path and by its accessor."""
    folders: dict[str, str] = {}
    scripts: dict[str, str] = {}
    root: dict[str, list[str]] = {}
    for _, statement in _statements(text, []):
        words = [token.text.lstrip(".") for token in statement if token.kind == "word"]
        texts = [token.text for token in statement if token.kind == "string"]
        if words[:1] in (["include"], ["includeFlat"]):
            for name in (written.strip(":") for written in texts):
                folders[name] = name.replace(":", "/") if words[0] == "include" else f"../{name}"
        elif words[:1] == ["rootProject.name"] and texts:
            root = {f"{_ACCESSOR}:{squashed(texts[0])}": [".", "build.gradle"]}
        elif words[:1] in (["project"], ["findProject"]) and words[1:] and texts[1:]:
            name, value = texts[0].strip(":"), _ROOT_FOLDER.sub("", "/".join(texts[1:]))
            if words[1] in ("projectDir", "setProjectDir"):
                folders[name] = value
            elif words[1] in ("buildFileName", "setBuildFileName"):
                scripts[name] = value
            elif words[1] == "name" and name in folders:
                folders[f"{name.rpartition(':')[0]}:{value}".strip(":")] = folders.pop(name)
    return root | {
        key: [folder, scripts.get(name, "build.gradle")]
        for name, folder in folders.items()
        for key in (f"{_PROJECT}:{name}", f"{_ACCESSOR}:{squashed(name)}")
    }


def _catalogs(text: str) -> dict[str, Any]:
    """The catalogs that a settings script makes: each one's file, and the libraries that it adds itself."""
    found: dict[str, Any] = {}
    catalog = ""
    for block, statement in _statements(text, []):
        words = [token.text for token in statement if token.kind == "word"]
        texts = [token.text for token in statement if token.kind == "string"]
        if block.name == "versionCatalogs" or words[:1] == ["versionCatalogs.create"]:
            catalog = [*texts, *words, ""][0]
        elif catalog and words[:2] == ["from", "files"] and texts:
            found[f"{_CATALOG}:{catalog}"] = _ROOT_FOLDER.sub("", texts[0])
        elif catalog and words[:1] == ["library"] and (match := _COORDINATES.fullmatch(":".join(texts[1:3]))):
            version = match[3] or (texts[3] if words[1:] == [".version"] and texts[3:] else "")
            found[f"{_CATALOG}:{catalog}.{accessor_of(texts[0])}"] = [(f"{match[1]}/{match[2]}", version)]
    return found


def parsed(found: Sequence[Dependency], problem: str = "") -> Parsed:
    listed = sorted(
        {each[:2] for each in found if each.scope != "build" and each.ecosystem in ("maven", _CATALOG)}
    )
    return Parsed(outline={"packages": listed}, references=found, declares=["jvm-build"], problem=problem)


def _settings_for(project: Project, path: str) -> str:
    above = (in_folder(folder, file) for folder in folders_above(path) for file in _SETTINGS)
    return next(filter(project.has_file, above), _SETTINGS[0])


def _from_catalog(project: Project, path: str, accessor: str) -> Sequence[Sequence[str]]:
    """The names and versions behind `libs.some.alias`."""
    catalog, _, alias = accessor.partition(".")
    settings = _settings_for(project, path)
    if found := project.entry(settings, f"{_CATALOG}:{catalog}.{alias.lower()}"):
        return list(found)
    files = [in_folder(folder, f"gradle/{catalog}.versions.toml") for folder in folders_above(path)]
    if stated := project.entry(settings, f"{_CATALOG}:{catalog}"):
        files = [beside(settings, stated) or ""]
    for file in files:
        if found := project.entry(file, alias.lower()):
            return list(found)
    return ()


def packages(project: Project, path: str) -> list[str]:
    """The outside artifacts on a project's class paths, as `group/artifact`."""
    found = []
    for ecosystem, name in project.entry(path, "packages") or ():
        found += [name] if ecosystem == "maven" else [row[0] for row in _from_catalog(project, path, name)]
    return found


def _project_script(project: Project, path: str, named: Dependency) -> str:
    settings, name = _settings_for(project, path), named.name.strip(":")
    is_accessor = named.ecosystem == _ACCESSOR
    if stated := project.entry(settings, f"{named.ecosystem}:{squashed(name) if is_accessor else name}"):
        candidates = ["/".join(stated)]
    else:  # the settings compute their projects
        spellings = [name]
        if is_accessor:
            spellings += [re.sub(r"(?<=[a-z0-9])(?=[A-Z])", joint, name).lower() for joint in "-_"]
        elif not named.name.startswith(":"):  # a path from the project that names it
            spellings.insert(0, f"{posixpath.dirname(path)[len(posixpath.dirname(settings)) :]}/{name}")
        candidates = [f"./{spelling.replace(':', '/')}/build.gradle" for spelling in spellings]
    scripts = (beside(settings, candidate + end) for candidate in candidates for end in ("", ".kts"))
    return next((script for script in scripts if script and project.has_file(script)), "")


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    for each in (Dependency(*row) for row in references):
        if each.ecosystem in (_PROJECT, _ACCESSOR):
            if not (script := _project_script(project, path, each)):
                yield Unresolved("references", each.name, each.line)
            elif script != path:
                yield Sighting(names.file(path), "references", names.file(script), each.line)
        elif each.ecosystem == _CATALOG and (rows := _from_catalog(project, path, each.name)):
            settled = [Dependency("maven", name, version, each.scope, each.line) for name, version in rows]
            yield from declared.link(path, settled, project)
        elif each.ecosystem == "maven" and "$" not in each.name:
            yield from declared.link(path, [each], project)
        else:
            yield Unresolved("depends_on", each.name, each.line)
