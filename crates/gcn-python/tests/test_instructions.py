"""Instructions as objects."""

import json
import random
import re
from pathlib import Path

import gcn
import pytest


@pytest.mark.parametrize(
    ("target", "text", "operands", "modifiers", "reads", "writes"),
    [
        ("gfx900", "s_endpgm", [], [], "", ""),
        ("gfx900", "s_addc_u32 s0, s1, s1", ["s0", "s1", "s1"], [], "s1 scc", "s0 scc"),
        ("gfx900", "s_waitcnt vmcnt(0) lgkmcnt(1)", ["vmcnt(0) lgkmcnt(1)"], [], "", ""),
        (
            "gfx900",
            "s_getreg_b32 s0, hwreg(HW_REG_MODE, 1, 2)",
            ["s0", "hwreg(HW_REG_MODE, 1, 2)"],
            [],
            "hwreg(1)",
            "s0",
        ),
        ("gfx900", "s_mov_b32 m0, src_vccz", ["m0", "src_vccz"], [], "vcc_lo vcc_hi", "m0"),
        ("gfx900", "s_mov_b64 ttmp[0:1], src_shared_base", ["ttmp[0:1]", "src_shared_base"], [], "", "ttmp0 ttmp1"),
        (
            "gfx900",
            "exp mrt0 v0, off, off, off done",
            ["mrt0", "v0", "off", "off", "off"],
            ["done"],
            "v0 exec_lo exec_hi",
            "",
        ),
        ("gfx942", "buffer_wbl2 sc1", [], ["sc1"], None, ""),
        ("gfx942", "v_accvgpr_write_b32 a3, v1", ["a3", "v1"], [], "v1 exec_lo exec_hi", "a3"),
        ("gfx1100", "v_fmac_f32_e64 v0, -|v1|, s2 clamp", ["v0", "-|v1|", "s2"], ["clamp"], "v0 v1 s2 exec_lo", "v0"),
        ("gfx1100", "v_cmp_eq_u32_e32 vcc_lo, 1, v1", ["vcc_lo", "1", "v1"], [], "v1 exec_lo", "vcc_lo"),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v3",
            ["v0", "v2", "v1", "v3"],
            [],
            "v2 v3 exec_lo",
            "v0 v1",
        ),
    ],
)
def test_the_parts(target, text, operands, modifiers, reads, writes):
    [it] = gcn.instructions(gcn.assemble(text, target=target))
    assert (str(it), list(it.operands), list(it.modifiers)) == (text, operands, modifiers)
    assert it.second_mnemonic == ("v_dual_mov_b32" if "::" in text else None)
    assert reads is None or sorted(it.reads) == sorted(reads.split())
    assert sorted(it.writes) == sorted(writes.split())
    assert list(gcn.instructions(it.bytes, raw=True, target=target)) == [it]


def test_a_bank_is_followed_across_a_branch():
    source = "s_set_vgpr_msb 0x42\ns_branch next\nnext: v_mov_b32 v1, v2\ns_endpgm"
    move = list(gcn.instructions(gcn.assemble(source, target="gfx1250")))[2]
    assert (move.operands, move.reads, move.writes) == (("v1", "v2"), ("v514", "exec_lo"), ("v257",))


def test_words_that_are_no_instruction():
    found = list(gcn.instructions(b"\xff\xff\xff\xff\0\0\x81\xbf\1", raw=True, target="gfx900"))
    assert [(it.address, it.mnemonic, len(it.bytes)) for it in found] == [
        (0, None, 4),
        (4, "s_endpgm", 4),
        (8, None, 1),
    ]
    assert list(gcn.instructions(b"", raw=True, target="gfx900")) == []


def test_they_agree_with_the_listing(tool, kernel):
    source = kernel + ".type f,@function\nf: s_nop 0\nagain: s_cbranch_scc0 again\ns_setpc_b64 s[30:31]"
    Path("k.co").write_bytes(gcn.build(source, target="gfx1030").bytes)
    runs = json.loads(tool("gcn-objdump", "-d", "--json", "k.co"))["code_objects"][0]["disassembly"]
    listed = [(it["address"], it["bytes"], it["text"], it.get("target")) for run in runs for it in run["instructions"]]
    found = list(gcn.instructions("k.co"))
    assert [(it.address, it.bytes.hex(), it.text, it.branch_target) for it in found] == listed
    assert [(it.function, it.section) for it in (found[0], found[-1])] == [("k", ".text"), ("f", ".text")]
    assert [it.mnemonic for it in gcn.instructions("k.co", kernels="k")] == ["v_mov_b32", "s_endpgm"]


@pytest.mark.parametrize("target", ["gfx600", "gfx803", "gfx950", "gfx1030", "gfx1201", "gfx1250"])
def test_any_words_have_their_parts(target):
    code = random.Random(1).randbytes(40_000)
    found = list(gcn.instructions(code, raw=True, target=target))
    assert b"".join(it.bytes for it in found) == code
    for it in found:
        assert all(
            re.fullmatch(r"([sva]|ttmp)\d+|\w+_(lo|hi)|m0|scc|hwreg\(\d+\)", name) for name in it.reads + it.writes
        )
        if it.mnemonic and not it.second_mnemonic:
            assert it.text.replace(",", "").split()[1:] == " ".join(it.operands + it.modifiers).replace(",", "").split()
