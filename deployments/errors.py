from typing import Literal

Code = Literal[
    "empty_file",
    "unknown_format",
    "damaged_file",
    "image_too_large",
    "password_required",
    "wrong_password",
    "invalid_request",
    "pages_out_of_range",
    "unsupported_option",
]


class Refusal(Exception):
    """A request that cannot be served as it is. The message tells its sender why."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
