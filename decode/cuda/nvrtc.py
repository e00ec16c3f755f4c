"""Compiles the kernels with NVRTC, which needs no GPU: nvrtc.py LIBNVRTC KERNEL.cu..."""

import ctypes
import sys
from pathlib import Path

ENTRY_POINTS = [b"sgc_mask_32", b"sgc_mask_16", b"sgc_draw"]
# No option is how sgc-decode calls it. A real architecture takes it on to machine code.
TARGETS = [[], [b"-arch=sm_75"], [b"-arch=sm_90"], [b"-arch=sm_120"]]


def output(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, kind: str) -> bytes:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{kind}")(program, buffer)
    return buffer.raw


def main() -> None:
    nvrtc = ctypes.CDLL(sys.argv[1])
    source = b"".join(Path(path).read_bytes() for path in sys.argv[2:])
    for options in TARGETS:
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
        array = (ctypes.c_char_p * len(options))(*options)
        if nvrtc.nvrtcCompileProgram(program, len(options), array) != 0:
            sys.exit(output(nvrtc, program, "ProgramLog").decode())
        kind = "CUBIN" if options else "PTX"
        code = output(nvrtc, program, kind)
        if not all(name in code for name in ENTRY_POINTS):
            sys.exit(f"an entry point is missing from the {kind}")
        print(f"{b' '.join(options).decode() or 'default'}: {len(code)} bytes of {kind}")


if __name__ == "__main__":
    main()
