"""Strings, buffers and paths, and what is raised for the wrong ones."""

import array
import mmap
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gcn
import pytest


def texts(code_object):
    return [instruction.text for instruction in gcn.instructions(code_object)]


def test_every_form_of_a_source_gives_the_same_bytes(kernel):
    data = kernel.encode()
    Path("k.s").write_bytes(data)
    [entry] = os.scandir(b".")
    saved = b"\xef\xbb\xbf; caf\xe9\r\n" + data.replace(b"\n", b"\r\n").rstrip()
    forms = [data, bytearray(data), memoryview(b"xx" + data)[2:], array.array("B", data), Path("k.s"), entry]
    forms += [saved, saved.decode(errors="surrogateescape")]
    assert {gcn.build(form, target="gfx942") for form in forms} == {gcn.build(kernel, target="gfx942")}


def test_every_form_of_a_code_object_is_read(kernel):
    built = gcn.build(kernel, target="gfx942")
    Path("k.co").write_bytes(built.bytes)
    spread = bytearray(2 * len(built.bytes))
    spread[::2] = built.bytes
    with open("k.co", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        forms = ["k.co", Path("k.co"), built, gcn.inspect(built)[0], bytes(built), mapped, memoryview(spread)[::2]]
        for form in [*forms, array.array("I", built.bytes)]:
            assert gcn.inspect(form)[0].bytes == built.bytes
            assert gcn.bundle(form) == gcn.bundle([form]) == gcn.bundle(iter([built]))


def test_a_file_is_read_as_the_tool_reads_it(tool):
    Path("dir é").mkdir()
    Path("dir é/a.h").write_text("#define REST s_sleep\n")
    Path("dir é/b.inc").write_text(".set COUNT, 3\n")
    source = Path("dir é/k.S")
    source.write_text('#include "a.h"\n.include "b.inc"\nREST COUNT + MORE\n')
    made = gcn.assemble(source, target="gfx90a", defines={"MORE": True}, debug_info=True)
    assert texts(made) == ["s_sleep 4"]
    assert made.bytes == tool("gcn-as", "--mcpu=gfx90a", "-DMORE", "-g", source, "-o", "-")
    text = gcn.build("REST 1", target="gfx90a", name=source, preludes=Path("dir é/a.h"), include_folders=[])
    assert texts(text) == ["s_sleep 1"]


def test_text_opens_files_only_on_request():
    Path("inc").mkdir()
    for folder in ["inc", "."]:
        Path(folder, f"{len(folder)}.inc").write_text("s_sleep 1")
    with pytest.raises(gcn.Error, match="keyword `include_folders`"):
        gcn.build('.include "1.inc"', target="gfx900")
    for folders in ["inc", Path("inc"), [Path("none"), "inc"]]:
        assert texts(gcn.build('.include "3.inc"', target="gfx900", include_folders=folders)) == ["s_sleep 1"]
    includes = {"3.inc": "s_sleep 2", "end": bytearray(b"\0\0\x81\xbf")}
    built = gcn.build('.include "3.inc"\n.incbin "end"', target="gfx900", include_folders="inc", includes=includes)
    assert texts(built) == ["s_sleep 2", "s_endpgm"]


def test_a_path_given_as_text_is_explained(kernel):
    Path("k.s").write_text(kernel)
    with pytest.raises(gcn.Error, match=r"pathlib\.Path\('k\.s'\)"):
        gcn.build("k.s", target="gfx942")


def test_unreadable_files_are_os_errors():
    with pytest.raises(FileNotFoundError, match=r"none\.s"):
        gcn.build(Path("none.s"))
    with pytest.raises(IsADirectoryError):
        gcn.inspect(".")


@pytest.mark.parametrize(
    "function", [gcn.build, gcn.assemble, gcn.fix, gcn.link, gcn.bundle, gcn.inspect, gcn.check, gcn.instructions]
)
@pytest.mark.parametrize("value", [None, 4, [4], 1.5])
def test_other_types_are_refused(function, value):
    with pytest.raises(TypeError, match="expected"):
        function(value)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"taget": "gfx900"}, TypeError, "build.. got an unexpected keyword argument 'taget'. Did you mean 'target'"),
        ({"target": 942}, TypeError, "'target'"),
        ({"check": "no"}, TypeError, "'check'"),
        ({"symbols": {"A": "1"}}, TypeError, "'symbols'"),
        ({"defines": {"A": None}}, TypeError, "'defines'"),
        ({"includes": {"a": 3}}, TypeError, "'includes'"),
        ({"allow": [3]}, TypeError, "'allow'"),
        ({"symbols": {"A": 1 << 64}}, gcn.Error, "'symbols'"),
        ({"symbols": {"A": 1j}}, TypeError, "'symbols'"),
        ({"symbols": {"A": float("inf")}}, gcn.Error, "`A` is inf"),
        ({"symbols": {"A": float("nan")}}, gcn.Error, "`A` is NaN"),
        ({"threads": -1}, gcn.Error, "'threads'"),
        ({"code_object_version": 261}, gcn.Error, "'code_object_version'"),
        ({"syntax": "gas"}, gcn.Error, "llvm-24"),
        ({"target": "gfx9000"}, gcn.Error, "unknown processor"),
        ({"target": "gfx900", "deny": "nothing"}, gcn.Error, "`nothing`"),
        ({}, gcn.Error, "keyword `target`"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        gcn.build("s_endpgm", **options)


def test_damaged_files_are_errors_with_their_names(kernel):
    whole = gcn.build(kernel, target="gfx942").bytes
    for size in range(0, len(whole) - 1, 211):
        Path("cut.co").write_bytes(whole[:size])
        for function in [gcn.inspect, gcn.check, gcn.recover_source, gcn.disassemble, gcn.instructions, gcn.dump]:
            with pytest.raises(gcn.Error, match=r"^cut\.co: error: (?!internal)"):
                function("cut.co")


def test_an_error_has_its_diagnostics_in_another_process_too():
    source = '.warning "look"\n.macro m\n  s_endpmg\n.endm\nm'
    with ProcessPoolExecutor(1) as pool:
        error = pool.submit(gcn.build, source, target="gfx900", name="k.s").exception()
    assert type(error) is gcn.Error
    warning, mistake = error.diagnostics
    assert str(error) == f"{warning}\n{mistake}"
    assert (warning.severity, mistake.severity, mistake.rule, mistake.repeats) == ("warning", "error", None, 0)
    assert mistake.location == gcn.Location("k.s", 3, 3, "  s_endpmg")
    assert "s_endpgm" in mistake.hint
    assert mistake.notes[0].location.line == 5
    assert repr(mistake).startswith("<Diagnostic k.s:3:3: error: ")


def test_results_are_values(kernel, racy):
    built = gcn.build(kernel + racy, target="gfx90a", check=True)
    results = [built, *gcn.inspect(built), *gcn.check(built), *gcn.instructions(built), gcn.diff(built, built)]
    for result in [*results, gcn.recover_source(built), gcn.fix(racy, target="gfx90a"), gcn.dump(built)]:
        assert {pickle.loads(pickle.dumps(result))} == {result}
        assert type(result).__name__ in repr(result)
        assert len(repr(result)) < 300
