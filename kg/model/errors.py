"""The failures that every door reports in the same way."""


class KgError(Exception):
    """A failure with a stable code and a sentence that names the cause and the way out."""

    exit_code = 2

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail

    def to_json(self) -> dict[str, str]:
        return {"error": self.code, "detail": self.detail}

    @staticmethod
    def unexpected(error: Exception) -> "KgError":
        """What a door says of a failure that the library did not foresee."""
        if isinstance(error, UnicodeEncodeError):
            return Refused("bad_text", "The input holds bytes that are not UTF-8.")
        if isinstance(error, OSError):
            return StoreError("system_error", f"{error.filename or 'The system'}: {error.strerror or error}.")
        advice = "Please report it; KG_DEBUG=1 shows where it happened."
        return StoreError("internal_error", f"kg failed with {type(error).__name__}: {error}. {advice}")


class Refused(KgError):
    """The request is wrong, and nothing was changed."""


class StoreError(KgError):
    """The store is missing, busy or damaged."""

    exit_code = 3


def unwritable(path: str, cause: object) -> StoreError:
    """The error for a failed write. `cause` is what the system, SQLite or Oxigraph said."""
    if is_lack_of_room(cause):
        advice = "Nothing is lost. Free some disk space and try again."
    else:
        advice = "Check its permissions, or name another folder with --db."
    said = getattr(cause, "strerror", None) or cause
    return StoreError("store_unwritable", f"{path} cannot be written ({said}). {advice}")


def is_lack_of_room(cause: object) -> bool:
    """Whether a failure is a full disk, by its words, since Oxigraph gives no error number."""
    signs = ("no space left", "not enough space", "quota", "file too large", "disk is full", "disk i/o error")
    return any(sign in str(cause).lower() for sign in signs)
