"""Runs one of ProPack's routines on a stream, in an emulator. docs/testing.md says how each is called.

Each machine returns the bytes where the payload should be, or None if the routine crashed, did not
end, or harmed the memory around its buffer.
"""

import ctypes
import functools
import io
import os
import random
import struct
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import unicorn
from py65.devices.mpu65c02 import MPU
from py65.memory import ObservableMemory
from pyboy import PyBoy
from unicorn import m68k_const, mips_const, x86_const
from unicorn.unicorn_py3.unicorn import Uc, UcError

Machine = Callable[[bytes, bytes, int, int], bytes | None]

SECONDS = 3
MOST_FRAMES = 1500
DONE = 0x42
GUARD = random.Random(1).randbytes(512)
BSNES = "/usr/lib/x86_64-linux-gnu/libretro/bsnes_mercury_accuracy_libretro.so"


def ends(cpu: Uc, start: int, end: int, counter: int) -> bool:
    try:
        cpu.emu_start(start, end, timeout=SECONDS * 1_000_000)
    except UcError:
        return False
    return bool(cpu.reg_read(counter) & 0xFFFF == end & 0xFFFF)


def start_68000(routine: bytes, source: int, target: int, key: int) -> Uc:
    """The routine lies at 0x8000, and returns to 0x1000."""
    cpu = Uc(unicorn.UC_ARCH_M68K, unicorn.UC_MODE_BIG_ENDIAN, m68k_const.UC_CPU_M68K_M68000)
    cpu.mem_map(0, 0x400000)
    cpu.mem_write(0x7FFC, struct.pack(">I", 0x1000) + routine)
    cpu.reg_write(m68k_const.UC_M68K_REG_SR, 0)
    cpu.reg_write(m68k_const.UC_M68K_REG_A7, 0x7FFC)
    cpu.reg_write(m68k_const.UC_M68K_REG_A0, source)
    cpu.reg_write(m68k_const.UC_M68K_REG_A1, target)
    cpu.reg_write(m68k_const.UC_M68K_REG_D0, key)
    return cpu


def amiga(routine: bytes, stream: bytes, length: int, key: int) -> bytes | None:
    buffer, size = 0x20000, max(length, len(stream))
    cpu = start_68000(routine, buffer, buffer, key)
    cpu.mem_write(buffer - len(GUARD), GUARD + stream.ljust(size, b"\0") + GUARD)
    ended = ends(cpu, 0x8000, 0x1000, m68k_const.UC_M68K_REG_PC)
    around = [cpu.mem_read(at, len(GUARD)) for at in (buffer - len(GUARD), buffer + size)]
    return bytes(cpu.mem_read(buffer, length)) if ended and all(it == GUARD for it in around) else None


def mega_drive(routine: bytes, stream: bytes, length: int, key: int) -> bytes | None:
    rom, ram, ram_size = 0x20000, 0xFF0000, 0x10000
    cpu = start_68000(routine, rom, ram, key)
    cpu.mem_map(ram, ram_size)
    cpu.mem_write(rom, stream)
    ended = ends(cpu, 0x8000, 0x1000, m68k_const.UC_M68K_REG_PC)
    return bytes(cpu.mem_read(ram, min(length, ram_size))) if ended else None


def pc(routine: bytes, stream: bytes, length: int, key: int) -> bytes | None:
    """The routine counts from 32 KiB below its buffer, which only a real 8086 can do from address 0."""
    ram, ram_size, code, stack, end = 0x1000, 0xA0000, 0xF000, 0xFF00, 0x8000
    cpu = Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_16)
    cpu.mem_map(0, 0x110000)
    cpu.mem_write(ram << 4, stream)
    cpu.mem_write(code << 4, routine)
    cpu.mem_write((code << 4) + stack, struct.pack("<7H", end, code, 0, ram, 0, ram, key))
    cpu.reg_write(x86_const.UC_X86_REG_CS, code)
    cpu.reg_write(x86_const.UC_X86_REG_SS, code)
    cpu.reg_write(x86_const.UC_X86_REG_SP, stack)
    ended = ends(cpu, code << 4, (code << 4) + end, x86_const.UC_X86_REG_IP)
    returned = cpu.reg_read(x86_const.UC_X86_REG_AX) == length & 0xFFFF
    return bytes(cpu.mem_read(ram << 4, min(length, ram_size))) if ended and returned else None


def mips(routine: bytes, stream: bytes, length: int, _key: int) -> bytes | None:
    code, source, target, end = 0x10000, 0x100000, 0x400000, 0x1000
    cpu = Uc(unicorn.UC_ARCH_MIPS, unicorn.UC_MODE_MIPS32)
    cpu.mem_map(0, 0x800000)
    cpu.mem_write(code, routine)
    cpu.mem_write(source, stream)
    cpu.reg_write(mips_const.UC_MIPS_REG_A0, source)
    cpu.reg_write(mips_const.UC_MIPS_REG_A1, target)
    cpu.reg_write(mips_const.UC_MIPS_REG_SP, 0x8000)
    cpu.reg_write(mips_const.UC_MIPS_REG_RA, end)
    return bytes(cpu.mem_read(target, length)) if ends(cpu, code, end, mips_const.UC_MIPS_REG_PC) else None


