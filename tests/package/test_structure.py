"""Folders depend only on earlier ones, and what a release named stays named."""

import json
import re
from pathlib import Path

from conftest import PROGRAM, ROOT, run
from fixtures.record import public_names

import saltus

CORE = "products noise weights networks ranks space strategies ranking engine rollouts evaluators"
ORDER = [
    *("base", "proto", "optimizers"),
    *(f"core/src/{part}" for part in [*CORE.split(), "journal", "run", "federation"]),
    *("tasks", "cli", "python"),
]
SOURCES = [
    path for top in ORDER for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".cc")
]


def place(path):
    return next(i for i, folder in enumerate(ORDER) if str(path).startswith(folder + "/"))


def includes(path):
    return re.findall(r'^#include "([^"]+)"', path.read_text(), re.M)


def test_includes_point_only_to_earlier_folders():
    assert {f"core/src/{part.name}" for part in (ROOT / "core/src").iterdir()} <= set(ORDER)
    public = {f"saltus/{path.name}": path for path in ROOT.glob("*/include/saltus/*.h")}
    tops = list(dict.fromkeys(folder.split("/")[0] for folder in ORDER))
    for path in SOURCES:
        here = path.relative_to(ROOT)
        for name in includes(path):
            if name in public:
                top = public[name].relative_to(ROOT).parts[0]
                assert tops.index(top) <= tops.index(here.parts[0]), f"{here} includes {name}"
            elif name.startswith("saltus_private/"):
                assert here.parts[0] != "base", f"{here} includes {name}"
            else:
                assert place(name) <= place(here), f"{here} includes {name}"


def test_every_private_header_is_used():
    used = {name for path in SOURCES for name in includes(path)}
    headers = {str(p.relative_to(ROOT)) for p in SOURCES if p.suffix == ".h" and "src" in p.parts}
    assert headers - used == set()


def test_no_released_field_flag_or_python_name_is_removed_or_renumbered():
    today = public_names(saltus, PROGRAM)
    for listing in ROOT.glob("tests/fixtures/release-*/names.json"):
        assert sorted(set(json.loads(listing.read_text())) - set(today)) == []
    assert "saltus.Config.seed = 1 optional uint64" in today


def test_the_library_exports_only_what_its_headers_name():
    library = Path(PROGRAM).parent.parent / "lib" / "libsaltus.so"
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "-j", library).stdout
    words = set(re.findall(r"\w+", "".join(p.read_text() for p in ROOT.glob("*/include/*/*.h"))))
    for symbol in symbols.splitlines():
        name = re.sub(r"\[abi:\w+]|<.*?>", "", symbol.split("(")[0]).split()[-1]
        assert name.startswith("saltus::") and set(re.findall(r"\w+", name)) <= words, symbol
