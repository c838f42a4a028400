"""Office files that are locked with a password."""

import io
from typing import Any

import msoffcrypto
from msoffcrypto.exceptions import DecryptionError, InvalidKeyError

from deployments.errors import Refusal

# Excel and PowerPoint lock a file with these when it is only protected from changes, and open it unasked.
_BUILT_IN_PASSWORDS = "VelvetSweatshop", "/01Hannes Ruescher/01"
_MAX_SPINS = 10_000_000  # Rounds of hashing. The format allows no more, and Office uses a hundredth of them.
_NO_WAY = "The Office file is locked in a way that cannot be opened here. Save a copy without a password."


def unlocked(data: bytes, password: str | None) -> tuple[bytes, bool]:
    """The file in the clear, and whether that took the password."""
    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(data))
        if not file.is_encrypted():
            return data, False
    except Exception:  # The library knows only the formats since Office 97. The reader will judge the others.
        return data, False
    if isinstance(info := getattr(file, "info", None), dict) and info.get("spinValue", 0) > _MAX_SPINS:
        raise Refusal("locked_file", _NO_WAY)
    for tried in filter(None, [password, *_BUILT_IN_PASSWORDS]):
        if clear := _decrypted(file, tried):
            return clear, tried == password
    if password:
        raise Refusal("wrong_password", "The password does not open this Office file.")
    raise Refusal("password_required", "The Office file needs a password.")


def _decrypted(file: Any, password: str) -> bytes | None:
    try:
        file.load_key(password=password.encode(errors="replace").decode())
        file.decrypt(clear := io.BytesIO())
    except InvalidKeyError:
        return None
    except DecryptionError:
        raise Refusal("locked_file", _NO_WAY) from None
    return clear.getvalue()
