"""The kinds of error. The state machines match them by class name, so none has a subclass."""

from typing import final

NO_FREE_CALL = "NoFreeCall"  # the `aws_code` of a direct call that is refused because the account has ten running


class DocweirError(Exception):
    """An error whose message can be shown to a user. It never quotes a document's text, as it is logged."""

    def __init__(self, *args: object, aws_code: str = "") -> None:
        """`aws_code` is the error code of the AWS call that failed, if that was the cause."""
        super().__init__(*args)
        self.aws_code = aws_code

    def __str__(self) -> str:
        return "\n".join(self.lines)

    @property
    def lines(self) -> list[str]:
        """Return the message's lines, one for each argument. A line break inside one comes from a file's name."""
        return [str(line) for line in self.args]


@final
class Retry(DocweirError):
    """A throttle, a timeout or a busy sync: the same call can succeed later."""


@final
class Misconfigured(DocweirError):
    """The deployment is wrong. An operator has to act, and the document waits."""


@final
class UsageError(DocweirError):
    """The caller made a mistake, such as naming a key that does not exist. Nothing is wrong with the deployment."""


@final
class Hold(DocweirError):
    """The content or its policy is wrong, so trying again is useless until something changes."""

    def __init__(self, code: str, reason: str, repair: str) -> None:
        """`code` is a `HoldCode`. `reason` and `repair` are whole sentences."""
        super().__init__(code, reason, repair)
        self.code, self.reason, self.repair = code, reason, repair

    def __str__(self) -> str:
        return f"{self.code}: {self.reason} Repair: {self.repair}"

    @property
    def lines(self) -> list[str]:
        return [str(self)]
