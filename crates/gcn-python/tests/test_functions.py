"""Each function gives what its tool gives."""

import json
import os
import threading
import time
import typing
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import gcn
import pytest


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"features": ["+wavefrontsize64", "+cumode"]}, "--mattr=+wavefrontsize64,+cumode"),
        ({"code_object_version": 4}, "--code-object-version=4"),
        ({"syntax": "llvm-24"}, "--syntax=llvm-24"),
        ({"symbols": {"A": 2**64 - 1, "B": -2}}, "--defsym=A=-1 --defsym=B=-2"),
        ({"symbols": {"A": 0.125, "B": -0.0}}, "--defsym=A=0.125 --defsym=B=-0.0"),
        ({"symbols": {"A": Fraction(1, 8), "B": 4.0}}, "--defsym=A=0.125 --defsym=B=4.0"),
        ({"insert_waits": True}, "--insert-waits"),
        (
            {"preprocess": True, "defines": {"v7": "v8", "v0": 1.5}, "undefines": "v0"},
            "-xassembler-with-cpp -c -Dv7=v8",
        ),
        ({"debug_info": True, "dwarf5": True, "compilation_folder": "/a"}, "-g -gdwarf-5 -fdebug-compilation-dir=/a"),
    ],
)
def test_assemble(tool, kernel, racy, options, flags):
    source = Path("k.s")
    source.write_text(f"{kernel}{racy}v_mul_lo_u32 v2, v7, s8\n.ifdef A\n.quad A, B\n.endif")
    made = gcn.assemble(source, target="gfx1100", **options)
    assert made.bytes == tool("gcn-as", "--mcpu=gfx1100", *flags.split(), source, "-o", "-")
    assert made != gcn.assemble(source, target="gfx1100")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"kind": "relocatable"}, "-r"),
        ({"kind": "pie", "export_dynamic": True, "entry": "f"}, "-pie --export-dynamic --entry=f"),
        ({"gc_sections": True, "required": "f", "strip_all": True}, "--gc-sections -u f -s"),
        ({"build_id": True, "hash_style": "gnu", "soname": "k"}, "--build-id --hash-style=gnu -soname k"),
        ({"build_id": b"\x12\x34", "discard": "all"}, "--build-id=0x1234 -x"),
        ({"build_id": 8, "symbolic": "all"}, "--build-id=fast -Bsymbolic"),
        ({"bind_now": True, "no_relro": True, "max_page_size": 8192}, "-z now -z norelro -z max-page-size=8192"),
    ],
)
def test_link(tool, kernel, options, flags):
    for name, source in [("a.o", kernel), ("b.o", ".globl f\n.hidden f\nf: s_endpgm")]:
        Path(name).write_bytes(gcn.assemble(source, target="gfx942").bytes)
    assert gcn.link(["a.o", Path("b.o")], **options).bytes == tool("gcn-ld", "a.o", "b.o", *flags.split(), "-o", "-")


def test_link_names_its_inputs_and_reads_archives(tool):
    user = gcn.assemble(".data\n.quad table", target="gfx90a")
    with pytest.raises(gcn.Error) as raised:
        gcn.link({"user.o": user})
    assert raised.value.diagnostics[0].object == gcn.ObjectPlace("user.o", ".data", 0, "table")
    assert len(gcn.link(user, report_undefined="warning").warnings) == 1
    Path("lib").mkdir()
    for name in ["table", "spare"]:
        Path(f"lib/{name}.o").write_bytes(
            gcn.assemble(f".globl {name}\n.hidden {name}\n{name}: .long 1", target="gfx90a").bytes
        )
    for flags in ["rcs", "rcsT"]:
        tool("ar", flags, f"lib/{flags}.a", "lib/table.o", "lib/spare.o")
        linked = gcn.link_with_map([user, f"lib/{flags}.a"])
        assert "table" in linked.map
        assert "spare" not in linked.map


