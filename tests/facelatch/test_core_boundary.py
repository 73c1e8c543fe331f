"""The core stays small and alone, and is the only way to the relay."""

import ast
import subprocess
import sys
from pathlib import Path

import facelatch
import facelatch_tools
from tests.facelatch.core.rig import Rig

PACKAGE = Path(facelatch.__file__).parent
CORE = sorted(PACKAGE.glob("core/*.py"))


def nodes(kind):
    """Every node of this kind in the product, with its file's name and its function's."""
    for package in (PACKAGE, Path(facelatch_tools.__file__).parent):
        for path in package.rglob("*.py"):
            for function in ast.walk(ast.parse(path.read_text())):
                if isinstance(function, ast.FunctionDef):
                    where = f"{path.relative_to(package)}:{function.name}"
                    yield from ((where, n) for n in ast.walk(function) if isinstance(n, kind))


def test_it_has_at_most_a_thousand_lines():
    assert 0 < sum(len(path.read_text().splitlines()) for path in CORE) <= 1000


def test_it_imports_only_the_standard_library_without_sqlite():
    imports = "; ".join(f"import facelatch.core.{path.stem}" for path in CORE)
    code = f"import sys; before = set(sys.modules); {imports}; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    foreign = {name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names}
    ours = {name for name in foreign if name.startswith("facelatch.core")}
    assert foreign - ours == {"facelatch", "facelatch.reasons"}
    assert "sqlite3" not in loaded


def test_only_one_function_can_unlock():
    drivers = {
        where
        for where, call in nodes(ast.Call)
        if getattr(call.func, "attr", "") == "drive" and ast.unparse(call.args[0]) != "False"
    }
    # The guard only passes on what the core has asked of it.
    assert drivers == {"core/machine.py:_carry_out", "door/relock_guard.py:drive"}


def test_output_lines_are_claimed_only_for_the_lock_and_the_lamps():
    claims = {where for where, call in nodes(ast.Call) if ast.unparse(call.func) == "Outputs"}
    assert claims == {"hardware/relay.py:__init__", "door/panel.py:_claim"}


def test_nothing_outside_writes_its_state():
    assert [name for name in vars(Rig().machine) if not name.startswith("_")] == []
    intrusions = [
        where
        for where, node in nodes(ast.Attribute)
        if ast.unparse(node.value).endswith("machine")
        and (node.attr.startswith("_") or isinstance(node.ctx, ast.Store))
    ]
    assert intrusions == []
