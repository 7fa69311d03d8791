"""What the key of Triton's cache knows of an `edit` function."""

import subprocess
import sys

import pytest
from gcn._fingerprint import Fingerprint

# Each defines `edit`, whose result depends on what stands in place of VALUE.
PROGRAMS = [
    "edit = lambda text: text + 'VALUE'",
    "edit = lambda text: [line + 'VALUE' for line in text]",
    "edit = lambda text, end='VALUE', *, sets=frozenset('abcdef'): text + end",
    "edit = lambda text, *, end='VALUE': text in {'a', 'b', 'c', end}",
    "edit = (lambda end: lambda text: text + end)('VALUE')",
    "ENDS = {'k': ['VALUE']}\nedit = lambda text: text + ENDS['k'][0]",
    "def edit(text): return helper(text)\ndef helper(text): return edit(text) if not text else 'VALUE'",
    "import re\nRULE = re.compile('VALUE')\nedit = lambda text: RULE.sub('', re.escape(text))",
    "import functools, re\nedit = functools.partial(re.sub, 'a', 'VALUE')",
    "import functools\n@functools.cache\ndef edit(text): return 'VALUE'",
    "import functools\n@functools.wraps(str.strip)\ndef edit(text): return 'VALUE'",
    "import operator\nedit = operator.methodcaller('replace', 'a', 'VALUE')",
    "edit = 'VALUE'.join",
    "class Edit:\n def __call__(self, text): return self.end\nedit = Edit()\nedit.end = 'VALUE'",
    "class Base:\n @property\n def end(self): return 'VALUE'\nclass Edit(Base):\n def run(self, _): return self.end\nedit = Edit().run",
    "import dataclasses\n@dataclasses.dataclass\nclass Edit:\n end: str\n def run(self, _): return self.end\nedit = Edit('VALUE').run",
    "import types\nhelpers = types.ModuleType('helpers')\nhelpers.end = 'VALUE'\nedit = lambda text: helpers.end",
    "import collections\nENDS = collections.deque(['VALUE'])\nedit = lambda text: ENDS[0]",
    "import gcn\nedit = lambda text: gcn.fix(text, target='VALUE').text",
]


def variables_of(program):
    variables = {"__name__": "__main__"}
    exec(program, variables)  # noqa: S102
    return variables


def fingerprint(program):
    return Fingerprint(variables_of(program)["edit"])


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_changes_with_the_result_and_only_then(program):
    first, moved, changed = map(fingerprint, [program, f"\n# A comment\n{program}", program.replace("VALUE", "x")])
    assert first.is_complete
    assert first.digest == moved.digest != changed.digest


def test_it_is_the_same_in_each_process(monkeypatch):
    script = f"""
from gcn._fingerprint import Fingerprint
for program in {PROGRAMS}:
    exec(program, variables := {{"__name__": "__main__"}})
    print(Fingerprint(variables["edit"]).digest)
"""
    outputs = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        outputs.add(subprocess.check_output([sys.executable, "-c", script]))
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "program",
    [
        "edit = lambda text: open('k.s').read()",
        "import os\nedit = lambda text: os.environ['K']",
        "from os import getenv\nedit = lambda text: getenv('K')",
        "from pathlib import Path\nFILE = Path('k.s')\nedit = lambda text: FILE.read_text()",
        "from random import random\nedit = lambda text: str(random())",
        "from time import time\nedit = lambda text: str(time())",
        "import sys\nedit = lambda text: sys.argv[1]",
        "def edit(text):\n import helpers\n return helpers.edit(text)",
        "def edit(text):\n from .re import edit\n return edit(text)",
        "import contextlib\n@contextlib.contextmanager\ndef there(): yield open('k.s')\nedit = lambda text: there()",
        "import types\nhelpers = types.ModuleType('helpers')\nedit = lambda text: getattr(helpers, text)",
        "import functools\n@functools.singledispatch\ndef edit(text): pass",
        "ENDS = (end for end in 'ab')\nedit = lambda text: next(ENDS)",
        "DEEP = []\nfor _ in range(5000): DEEP = [DEEP]\nedit = lambda text: DEEP",
    ],
)
def test_it_knows_what_it_cannot_follow(program):
    assert not fingerprint(program).is_complete


def test_it_sees_a_variable_take_another_value():
    variables = variables_of("edit = lambda text: text + END")
    made = Fingerprint(variables["edit"])
    assert made.is_current()
    variables["END"] = "a"
    assert not made.is_current()


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ("['a']", "END.append('b')"),
        ("{'a': ['b']}", "END['a'][0] = 'c'"),
        ("({'a'},)", "END[0].clear()"),
        ("bytearray(b'a')", "END[0] = 98"),
    ],
)
def test_it_sees_a_change_in_place(value, change):
    variables = variables_of("edit = lambda text: text + str(END)")
    exec(f"END = {value}", variables)  # noqa: S102
    made = Fingerprint(variables["edit"])
    assert made.is_current()
    exec(change, variables)  # noqa: S102
    assert not made.is_current()
    made.accept_changes()
    assert made.is_current()
