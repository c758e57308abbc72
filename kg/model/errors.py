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


class Refused(KgError):
    """The request is wrong, and nothing was changed."""


class StoreError(KgError):
    """The store is missing, busy or damaged."""

    exit_code = 3
