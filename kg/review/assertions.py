"""Go's `var _ Reader = (*File)(nil)`, where the type has lost or changed a method of that interface."""

import re
from collections.abc import Iterator

from kg.model import names
from kg.review.comparison import Break, Comparison
from kg.review.families import family_of
from kg.review.fitting import Signature
from kg.review.hiding import Hiding
from kg.review.surfaces import qualified

_ASSERTION = r"(?m)^(?:var |\t)_ +(\w+) += (?:&{0}\{{|{0}\{{|\(\*{0}\)\(|new\({0}\))"


def failed_assertions(comparison: Comparison) -> Iterator[Break]:
    """Only for an interface of the same package, whose methods are known."""
    hiding = Hiding(comparison)
    for path, was, now in comparison.kept():
        for method, old in was.signatures.items() if path.endswith(".go") else ():
            name, (type_, _, word) = names.symbol(path, method).name, method.rpartition(".")
            if not type_ or now.signatures.get(method) == old or hiding.may_hide_name(path, word):
                continue
            in_folder = comparison.after.files.files_in(path.rpartition("/")[0])
            mates = comparison.judged(mate for mate in in_folder if mate.endswith(".go"))
            own = _signatures(comparison, mates, method)
            for interface, location in _assertions(comparison, mates, type_):
                wanted = _signatures(comparison, mates, f"{interface}.{word}")
                if wanted and own and not any(signature in wanted for signature in own):
                    yield Break(name, f"no longer has the signature of {interface}.{word}", location)
                elif wanted and not own and _is_lost(comparison, name):
                    yield Break(name, comparison.fates.of(name), location)


def _assertions(comparison: Comparison, mates: list[str], type_: str) -> Iterator[tuple[str, str]]:
    """Each one's interface and location."""
    for path in mates:
        text = comparison.text(path)
        for found in re.finditer(_ASSERTION.format(re.escape(type_)), text):
            line = text.count("\n", 0, found.start()) + 1
            source = comparison.source(path)
            if source and any(use.line == line for use in source.uses(type_)):  # and not in a comment
                yield found[1], f"{path}:{line}"


def _signatures(comparison: Comparison, mates: list[str], method: str) -> list[Signature]:
    word = method.rpartition(".")[2]
    sources = (comparison.source(path) for path in mates if word in comparison.words(path))
    return [one for source in sources if source for one in source.definitions.signatures.get(method, ())]


def _is_lost(comparison: Comparison, name: str) -> bool:
    """No embedded type gives it."""
    owner, word = name.rpartition(".")[0], qualified(name).rpartition(".")[2]
    family = family_of(comparison, owner, word, with_heirs=False)
    return not (family.namesakes or family.may_conjure or family.has_unknown_base)
