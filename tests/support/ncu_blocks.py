"""Takes a real .ncu-rep file apart, and puts its launches together again inside NVTX ranges.

The format is "Report File Format" in ncu's manual, and the field numbers are those of the
definitions in its extras/FileFormat.
"""

import struct

SOURCES, RESULTS, PAYLOAD_SIZE = 1, 2, 5
FUNCTION_NAME, NVTX_STATE = 6, 21
VARINT, SIZED = 0, 2
FIXED_BYTES = {1: 8, 5: 4}


class Report:
    """`head`, then any run of `launch(0, …)`, `launch(1, …)`, is a whole report."""

    def __init__(self, data):
        _, position = _take_sized(data, 4)
        self.head = data[:position]
        self._launches = []
        before = b""
        while position < len(data):
            start = position
            header, position = _take_sized(data, position)
            numbers = {number: value for number, value, _ in _fields(header)}
            payload = data[position : position + numbers.get(PAYLOAD_SIZE, 0)]
            position += len(payload)
            if numbers.get(RESULTS):
                assert (numbers[RESULTS], numbers.get(SOURCES, 0)) == (1, 0)
                self._launches.append((before, header, _take_sized(payload, 0)[0]))
                before = b""
            else:
                before += data[start:position]
        # The session's details, which ncu writes after a launch.
        self._details = before

    def name(self, number):
        result = self._launches[number % len(self._launches)][2]
        return next(value for field, value, _ in _fields(result) if field == FUNCTION_NAME).decode()

    def launch(self, number, ranges):
        """The blocks of a launch inside the start/end ranges [(domain, name)]. Past the report's
        last launch, they begin again. With None, only what later launches need of them."""
        before, header, result = self._launches[number % len(self._launches)]
        if ranges is None:
            header, payload = _replace(header, RESULTS, 0), b""
        else:
            payload = _sized(_replace(result, NVTX_STATE, _nvtx_state(ranges)))
        block = _sized(_replace(header, PAYLOAD_SIZE, len(payload))) + payload
        if number >= len(self._launches):
            return block
        return before + (self._details if number == 0 else b"") + block


def _nvtx_state(ranges):
    domains = ["<default domain>", *sorted({domain for domain, _ in ranges if domain})]
    state = b""
    for number, domain in enumerate(domains):
        state += _field(1, _field(1, number) + _field(2, domain.encode()))
        inside = [
            _field(3, _field(1, each) + _field(2, name.encode()))
            for each, (owner, name) in enumerate(ranges)
            if (owner or domains[0]) == domain
        ]
        state += _field(3, _field(1, number) + b"".join(inside))
    return state + _field(4, 0)


def _take_sized(data, position):
    end = position + 4 + struct.unpack_from("<I", data, position)[0]
    return data[position + 4 : end], end


def _sized(data):
    return struct.pack("<I", len(data)) + data


def _take_varint(data, position):
    value = shift = 0
    while True:
        value |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if data[position - 1] < 0x80:
            return value, position


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _fields(message):
    """Each field's number, value and bytes."""
    position = 0
    while position < len(message):
        start = position
        tag, position = _take_varint(message, position)
        if tag & 7 == VARINT:
            value, position = _take_varint(message, position)
        else:
            size = FIXED_BYTES.get(tag & 7)
            if size is None:
                size, position = _take_varint(message, position)
            value, position = message[position : position + size], position + size
        yield tag >> 3, value, message[start:position]


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3 | VARINT) + _varint(value)
    return _varint(number << 3 | SIZED) + _varint(len(value)) + value


def _replace(message, number, value):
    kept = (whole for each, _, whole in _fields(message) if each != number)
    return b"".join(kept) + _field(number, value)
