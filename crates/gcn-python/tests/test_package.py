"""The wheel's metadata, and the examples in its documentation."""

import doctest
import importlib.metadata
import inspect
import subprocess
import sys
from pathlib import Path

import gcn


def test_the_metadata(tool):
    package = importlib.metadata.distribution("gcn-toolchain")
    assert (package.version, package.requires) == (gcn.__version__, None)
    assert "Tag: cp310-abi3-" in package.read_text("WHEEL")
    assert {"py.typed", "_native.pyi"} <= {file.name for file in Path(gcn.__file__).parent.iterdir()}
    assert gcn.__version__ in tool("gcn-as", "--version").decode()


def test_importing_it_leaves_triton_alone():
    subprocess.run(
        [sys.executable, "-c", "import gcn, sys; gcn.triton.uninstall(); assert 'triton' not in sys.modules"],
        check=True,
    )


def test_every_name_has_a_docstring_whose_examples_hold():
    runner = doctest.DocTestRunner()
    for value in [gcn, *(getattr(gcn, name) for name in gcn.__all__)]:
        text = inspect.getdoc(value)
        # That is what a dataclass makes up.
        assert not text.startswith(f"{value.__name__}(")
        runner.run(doctest.DocTestParser().get_doctest(text, {"gcn": gcn}, value.__name__, None, 0))
    assert (runner.failures, runner.tries > 0) == (0, True)


def test_the_manual(checkout):
    failed, attempted = doctest.testfile(str(checkout / "docs/python.md"), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
