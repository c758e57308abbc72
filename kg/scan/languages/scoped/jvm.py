"""The JVM, where Java, Kotlin and Scala see each other's types, and imports come from Maven artifacts."""

import re
from collections.abc import Iterable, Sequence

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.scoped.platform import Origin, Platform, words_in
from kg.scan.languages.scoped.records import CALL, NAME, Step
from kg.scan.manifests import gradle, maven
from kg.scan.project import Project, folders_above

_STANDARD = re.compile(
    r"(java|jdk|sun|android|dalvik|kotlin|platform|kotlinx\.cinterop|org\.w3c\.dom|org\.xml\.sax|org\.ietf\.jgss"
    r"|scala(?!\.(xml|meta|scalajs|scalanative|util\.parsing)\b)"
    r"|com\.sun\.(java|jdi|management|net|nio|security|source|tools)"
    r"|javax\.(accessibility|annotation\.processing|crypto|imageio|lang|management|naming|net|print|rmi|script"
    r"|security|smartcardio|sound|sql|swing|tools|transaction\.xa|xml(?!\.(bind|soap|ws)\b)))(\.|$)"
)
# Scala imports `scala._`, so its standard packages and classes need no prefix.
_IN_SCALA = re.compile(r"[A-Z]|(annotation|collection|compat|concurrent|language|math|reflect|sys|util)\b")
_JAVA_LANG = words_in("""
    Appendable ArithmeticException ArrayIndexOutOfBoundsException AssertionError CloneNotSupportedException
    AutoCloseable Boolean Byte CharSequence Character Class ClassCastException ClassLoader
    ClassNotFoundException Cloneable Comparable Double Enum Error Exception Float IllegalAccessException
    IllegalArgumentException IllegalStateException IndexOutOfBoundsException Integer InterruptedException
    Iterable Long Math NoSuchMethodException NullPointerException Number NumberFormatException Object
    Process ProcessBuilder Runnable Runtime RuntimeException SecurityException Short StackWalker StrictMath
    String StringBuffer StringBuilder System Thread ThreadLocal Throwable UnsupportedOperationException
""")
# Artifacts whose names do not spell their package. The longest prefix wins; "" leaves it to the manifests.
_WELL_KNOWN = {
    "com.google.common": "com.google.guava/guava",
    "com.google.common.flogger": "com.google.flogger/flogger",
    "com.google.common.jimfs": "com.google.jimfs/jimfs",
    "com.google.common.testing": "com.google.guava/guava-testlib",
    "com.google.common.collect.testing": "com.google.guava/guava-testlib",
    "com.google.common.truth": "com.google.truth/truth",
    "com.google.gson": "com.google.code.gson/gson",
    "com.google.inject": "com.google.inject/guice",
    "com.fasterxml.jackson.annotation": "com.fasterxml.jackson.core/jackson-annotations",
    "com.fasterxml.jackson.core": "com.fasterxml.jackson.core/jackson-core",
    "com.fasterxml.jackson.databind": "com.fasterxml.jackson.core/jackson-databind",
    "com.github.benmanes.caffeine": "com.github.ben-manes.caffeine/caffeine",
    "com.sun.jna": "net.java.dev.jna/jna",
    "com.zaxxer.hikari": "com.zaxxer/HikariCP",
    "junit": "junit/junit",
    "lombok": "org.projectlombok/lombok",
    "org.apache.commons.cli": "commons-cli/commons-cli",
    "org.apache.commons.codec": "commons-codec/commons-codec",
    "org.apache.commons.io": "commons-io/commons-io",
    "org.apache.commons.lang": "commons-lang/commons-lang",
    "org.apache.commons.lang3": "org.apache.commons/commons-lang3",
    "org.apache.commons.logging": "commons-logging/commons-logging",
    "org.joda.time": "joda-time/joda-time",
    "org.junit": "junit/junit",
    "org.junit.jupiter": "",
    "org.junit.platform": "",
    "org.junit.vintage": "",
    "org.slf4j": "org.slf4j/slf4j-api",
    "org.slf4j.bridge": "org.slf4j/jul-to-slf4j",
    "org.yaml.snakeyaml": "org.yaml/snakeyaml",
}
# What these are taken for when no manifest in the repository says otherwise.
_USUAL = {
    "jakarta.persistence": "jakarta.persistence/jakarta.persistence-api",
    "jakarta.servlet": "jakarta.servlet/jakarta.servlet-api",
    "jakarta.validation": "jakarta.validation/jakarta.validation-api",
    "javax.inject": "javax.inject/javax.inject",
    "org.assertj.core": "org.assertj/assertj-core",
    "org.junit.jupiter.api": "org.junit.jupiter/junit-jupiter-api",
    "org.mockito": "org.mockito/mockito-core",
    "org.mockito.junit.jupiter": "org.mockito/mockito-junit-jupiter",
    "org.mockito.kotlin": "org.mockito.kotlin/mockito-kotlin",
    "org.springframework.beans": "org.springframework/spring-beans",
    "org.springframework.context": "org.springframework/spring-context",
    "org.springframework.core": "org.springframework/spring-core",
    "org.springframework.http": "org.springframework/spring-web",
    "org.springframework.stereotype": "org.springframework/spring-context",
    "org.springframework.test": "org.springframework/spring-test",
    "org.springframework.web.bind": "org.springframework/spring-web",
    "org.springframework.web.servlet": "org.springframework/spring-webmvc",
}
# Words of an artifact's name that say nothing of its packages.
_FILLER = frozenset({"all", "api", "core", "java", "jvm", "ktx", "lib", "library", "sdk"})
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "build.sbt")


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"_(2\.\d+|3)$", "", text.lower()))