def lynx(routine: bytes, stream: bytes, length: int, _key: int) -> bytes | None:
    """The cartridge is a port that gives the next byte at each read."""
    code, target, port, end = 0x200, 0x700, 0xFCB2, 0x1F0
    cartridge, ram = iter(stream), [0] * 0x10000
    ram[code : code + len(routine)] = routine
    memory = ObservableMemory(ram)
    memory.subscribe_to_read([port], lambda _: next(cartridge, 0))
    cpu = MPU(memory, pc=code)
    cpu.x, cpu.y, cpu.sp = target & 0xFF, target >> 8, 0x80
    cpu.stPushWord(end - 1)
    for _ in range(400_000 + 300 * len(stream) + 20 * length):
        if cpu.step().pc == end:
            return bytes(ram[target : target + length])
    return None


def game_boy(routine: bytes, stream: bytes, length: int, _key: int) -> bytes | None:
    """With the display off, the video, cartridge and work RAM are one buffer."""
    rom, flag = bytearray(0x10000), 0xFFB0
    rom[0x100:0x103] = bytes.fromhex("c3 5001")
    rom[0x147:0x14A] = bytes.fromhex("1a 01 02")  # MBC5 with 8 KiB of RAM.
    rom[0x14D] = -sum(byte + 1 for byte in rom[0x134:0x14D]) & 0xFF
    # di; ld sp; display off; RAM on; ld hl, stream; ld de, buffer; call; set the flag; stay.
    driver = bytes.fromhex("f3 31feff af e040 3e0a ea0000 210040 110080 cd0002 3e42 e0b0 18fe")
    for at, part in [(0x150, driver), (0x200, routine), (0x4000, stream[:0xC000])]:
        rom[at : at + len(part)] = part
    console = PyBoy(io.BytesIO(rom), window="null", sound_emulated=False, log_level="CRITICAL", cgb=False)
    console.set_emulation_speed(0)
    ended = any(console.tick(10, False) and console.memory[flag] == DONE for _ in range(MOST_FRAMES // 10))
    result = bytes(console.memory[at] for at in range(0x8000, min(0x8000 + length, 0xE000)))
    console.stop(save=False)
    return result if ended else None


def in_bsnes(rom: bytes, frames: int) -> bytes | None:
    """Bank 0x7F, once the flag is set. The core keeps state and is noisy, so it needs a process of its own."""
    work_ram, flag = 2, 0x1000
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    core = ctypes.CDLL(os.environ.get("RNC_BSNES", BSNES))
    decline = ctypes.CFUNCTYPE(ctypes.c_size_t)(lambda: 0)
    for part in [
        "environment",
        "video_refresh",
        "audio_sample",
        "audio_sample_batch",
        "input_poll",
        "input_state",
    ]:
        getattr(core, f"retro_set_{part}")(decline)
    core.retro_get_memory_data.restype = ctypes.c_void_p
    core.retro_init()
    name, image = ctypes.create_string_buffer(b"check.sfc"), ctypes.create_string_buffer(rom)
    assert core.retro_load_game(
        struct.pack("PPNP", ctypes.addressof(name), ctypes.addressof(image), len(rom), 0)
    )
    ram = core.retro_get_memory_data(work_ram)
    # The RAM starts with random bytes.
    ctypes.memset(ram + flag, 0, 1)
    for _ in range(frames):
        core.retro_run()
        if ctypes.string_at(ram + flag, 1)[0] == DONE:
            return ctypes.string_at(ram + 0x10000, 0x10000)
    return None


def snes(is_hirom: bool, routine: bytes, stream: bytes, length: int, _key: int) -> bytes | None:
    """The stream starts a bank, and so does the buffer, which is bank 0x7F."""
    rom, first = bytearray(0x40000), 0x8000 * is_hirom
    source = "f40000 f4c100" if is_hirom else "f40080 f40100"
    # sei; native mode; 16 bits; stack; push the source and the target; jsl; set the flag; stay.
    driver = bytes.fromhex(f"78 18fb c230 a2ff1f 9a {source} f40000 f47f00 22009000 e220 a942 8f00107e 80fe")
    header = b"CHECK".ljust(21) + bytes([0x20 + is_hirom, 0, 8, 0, 1, 0x33, 0, 0xFF, 0xFF, 0, 0])
    parts = [(0, driver), (0x1000, routine), (0x7FC0, header), (0x7FFC, b"\0\x80"), (0x8000, stream)]
    for at, part in parts:
        rom[first + at : first + at + len(part)] = part
    with ProcessPoolExecutor(1) as process:
        bank = process.submit(in_bsnes, bytes(rom), 30 + (len(stream) + length) // 150).result()
    return bank and bank[:length]


MACHINES: dict[str, Machine] = {
    "68000": amiga,
    "megadrive": mega_drive,
    "8086": pc,
    "mips": mips,
    "snes": functools.partial(snes, True),
    "snes-lorom": functools.partial(snes, False),
    "gameboy": game_boy,
    "lynx": lynx,
}


def routine(target: str, method: int, key: int = 0) -> bytes:
    name = {"snes-lorom": "snes", "68000": "68000-key" if key else "68000"}.get(target, target)
    return (Path(os.environ["RNC_ROUTINES"]) / f"{name}-{1 if target == 'mips' else method}.bin").read_bytes()