@pytest.mark.parametrize("kind", [gcn.AssembleOptions, gcn.LinkOptions, gcn.DumpOptions])
def test_the_declared_keywords_are_taken_and_described(kind):
    made = gcn.assemble(".gcn_kernel k\ns_endpgm\n.end_gcn_kernel", target="gfx900")
    function, value = {gcn.LinkOptions: (gcn.link, made), gcn.DumpOptions: (gcn.dump, made)}.get(
        kind, (gcn.build, gcn.recover_source(made))
    )
    assert function(value, **dict.fromkeys(kind.__annotations__)) == function(value)
    kin = [gcn.RuleOptions, gcn.CheckOptions] * (kind is not gcn.LinkOptions)
    kin += [gcn.ReadOptions, gcn.DiffOptions, gcn.DisassembleOptions] * (kind is gcn.DumpOptions)
    assert [name for name in kind.__annotations__ if not any(f"{name}:" in it.__doc__ for it in [kind, *kin])] == []


def test_inspect(tool, kernel):
    Path("k.co").write_bytes(gcn.build(kernel, target="gfx90a:xnack-").bytes)
    [code_object] = gcn.inspect("k.co")
    assert (code_object.target, code_object.version, code_object.is_linked) == ("gfx90a:xnack-", 6, True)
    [expected] = json.loads(tool("gcn-objdump", "--kernels", "--json", "k.co"))["code_objects"][0]["kernels"]
    figures = vars(code_object.kernels[0]).copy()
    assert figures.pop("arguments") == (gcn.Argument("n", "by_value", 0, 4),)
    assert figures == {name: expected[name] for name in figures}


def test_disassemble_and_dump(tool, kernel, racy):
    Path("k.co").write_bytes(gcn.build(kernel + racy, target="gfx942").bytes)
    assert gcn.disassemble("k.co") == tool("gcn-objdump", "-d", "k.co").decode()
    short = tool("gcn-objdump", "-d", "--kernel=k", "--no-show-raw-insn", "k.co").decode()
    assert gcn.disassemble("k.co", kernels="k", hide_encodings=True) == short
    assert str(gcn.dump("k.co")) == tool("gcn-objdump", "k.co").decode()
    tables = gcn.dump("k.co", views=["symbols", "notes"], json=True)
    assert (tables.text, tables.has_findings) == (
        tool("gcn-objdump", "-t", "--notes", "--json", "k.co").decode(),
        False,
    )
    assert gcn.dump("k.co", views="liveness").text == tool("gcn-objdump", "--liveness", "k.co").decode()
    assert gcn.dump("k.co", html=True).text == tool("gcn-objdump", "--html", "k.co", "-o", "-").decode()
    views = typing.get_args(gcn._options._VIEWS)
    assert [view for view in views if gcn.dump("k.co", views=view).has_findings] == ["check"]
    with pytest.warns(gcn.DiagnosticWarning, match="nowhere"):
        gcn.disassemble("k.co", symbols="nowhere")


def test_baselines_and_sarif(tool, racy):
    Path("k.co").write_bytes(gcn.build(racy.replace("v_mov", "s_nop 0\nv_mov"), target="gfx90a").bytes)
    assert gcn.check("k.co")[0].distance == gcn.Distance(2, is_exact=True, is_ahead=False)
    tool("gcn-objdump", "--check", "k.co", "--write-baseline", "known.json")
    assert gcn.make_baseline("k.co").bytes == Path("known.json").read_bytes()
    assert gcn.check("k.co", baseline="known.json") == []
    report = gcn.dump("k.co", views="check", baseline=Path("known.json"))
    assert (report.has_findings, report.baseline) == (False, gcn.AuditSummary(1, 0, 0, 0, 0))

    closer = gcn.build(racy, target="gfx90a", baseline="known.json")
    assert [(it.baseline, it.distance.instructions) for it in closer.warnings] == [("closer", 1)]
    log = gcn.sarif({"new.co": closer}, baseline="known.json")
    [result] = json.loads(log.text)["runs"][0]["results"]
    assert (log.has_findings, result["baselineState"]) == (True, "updated")

    with pytest.raises(gcn.Error, match="no baseline of gcn"):
        gcn.check("k.co", baseline="k.co")
    with pytest.raises(FileNotFoundError):
        gcn.check("k.co", baseline="missing.json")
    with pytest.raises(gcn.Error, match="goes with the view `check`"):
        gcn.dump("k.co", baseline="known.json")