def _fit(package: Sequence[str], coordinates: str) -> tuple[int, int] | None:
    """How well `group/artifact` spells a package: leading parts shared with the group, and words matched."""
    group_id, _, artifact = coordinates.partition("/")
    group = group_id.lower().replace("-", "").replace("_", "").split(".")
    words = [word for word in _words(artifact) if word not in _FILLER]
    shared = next((i for i, part in enumerate(group) if i >= len(package) or package[i] != part), len(group))

    def spelled(word: str, parts: Sequence[str]) -> bool:  # `errorprone` spells `error_prone`
        runs = {
            "".join(words[a:b]) for a in range(len(words)) for b in range(a + 1, a + 5) if word in words[a:b]
        }
        return any(part in runs or part.rstrip("0123456789") in runs for part in parts)

    if shared == len(group):
        telling = [w for w in words if not (spelled(w, group) or any(part.startswith(w) for part in group))]
        # `spring-core` is one of many in its group, and holds only what its name says.
        is_one_of_many = artifact.endswith("-core") and not telling and group[-1] not in words
        fits = all(spelled(word, package) for word in telling) and (not is_one_of_many or "core" in package)
        return (shared, len(telling)) if fits else None
    is_related = shared >= 2 or package[0] in group[1:]  # as `okhttp3` is to `com.squareup.okhttp3`
    return (shared, len(words)) if is_related and words and all(spelled(w, package) for w in words) else None


def _best(package: Sequence[str], declared: Iterable[str]) -> str:
    fits = {name: fit for name in declared if (fit := _fit(package, name))}
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else ""


def _declared(project: Project, manifests: Iterable[str]) -> set[str]:
    def read(path: str) -> list[str]:
        reader = maven if path.lower().endswith(".xml") else gradle
        return project.memo(("jvm packages", path), lambda: reader.packages(project, path), [])

    return {name for path in manifests for name in read(path)}


def _listed(table: dict[str, str], package: str) -> str:
    return table.get(
        max((each for each in table if f"{package}.".startswith(f"{each}.")), key=len, default=""), ""
    )


def _artifact(project: Project, manifests: tuple[str, ...], package: str) -> str:
    parts = package.lower().replace("_", "").split(".")
    return (
        _listed(_WELL_KNOWN, package)
        or _best(parts, _declared(project, manifests))
        or _best(parts, _declared(project, project.declaring("jvm-build")))  # through another module
        or _listed(_USUAL, package)
    )


def _source_set(path: str) -> tuple[str, str]:
    """The module and the source set of `module/src/set/...`, or else the folder."""
    module, found, rest = f"/{path}".partition("/src/")
    return (module, rest.partition("/")[0]) if found else (path.rpartition("/")[0], "")


class Jvm(Platform):
    name = "jvm"

    def sees(self, project: Project, path: str, other: str, full_name: str) -> bool:
        (module, source_set), (other_module, other_set) = _source_set(path), _source_set(other)
        if source_set == "main" and other_set == "test":
            return False
        # Unrelated programs share the unnamed package, so it reaches no further than a module and its tests.
        folders = {
            each for each in (module, other_module) if each.rpartition("/")[2] not in ("test", "tests")
        }
        return "." in full_name or len({each.strip("/") for each in folders}) <= 1

    def synonyms(self, step: Step) -> list[Step]:
        """Kotlin reads Java's getter as a property, and Java reads Kotlin's property through a getter."""
        if step.mode == NAME:
            getter = step.name if step.name.startswith("is") else f"get{step.name[:1].upper()}{step.name[1:]}"
            return [Step(getter, CALL, 0)]
        accessor = re.fullmatch(r"[gs]et([A-Z])(\w*)", step.name)
        return [Step(accessor[1].lower() + accessor[2])] if accessor and step.arguments <= 1 else []

    def namespace_of(self, dotted: str) -> str:
        package = re.split(r"\.(?=[A-Z])", dotted)[0]
        return package if package != dotted else dotted.rpartition(".")[0]

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        if local:
            return Origin.LOCAL
        if _STANDARD.match(dotted) or (path.endswith((".scala", ".sc")) and _IN_SCALA.match(dotted)):
            return Origin.STANDARD
        package = re.split(r"\.(?=[A-Z])", dotted)[0]
        above = (f"{folder}/{name}".lstrip("/") for folder in folders_above(path) for name in _BUILD_FILES)
        manifests = tuple(filter(project.has_file, above))
        artifact = project.memo(
            ("artifact", manifests, package), lambda: _artifact(project, manifests, package), ""
        )
        return names.package("maven", artifact) if artifact else Origin.UNKNOWN

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        if path.lower().endswith(".java"):
            if dotted.partition(".")[0] in _JAVA_LANG:
                return f"java.lang.{dotted}"
            if dotted[:1].isupper():  # only a wildcard can bring it from outside
                imports = project.entry(path, "scope:")[-1]
                return dotted if any(not alias for alias, *_ in imports) else ""
        if dotted[:1].islower() and re.search(r"\w\.\w+\.[A-Z]", dotted):
            local = bool(project.declaring(f"jvm-namespace:{self.namespace_of(dotted)}"))
            return (
                "" if self.origin(project, path, dotted, local) in (Origin.LOCAL, Origin.UNKNOWN) else dotted
            )
        return super().unimported(project, path, dotted, is_type)
