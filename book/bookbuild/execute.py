"""Run notebooks with papermill, and keep the results for as long as they are current."""

import hashlib
import json
import logging
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from subprocess import Popen
from typing import Any, ClassVar

import locket
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from bookbuild import BuildError
from bookbuild.chapter import mark
from bookbuild.stored import to_marks

PACKAGES = ("survlime", "book/survlime_book")
KERNEL_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # Otherwise Linux's allocator hands each large array back, and has the next one zeroed again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "TQDM_DISABLE": "1",
}


class OwnKernel(AsyncKernelManager):
    """Starts the interpreter that runs the build, whatever kernels and profiles the user has."""

    processes: ClassVar[list[Popen]] = []

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        environment = {**os.environ, **KERNEL_ENVIRONMENT, "IPYTHONDIR": options["cwd"]}
        await super().start_kernel(**options, env=environment)
        self.processes.append(self.provisioner.process)  # type: ignore[union-attr]


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the cells that run."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def load(paths: list[Path], parameters: dict[str, Any]) -> dict[str, NotebookNode]:
    """Read notebooks, by name, with marks in their text and the parameters that each declares."""
    notebooks, unused = {}, set(parameters)
    for path in paths:
        notebook = load_notebook_node(str(path))
        declared = papermill.inspect_notebook(str(path)) if parameters else {}
        own = {name: value for name, value in parameters.items() if name in declared}
        if own:
            notebook = parameterize_notebook(notebook, own)
        notebook.cells = [cell for cell in notebook.cells if "install" not in cell.metadata.tags]
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = to_marks(cell.source)
        del notebook.metadata["papermill"]
        notebooks[path.stem] = notebook
        unused -= set(own)
    if unused:
        raise BuildError(f"No chapter in this build has the parameter {', '.join(sorted(unused))}.")
    return notebooks


def package_files(root: Path) -> list[Path]:
    """List the code and data that chapters can import."""
    paths = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def fingerprint(root: Path) -> str:
    """Digest all that a result depends on besides its notebook: code, data and versions."""
    versions = sorted({f"{package.name} {package.version}" for package in distributions()})
    digest = hashlib.sha256(repr([sys.version, versions, KERNEL_ENVIRONMENT]).encode())
    for path in package_files(root):
        digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def failure(name: str, number: int, cell: NotebookNode, message: str) -> BuildError:
    """Say which cell of which notebook went wrong, and how."""
    message = re.sub(r"\x1b\[[0-9;]*m", "", message)
    return BuildError(
        f"notebooks/{name}.ipynb failed in code cell {number}:\n\n{cell.source}\n\n{message}"
    )


def check(name: str, cells: list[NotebookNode]) -> None:
    """Refuse code cells that have written to stderr or reported a failed claim."""
    for number, cell in enumerate(cells, 1):
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise failure(name, number, cell, f"It wrote to stderr:\n{output.text}")
            if claim := mark(output).get("failed_claim"):
                raise failure(name, number, cell, f"This claim does not hold: {claim}")


def run(
    name: str, notebook: NotebookNode, stop: threading.Event, retry: bool = True
) -> list[list[NotebookNode]]:
    """Run a notebook in an empty folder and return the outputs of each code cell."""
    started: list[NotebookNode] = []

    def before(cell: NotebookNode, cell_index: int) -> None:
        if stop.is_set():
            raise CancelledError
        check(name, started)
        if cell.cell_type == "code":
            started.append(cell)

    with tempfile.TemporaryDirectory() as folder:
        try:
            result = papermill.execute_notebook(
                notebook,
                None,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                kernel_manager_class=OwnKernel,
                resources={"metadata": {"path": folder}},
                extra_arguments=["--log-level=CRITICAL"],
                on_cell_start=before,
            )
        except papermill.PapermillExecutionError as error:
            raise failure(name, len(started), started[-1], "\n".join(error.traceback)) from None
        except DeadKernelError:
            raise failure(name, len(started), started[-1], "The kernel died.") from None
        except RuntimeError:  # rarely, a kernel never answers; no cell has run, so start another
            if started or stop.is_set() or not retry:
                raise
            return run(name, notebook, stop, retry=False)
    check(name, code_cells(result))
    return [cell.outputs for cell in code_cells(result)]


def execute(notebooks: dict[str, NotebookNode], cache: Path, context: str, jobs: int) -> None:
    """Fill in the notebooks' outputs, running those whose code or `context` has changed.

    With an empty `context`, a result from any context will do.
    """
    cache.mkdir(parents=True, exist_ok=True)
    results = {}
    for name, notebook in notebooks.items():
        code = repr([cell.source for cell in code_cells(notebook)])
        stem = f"{name}.{hashlib.sha256(code.encode()).hexdigest()[:16]}"
        results[name] = cache / f"{stem}.{context[:16]}.json"
        if not context:
            results[name] = next(cache.glob(f"{stem}.*.json"), results[name])
    due = [name for name, result in results.items() if not result.exists()]
    print(f"Chapters to run: {len(due)}; up to date: {len(notebooks) - len(due)}", flush=True)
    stop = threading.Event()

    def refresh(name: str) -> float:
        print(f"        running {name}\n", end="", flush=True)
        start = time.perf_counter()
        outputs = run(name, notebooks[name], stop)
        for old in cache.glob(f"{name}.*"):
            old.unlink()
        partial = results[name].with_suffix(".partial")
        partial.write_text(json.dumps(outputs), encoding="utf-8")
        partial.replace(results[name])
        return time.perf_counter() - start

    # Chapters can pass results to each other here. It lasts for one build, so none can be stale.
    shared = tempfile.TemporaryDirectory()
    os.environ["SURVLIME_BOOK_SHARED"] = shared.name
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(refresh, name): name for name in due}
        for count, future in enumerate(as_completed(futures), 1):
            seconds = future.result()
            print(
                f"[{count:2}/{len(due):2}] {futures[future]}: {seconds:.0f} s\n", end="", flush=True
            )
    finally:
        stop.set()
        for process in OwnKernel.processes:
            process.kill()
        pool.shutdown(cancel_futures=True)
        shared.cleanup()

    for name, notebook in notebooks.items():
        stored = json.loads(results[name].read_text(encoding="utf-8"))
        for number, (cell, outputs) in enumerate(zip(code_cells(notebook), stored, strict=True), 1):
            cell.update(outputs=nbformat.from_dict(outputs), execution_count=number)


def run_chapters(
    root: Path, output: Path, notebooks: dict[str, NotebookNode], jobs: int, reuse: bool
) -> None:
    """Fill in the outputs of chapters of the book at `root`; `reuse` ignores the packages."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # the build reports failures itself
    # The kernels and autodoc must import the code that is fingerprinted, whatever is installed.
    folders = [root, root / "book", Path(__file__).parents[1]]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    execute(notebooks, output / "runs", "" if reuse else fingerprint(root), jobs)


@contextmanager
def alone(output: Path) -> Iterator[None]:
    """Hold the folder `output`, after waiting for any other build that writes to it."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        (output / "lock").touch()
    except OSError as error:
        raise BuildError(
            f"Cannot write to {output} ({error.strerror}). Name another folder with -o."
        ) from None
    try:
        with locket.lock_file(output / "lock", timeout=0):
            pass
    except locket.LockError:
        print(f"Another build is writing to {output}. Waiting for it to end.", flush=True)
    with locket.lock_file(output / "lock"):
        yield
