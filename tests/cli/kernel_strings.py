"""The assertions in a library's GPU code, which is compressed and so hidden from `strings`."""

import ctypes
import mmap
import re
import struct
from pathlib import Path

FATBIN = struct.pack("<IH", 0xBA55ED50, 1)
MACHINE_CODE = 2
# __assert_fail takes a function's name and a file's beside the expression.
NO_EXPRESSION = re.compile(r"^/|^\w+$|^operator\(\)$|\[with |lambda|^(?:void|auto|static) ")


def mapped(path):
    with Path(path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def section(elf, name):
    """Where it starts and ends."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    count, of_names = struct.unpack_from("<HH", elf, 0x3C)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]
    for at, start, size in headers:
        at += headers[of_names][1]
        if elf[at : at + len(name) + 1] == name + b"\0":
            return start, start + size
    return 0, 0


def cubins(library):
    """The first of each source file: those for other architectures have the same strings."""
    decompress = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    decompress.restype = ctypes.c_size_t
    at, end = section(library, b".nv_fatbin")
    while (at := library.find(FATBIN, at, end)) >= 0:
        header, size = struct.unpack_from("<6xHQ", library, at)
        entry, at = at + header, at + header + size
        while entry < at:
            kind, header, size, packed, whole = struct.unpack_from("<H2xIQI36xQ", library, entry)
            if kind == MACHINE_CODE:
                cubin = ctypes.create_string_buffer(whole)
                data = library[entry + header : entry + header + packed]
                assert decompress(cubin, whole, data, packed) == whole
                yield cubin.raw
                break
            entry += header + size


def assertions(path):
    """The expressions, each with the names of the source files that it may stand in."""
    found = {}
    for cubin in cubins(mapped(path)):
        if b"__assertfail" not in cubin:
            continue
        start, end = section(cubin, b".nv.global.init")
        parts = cubin[start:end].split(b"\0")
        texts = [part.decode() for part in parts if re.fullmatch(rb"[ -~\n]{5,}", part)]
        files = {Path(text).name for text in texts if text.startswith("/")}
        for text in texts:
            if not NO_EXPRESSION.search(text):
                found.setdefault(text, set()).update(files)
    return found
