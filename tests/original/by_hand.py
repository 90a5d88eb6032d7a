"""Streams that rnc refuses to write."""

import struct

# Literals, then a match's length and distance. A chunk's last group has length 0.
Group = tuple[bytes, int, int]


def crc(data: bytes) -> int:
    value = 0
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ 0xA001 * (value & 1)
    return value


def seal(method: int, payload: bytes, packed: bytes, chunks: int, leeway: int = 8) -> bytes:
    fields = method, len(payload), len(packed), crc(payload), crc(packed), leeway, chunks
    return b"RNC" + struct.pack(">BIIHHBB", *fields) + packed


def method1(chunks: list[list[Group]], classes: int = 16) -> tuple[bytes, bytes]:
    """The stream and its payload. All the classes of a table have codes of one length."""
    packed, payload = bytearray(), bytearray()
    word_at, used, width = 0, 16, (classes - 1).bit_length()

    def put(number: int, count: int) -> None:
        nonlocal word_at, used
        for bit in range(count):
            if used == 16:
                word_at, used = len(packed), 0
                packed.extend(bytes(2))
            packed[word_at + used // 8] |= (number >> bit & 1) << used % 8
            used += 1

    def put_value(value: int) -> None:
        put(int(f"{value.bit_length():0{width}b}"[::-1], 2), width)
        put(value, value.bit_length() - 1)

    put(0, 2)
    for groups in chunks:
        for _ in range(3):
            put(classes, 5)
            for _ in range(classes):
                put(width, 4)
        put(len(groups), 16)
        for literals, length, distance in groups:
            put_value(len(literals))
            packed.extend(literals)
            payload.extend(literals)
            if length:
                put_value(distance - 1)
                put_value(length - 2)
            for _ in range(length):
                payload.append(payload[-distance])
    return seal(1, bytes(payload), bytes(packed), len(chunks)), bytes(payload)


def method2_run(length: int) -> tuple[bytes, bytes]:
    """A literal, a long match of it, and the end mark."""
    payload = b"a" * (1 + length)
    return seal(2, payload, bytes([0b0001_1110, payload[0], length - 8, 0, 0b1111_0000, 0]), 1), payload
