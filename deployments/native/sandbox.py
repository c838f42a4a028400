"""Keeping a program from the network and from the machine's files, by Linux's seccomp and Landlock.

Both need no privileges, hold for the calling thread and whatever it starts, and cannot be lifted.
"""

import ctypes
import os
import platform
import socket
import struct
from collections.abc import Iterable
from errno import EACCES, ENOSYS
from pathlib import Path

# As the kernel's headers number them:
_SOCKET_CALL = {"x86_64": 41, "aarch64": 198}
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _PATH_BENEATH, _ASK_VERSION = 2, 4, 1, 1
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_LOAD, _IF_EQUAL, _RETURN, _ALLOW, _FAIL = 0x20, 0x15, 0x06, 0x7FFF0000, 0x00050000
_CALL_AT, _FIRST_ARGUMENT_AT = 0, 16


def is_available() -> bool:
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION) > 0
    except OSError:
        return False


def confine_this_thread(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    """It can then open only the files within these, and no socket but a Unix one."""
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _deny_network()
    both = _READ_FILE | _WRITE_FILE
    ruleset = _call("syscall", _CREATE_RULESET, handled := struct.pack("Q", both), len(handled), 0)
    try:
        for path, access in (dict.fromkeys(readable, _READ_FILE) | dict.fromkeys(writable, both)).items():
            if path.exists():
                _allow(ruleset, path, access)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, access: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", access, descriptor), 0)
    finally:
        os.close(descriptor)


def _deny_network() -> None:
    program = [  # An instruction, how many to skip if it holds, how many if it does not, and its value.
        (_LOAD, 0, 0, _CALL_AT),
        (_IF_EQUAL, 0, 3, _SOCKET_CALL[platform.machine()]),
        (_LOAD, 0, 0, _FIRST_ARGUMENT_AT),
        (_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _FAIL | EACCES),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    _call("prctl", _SET_SECCOMP, _MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _call(function: str, *arguments: int | bytes) -> int:
    if platform.system() != "Linux" or platform.machine() not in _SOCKET_CALL:
        raise OSError(ENOSYS, os.strerror(ENOSYS))
    values = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    if (result := int(getattr(ctypes.CDLL(None, use_errno=True), function)(*values))) < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
