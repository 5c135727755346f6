"""Run the benchmarks. Each section that runs replaces its figures on the performance page."""

import argparse
import os
import platform
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import Row

SECTIONS = {
    "release": "One explanation with its notes, against the first release",
    "cox": "Cox models",
    "forest": "A forest of 250 trees, on 900 rows and 5 features",
    "bootstrap": "Refits of a forest, on GBSG2",
    "scale": "Large inputs",
    "limits": "Memory at the stated limits",
    "interfaces": "Other models and tables",
    "calls": "Each call through each kind of model, on WHAS500",
    "extensions": "Norms, sparsity, time and counterfactuals",
    "attribution": "Shares of risk and what-if curves",
    "competing": "Competing risks",
    "files": "Files and reports",
    "lime": "LIME",
    "book": "The book",
}
PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "scikit-survival", "lifelines", "lime")
HEADER = "| Work | Ours | Against | Theirs | Ratio | Least ratio |\n|---|--:|---|--:|--:|---|"
PAGE = Path(__file__).parents[1] / "book" / "performance-figures.md"


def figures(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def amount(number: float, unit: str) -> str:
    if unit == "s" and number < 1:
        number, unit = number * 1000, "ms"
    return f"{figures(number)}\N{NO-BREAK SPACE}{unit}"


def line(row: Row) -> str:
    target = ""
    if row.target is not None:
        target = f"{figures(row.target)}: {'met' if row.ratio >= row.target else '**missed**'}"
    ours, other = amount(row.seconds, row.unit), amount(row.other, row.unit)
    return f"| {row.work} | {ours} | {row.against} | {other} | {figures(row.ratio)} | {target} |"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"Measured on {os.cpu_count()} cores ({named[1] if named else platform.processor()}, "
        f"{platform.system()}), with Python {platform.python_version()}, {packages}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    chosen = parser.parse_args().sections
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(machine())
    parts = PAGE.read_text(encoding="utf-8").strip().split("\n\n### ")[1:]
    tables = dict(part.split("\n\n", 1) for part in parts)
    for name in chosen or SECTIONS:
        print(f"\n### {SECTIONS[name]}\n\n{HEADER}", flush=True)
        lines = [HEADER]
        for row in import_module(f"benchmarks.{name}").run():
            lines.append(line(row))
            print(lines[-1], flush=True)
        tables[SECTIONS[name]] = "\n".join(lines)
    sections = [f"### {title}\n\n{tables[title]}" for title in SECTIONS.values() if title in tables]
    PAGE.write_text("\n\n".join([machine(), *sections]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    main()
