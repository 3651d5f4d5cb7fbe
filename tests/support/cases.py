"""The slow cells of tests/cases, each with a planted cause, and what their first finding must say.
The answers are model-labelled. In a case, `# %%` parts the cells, and the last is profiled."""

from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).parents[1] / "cases"


@dataclass
class Answer:
    id: str
    source: str  # A part of the line that the finding names.
    says: tuple = ()
    never: tuple = ()
    line: int = 0
    function: str = ""


def cells_of(name):
    text = (CASES / f"{name}.ipy").read_text()
    return [cell.strip("\n") for cell in text.split("# %%\n")[1:]]


def profile(kernel, *cells):
    """Runs the cells, and gives the route of the last one's report."""
    for cell in cells[:-1]:
        result = kernel.run(cell)
        assert result.status == "ok", result.text
    return f"reports/{kernel.post('profile', code=cells[-1])['report']['id']}"


def check(server, route, answer):
    summary = server.get(f"{route}/summary")
    first = summary["findings"][0]
    words = " ".join(first[key] for key in ("title", "message", "fix"))
    assert first["id"] == answer.id, words
    assert [each for each in (answer.source, *answer.says) if each not in words] == [], words
    assert [each for each in answer.never if each in words] == [], words
    assert first["line"] == (answer.line or first["line"]), words
    assert first["function"] == (answer.function or first["function"]), words

    lines = server.get(f"{route}/tables/python_lines")["rows"]
    [named] = (row for row in lines if (row["file"], row["line"]) == (first["file"], first["line"]))
    assert answer.source in named["source"]
    # Samples and cells are timed by two clocks, and a sample lasts until the next.
    longest_ns = 1.1 * summary["cell_time_ns"]
    assert all(0 <= row["waiting_ns"] <= row["total_ns"] <= longest_ns for row in lines)
    assert first["cost_ns"] <= longest_ns
    return named, lines
