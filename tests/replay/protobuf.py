"""Encodes protobuf by field numbers, so that the tests do not share the reader's own definitions."""
import struct


def varint(number):
    number %= 2 ** 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(key, value):
    """A dict is a message, a list is a repeated field, and a tuple is a packed list of numbers."""
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(key, item) for item in value)
    if isinstance(value, int):
        return varint(key << 3) + varint(value)
    if isinstance(value, float):
        return varint(key << 3 | 1) + struct.pack("<d", value)
    body = message(value) if isinstance(value, dict) else b"".join(map(varint, value)) if isinstance(value, tuple) else \
        value.encode() if isinstance(value, str) else value
    return varint(key << 3 | 2) + varint(len(body)) + body


def message(fields):
    return b"".join(field(key, value) for key, value in fields.items())
