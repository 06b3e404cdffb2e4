from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MAX_MODULES_PER_PACKAGE = 8


def test_no_package_holds_more_than_eight_modules():
    modules = [path for name in ("avcore", "ebd", "repere") for path in (ROOT / name).rglob("[!_]*.py")]
    module_counts = Counter(path.parent.relative_to(ROOT) for path in modules)
    assert module_counts
    assert {
        package: count for package, count in module_counts.items() if count > MAX_MODULES_PER_PACKAGE
    } == {}
