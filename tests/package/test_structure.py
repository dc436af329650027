"""The parts keep to their places, and what a release named stays named."""

import json
import re
from pathlib import Path

from conftest import ALL_NAMES, PROGRAM, ROOT, run
from fixtures.names import public_names

import saltus

ORDER = "base proto optimizers core run policies federation library tasks cli python"
FOLDERS = ORDER.split()
PARTS = {
    "core": "products noise weights ranks space strategies ranking collections guides engine",
    "policies": "networks rollouts training",
}
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".cc")
}
PUBLIC = {f"saltus/{path.name}": path for path in SOURCES if "include" in path.parts}


def includes(path):
    """The project's own files that it includes, without the generated ones."""
    names = re.findall(r'^#include "([^"]+)"', SOURCES[path], re.M)
    return [PUBLIC.get(name, Path(name)) for name in names if not name.endswith(".pb.h")]


def all_includes(path):
    found = [path]
    for known in found:
        found.extend(set(includes(known)) - set(found))
    return found


def code(path):
    """Without comments and strings."""
    return re.sub(r'"(?:\\.|[^"\\\n])*"|//.*', "", SOURCES[path])


def test_includes_point_only_to_earlier_folders():
    listed = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert listed == FOLDERS
    for path in SOURCES:
        assert path.parts[0] != "base" or ".pb.h" not in SOURCES[path], path
        for other in includes(path):
            problem = f"{path} includes {other}"
            assert FOLDERS.index(other.parts[0]) <= FOLDERS.index(path.parts[0]), problem
            if (
                path.parts[:2] == other.parts[:2] == (path.parts[0], "src")
                and path.parts[0] in PARTS
            ):
                order = PARTS[path.parts[0]].split()
                assert order.index(other.parts[2]) <= order.index(path.parts[2]), problem


def test_public_headers_include_only_each_other_and_saltus_h_has_them_all():
    for path in PUBLIC.values():
        assert set(includes(path)) <= set(PUBLIC.values()) and ".pb.h" not in SOURCES[path], path
    assert set(PUBLIC.values()) - set(all_includes(PUBLIC["saltus/saltus.h"])) == {
        PUBLIC["saltus/mpi.h"]
    }


def test_every_private_header_is_used():
    used = {other for path in SOURCES for other in includes(path)}
    assert {path for path in SOURCES if path.suffix == ".h" and "src" in path.parts} <= used


def test_no_evaluator_includes_or_names_the_search():
    declares = re.compile(r"class \w*Evaluator\b|Evaluator::\w+\(")
    evaluators = [path for path in SOURCES if declares.search(code(path))]
    assert len(evaluators) >= 10
    for path in evaluators:
        assert not re.search(r"\bSearch\b", SOURCES[path]), path
        assert Path("core/src/engine/search.h") not in all_includes(path), path


def test_only_the_tables_and_a_strategys_own_files_ask_which_strategy_it_is():
    tables = {
        path for path in SOURCES if path.stem in ("strategy_rules", "cma_rules", "strategy_kinds")
    }
    assert len(ALL_NAMES) >= 8
    shaping = "Shaping|CENTERED_RANKS|Z_SCORE|NONE"  # An enum that several strategies share.
    for path in sorted(set(SOURCES) - tables):
        assert not re.search(r'strategy_case|StrategyCase|"strategy"\)', SOURCES[path]), path
        for name in ALL_NAMES:
            folders = (f"core/src/strategies/{name}.", f"core/src/strategies/{name.split('_')[0]}/")
            if str(path).startswith(folders) or path.stem == name:
                continue
            camel = name.title().replace("_", "")
            asks = rf"\b(has_|mutable_|clear_)?{name}\(|\bk?{camel}(Config)?\b(?!::({shaping}))"
            assert not re.search(asks, code(path)), f"{path} asks for {name}"
            assert f'"{name}"' not in SOURCES[path], f"{path} names {name}"
    callers = ("_scipy_config", "_optuna_model")  # They write a config, as a user would.
    for path in (ROOT / "python/saltus").rglob("*.py"):
        assert path.stem in callers or not re.search(
            rf"[\"']({'|'.join(ALL_NAMES)})\b", path.read_text()
        ), path


def test_core_knows_nothing_of_networks_run_folders_or_federation():
    words = r"network|layer|policy|normali[sz]er|environment|folder|journal|federat|aggregat"
    for path in SOURCES:
        if path.parts[0] == "core":
            assert not re.search(words, code(path), re.I), path


def test_only_one_folder_uses_what_only_linux_has():
    words = r"""/proc/|/sys/|cpu_set_t|sched_[gs]etaffinity|prctl|signalfd|memfd|MADV_HUGE|pipe2
        |SOCK_CLOEXEC|_SC_PHYS_PAGES|TEMP_FAILURE_RETRY|syscall\(|__GLIBC|dladdr1|<linux/|epoll"""
    users = {path.parent for path in SOURCES if re.search(words, SOURCES[path], re.VERBOSE)}
    assert users == {Path("base/src/linux")}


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
