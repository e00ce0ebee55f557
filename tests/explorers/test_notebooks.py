"""What the notebooks tell a reader to do. nbval runs their code cells."""

import ast
import re
import textwrap
from importlib.resources import files

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest

from sparse_missing import MaxEntClassifier, cli, datasets, speech
from sparse_missing.explorers.base import Explorer

PATHS = sorted(
    (path for path in files("sparse_missing.notebooks").iterdir() if path.name.endswith(".ipynb")),
    key=str,
)
SNIPPET = re.compile(r"^ *```python\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.name)


def cells(path, kind):
    notebook = nbformat.reads(path.read_text("utf-8"), as_version=4)
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def prose(path):
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def names_used(code):
    nodes = ast.walk(ast.parse(code))
    return {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }


def run(code, namespace):
    """As a cell: an explorer on its last line is drawn, and so raises its error."""
    *statements, last = ast.parse(code).body
    if not isinstance(last, ast.Expr):
        exec(code, namespace)
        return
    exec(compile(ast.Module(statements, []), "<cell>", "exec"), namespace)
    shown = eval(compile(ast.Expression(last.value), "<cell>", "eval"), namespace)
    if isinstance(shown, Explorer):
        shown.set()


def what_they_need(snippets, earlier_cells):
    """The statements behind the snippets' names, so that no long study runs for nothing."""
    needed = set().union(*map(names_used, snippets))
    chosen = []
    statements = [node for cell in earlier_cells for node in ast.parse(cell.source).body]
    for statement in reversed(statements):
        if names_set(statement) & needed or isinstance(statement, ast.Import | ast.ImportFrom):
            chosen.append(ast.unparse(statement))
            needed |= names_used(chosen[-1])
    return chosen[::-1]


def names_set(statement):
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    stored = (
        node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)
    )
    return set().union(*(names_used(ast.unparse(node)) for node in stored))


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The files that the notebooks suppose a reader to have."""
    digits = datasets.load_synthetic_digits()
    for word, digit in {"yes": "1", "no": "4", "stop": "6"}.items():
        (tmp_path / "my_words" / word).mkdir(parents=True)
        for take, clip in enumerate(np.flatnonzero(digits.labels == digit)[:5]):
            wav = speech.wav_bytes(digits.waves[clip])
            (tmp_path / "my_words" / word / f"{take}.wav").write_bytes(wav)
    (tmp_path / "street.wav").write_bytes(speech.wav_bytes(datasets.load_noise("car")))
    table = datasets.load_penguins().rename(columns={"species": "outcome"})
    table[::3].to_csv(tmp_path / "my_table.csv", index=False)
    table[1::30].drop(columns="outcome").to_csv(tmp_path / "new_rows.csv", index=False)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with plt.rc_context():
        yield tmp_path
    plt.close("all")


@each_notebook
def test_every_snippet_in_the_prose_runs(path, users_folder):
    snippets = [textwrap.dedent(code) for code in SNIPPET.findall(prose(path))]
    assert len(snippets) == prose(path).count("```") / 2
    namespace = {}
    for code in [*what_they_need(snippets, cells(path, "code")), *snippets]:
        run(code, namespace)


@each_notebook
def test_a_try_that_changes_code_is_a_snippet(path):
    tries = SNIPPET.sub("", prose(path)).partition("## Try")[2].partition("\n## ")[0]
    assert tries.strip()
    assert not [code for code in re.findall("`([^`]+)`", tries) if re.search(r"=|\([^)]", code)]


@each_notebook
def test_a_reader_meets_a_first_step_that_works_and_no_assertion(path):
    # Shift+Enter would run only the title, and Run All scrolls the first picture out of sight.
    assert "Ctrl+Enter" in cells(path, "markdown")[0].source
    for cell in cells(path, "code"):
        assert not any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(cell.source)))


@each_notebook
def test_saved_notebooks_show_pictures_without_a_kernel(path):
    code = cells(path, "code")
    assert all(cell.execution_count for cell in code)
    assert any("image/png" in output.get("data", {}) for output in code[0].outputs)
    assert "jupyter.widget" not in path.read_text("utf-8")


def test_the_table_notebook_takes_a_readers_new_rows_and_touches_no_file(users_folder):
    penguins = datasets.load_penguins()
    penguins[:300].drop(columns="species").to_csv("new.csv", index=False)
    before = {path: path.read_bytes() for path in users_folder.rglob("*.*")}
    namespace = {}
    for cell in cells(PATHS[5], "code"):
        run(re.sub(r"^new = .*# yours: ", "new = ", cell.source, flags=re.MULTILINE), namespace)
    assert len(namespace["X"]) == len(penguins)
    assert np.mean(namespace["predictions"]["prediction"] == penguins["species"][:300]) > 0.95
    assert {path: path.read_bytes() for path in users_folder.rglob("*.*")} == before


def test_the_five_rows_of_notebook_04_agree_with_the_library():
    namespace = {}
    for code in what_they_need(["gis, designs"], cells(PATHS[3], "code")):
        run(code, namespace)
    X = namespace["five"].drop(columns="class")
    y = namespace["five"]["class"]
    for name, compensation in {"C1": "global", "C2": "per_attribute"}.items():
        model = MaxEntClassifier(solver="gis", compensation=compensation, tol=0.01).fit(X, y)
        of_truth = model.predict_proba(X)[model.classes_ == y.to_numpy()[:, None]]
        by_hand = namespace["gis"](namespace["designs"][name], model.n_iter_)
        np.testing.assert_allclose(by_hand, of_truth, atol=1e-6)


def test_the_lab_command_never_overwrites(tmp_path):
    (tmp_path / PATHS[0].name).write_text("mine")
    cli.main(["lab", str(tmp_path), "--copy-only"])
    assert (tmp_path / PATHS[0].name).read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == len(PATHS)