def test_a_guess_is_a_suggestion() -> None:
    with pytest.raises(gcn.Error) as caught:
        gcn.assemble("COUNT = 1\n.if CONUT\n.endif", target="gfx90a")
    [error] = caught.value.diagnostics
    assert (error.kind, error.edits) == ("undefined-symbol", ())
    assert error.suggestions == (gcn.Suggestion("Change to `COUNT`", (gcn.TextEdit("<source>", 2, 5, 10, "COUNT"),)),)


def test_check_and_fix(racy):
    built = gcn.build(racy, target="gfx90a", check=True)
    assert built.warnings[0].edits == (gcn.TextEdit("<source>", 3, 1, 1, "s_waitcnt vmcnt(0)\n"),)
    [finding] = gcn.check(built, deny="all")
    assert (finding.name, finding.group, finding.denied, finding.function) == ("missing-wait", "all", True, "f")
    assert finding.cause == gcn.Site(".text", finding.at.address - 8, "global_load_dword v1, v[2:3], off")
    assert finding.edits == (gcn.CodeEdit("insert", ".text", finding.at.address, ("s_waitcnt vmcnt(0)",)),)
    assert gcn.check(built, allow={"missing-wait"}) == []
    with pytest.raises(gcn.Error, match="missing-wait"):
        gcn.build(racy, target="gfx90a", deny="missing-wait")
    with pytest.raises(gcn.Error, match="`inspect` gives"):
        gcn.check(gcn.bundle(built))
    fixed = gcn.fix(racy, target="gfx90a")
    assert (fixed.changes, fixed.remaining, gcn.check(gcn.build(fixed, target="gfx90a"))) == (1, (), [])


def test_a_bundled_kernel_is_patched(kernel):
    shipped = gcn.bundle([gcn.build(kernel, target=target) for target in ["gfx1100", "gfx942"]], compress=True)
    assert shipped.bytes.startswith(b"CCOB")
    original = gcn.inspect(shipped)[1]
    assert not gcn.diff(original, gcn.build(gcn.recover_source(original)))
    patch = gcn.build(gcn.recover_source(original).text.replace("v9, 0", "v9, 7"))
    patched = gcn.replace_in(shipped, patch)
    assert (patched.index, original.index, gcn.inspect(patched)[1].bytes) == (1, 1, patch.bytes)
    assert gcn.diff(shipped, patched)
    assert not gcn.diff(shipped, patched, targets="gfx11*")
    assert len(json.loads(gcn.diff(shipped, patched, json=True).text)["code_objects"]) == 1
    assert {it.code_object for it in gcn.instructions(patched) if "v9, 7" in it.text} == {1}
    with pytest.raises(gcn.Error, match="gfx1100"):
        gcn.replace_in(shipped, patch, index=0)
    assert gcn.replace_in(shipped, patch, index=0, allow="all").index == 0


def test_reference_texts(tool):
    assert gcn.list_targets() == tool("gcn-as", "--list-targets").decode()
    assert gcn.explain("v_fma_f32", target="gfx900") == tool("gcn-as", "--mcpu=gfx900", "--explain=v_fma_f32").decode()


def test_threads_get_their_own_results():
    def job(count):
        return gcn.build(".rept COUNT * 50\nv_mov_b32 v0, COUNT\n.endr", target="gfx942", symbols={"COUNT": count})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(16))) == list(map(job, range(16)))


def test_the_gil_is_released():
    """The build waits for a file that only another thread of Python writes."""
    os.mkfifo("late.inc")

    def write():
        time.sleep(0.1)
        Path("late.inc").write_text("s_endpgm")

    threading.Thread(target=write, daemon=True).start()
    assert "s_endpgm" in gcn.disassemble(gcn.build('.include "late.inc"', target="gfx900", include_folders=[]))
