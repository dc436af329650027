"""Tables as people and spreadsheets save them."""

import csv
import io
import json
import random
from pathlib import Path

import pytest
from conftest import saltus, sets

HEADER = ["width", "mass", "kind"]
GENERATOR = random.Random(1)
ROWS = [
    [f"{GENERATOR.uniform(0, 9):.2f}", f"{GENERATOR.uniform(900, 3000):.1f}", "ab"[i % 2]]
    for i in range(30)
]


def text(header=HEADER, rows=ROWS, separator=",", end="\n", cell=str):
    lines = [separator.join(header), *(separator.join(map(cell, row)) for row in rows)]
    return "".join(line + end for line in lines)


def grouped(cell):
    return f"{float(cell):,}" if cell[0].isdigit() else cell


def continental(cell):
    return grouped(cell).translate(str.maketrans(",.", ".,"))


ROW_NUMBERS = range(1, 31)


def as_r_writes(separator=" ", names=ROW_NUMBERS, quote='"', mark="."):
    """As write.table does. Without `names`, as with row.names = FALSE."""
    rows = [[*(x.replace(".", mark) for x in row[:2]), quote + row[2] + quote] for row in ROWS]
    if names:
        rows = [[f"{quote}{name}{quote}", *row] for name, row in zip(names, rows, strict=True)]
    return text([quote + name + quote for name in HEADER], rows, separator)


CLEAN = text()
VARIANTS = {
    "bom_crlf": "\ufeff" + text(end="\r\n"),
    "cr": text(end="\r"),
    "no_last_newline": CLEAN[:-1],
    "semicolons": text(separator=";"),
    "decimal_commas": text(separator=";", cell=lambda cell: cell.replace(".", ",")),
    "quoted_decimal_commas": text(cell=lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands": text(cell=lambda cell: f'"{grouped(cell)}"'),
    "continental_thousands": text(separator=";", cell=continental),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "sep_line": "sep=;\r\n" + text(separator=";", end="\r\n"),
    "spaces": text(separator=" , "),
    "upper_header": text(header=["WIDTH", "Mass", "KIND"]),
    "blank_rows": "\n\n" + text(end="\n,,\n\n"),
    "title": 'Samples of 5" disks\n\n' + CLEAN,
    "padded_title": "Kind,,\nExported,2026,\n,,\n" + CLEAN,
    "wide_title": "Lab 3, spring, by kind\n" + CLEAN,
    "title_over_semicolons": "Disks, by mass, in grams, 2026\n" + text(separator=";"),
    "empty_columns": text(["", *HEADER, "", ""], [["", *row, "", ""] for row in ROWS]),
    "index": text(["", *HEADER], [[str(i), *row] for i, row in enumerate(ROWS)]),
    "r": as_r_writes(),
    "r_crlf": as_r_writes().replace("\n", "\r\n"),
    "r_without_names": as_r_writes(names=None),
    "r_decimal_commas": as_r_writes(mark=","),
    "r_shuffled": as_r_writes(names=range(30, 0, -1)),
    "r_cars": as_r_writes(names=[f"Mazda RX{i}" for i in range(30)]),
    "r_commas": as_r_writes(","),
    "r_tabs": as_r_writes("\t"),
    "r_bare_commas": as_r_writes(",", quote=""),
    "r_bare_tabs": as_r_writes("\t", [f"gene{i}" for i in range(30)], quote=""),
    "quoted_title": '"Disks"\n' + text(separator=", "),
    "rows_end_in_a_separator": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
}


def train(table, *changes, out="run", status=0):
    data = table if isinstance(table, bytes) else table.encode()
    Path("données.csv").write_bytes(data)
    Path("c.txtpb").write_text("stop { generations: 3 } task { dataset { path: 'données.csv' } }")
    options = sets(*(f"task.dataset.{change}" for change in changes))
    return saltus("train", "c.txtpb", "--out", out, "--json", *options, status=status)


def weights(out):
    return Path(out, "weights.safetensors").read_bytes()


def predict(table, *options, status=0):
    Path("new.csv").write_bytes(table.encode())
    return saltus("predict", "run", "new.csv", *options, status=status)


@pytest.mark.parametrize("changes", [[], ["target=Kind"]], ids=["last_column", "named"])
def test_every_variant_trains_and_predicts_as_the_clean_table(changes):
    train(CLEAN, *changes)
    expected = predict(CLEAN, "--probabilities").stdout
    for name, table in VARIANTS.items():
        train(table, *changes, out=name)
        assert weights(name) == weights("run"), name
        assert predict(table, "--probabilities").stdout == expected, name


def changed(row, column, cell):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = cell
    return text(rows=rows)


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        ("x,y\n1,5,a\n2,5,b\n3,5,a\n", ["target=y"], 'line 2, column 3: "a" has no name'),
        ("x,y\n1.5,2.5,a\n0.5,3.5,b\n", ["target=y"], 'line 2, column 3: "a" has no name'),
        (changed(3, 0, "wide"), [], 'line 5, column 1 ("width"): "wide" is not a number'),
        (changed(3, 0, "inf"), [], '"inf" is not a number'),
        (changed(3, 0, "1e31"), [], "is beyond"),
        (changed(3, 0, '"1,5"'), [], "decimal mark, the point"),
        (changed(3, 0, "1,5"), [], "line 5, column 4: "),
        ("x,y\n1,\n2,#N/A\n", [], 'no row has a target, as on line 2, column 2 ("y")'),
        (as_r_writes("\t").replace('"3"\t', ""), ["target=kind"], "line 2, column 4: "),
        (changed(3, 2, '"a'), [], "line 5: a quote is misplaced or never closed"),
        (changed(3, 2, "é").encode("latin-1"), [], "line 5, column 3"),
        ("Title\r\n\r\n" + changed(0, 2, '"two\r\nlines"') + "1,x,a", [], "line 35, column 2"),
        (CLEAN + "1,2", [], 'line 32, column 3 ("kind"): the cell is missing'),
        ("x;y\n1,234;a\n5,678;b\n", [], "set task.dataset.decimal"),
        (CLEAN.encode("utf-16"), [], "UTF-16"),
        ("", [], "no header"),
        (text(rows=[]), [], "no row follows the header"),
        (text(ROWS[0]), [], "the first row holds numbers"),
        (text(["x", "x", "y"]), [], 'columns 1 and 2 are both named "x"'),
        (text(separator=" "), [], "no column is left as a feature"),
        (CLEAN, ["target=size"], 'no column is named "size", the target; the header has "width"'),
        (CLEAN, ["ignore=id"], 'no column is named "id"'),
        (CLEAN, ["metric=MSE"], "to predict classes, set metric"),
        (CLEAN, ["target=mass"], "to predict a number, use MSE"),
        (CLEAN, ["target=mass", "ignore=kind"], "to predict a number, use MSE"),
        (CLEAN.replace(",b", ",a"), [], "needs two classes"),
        (CLEAN, ["test_fraction=0.99"], "leaves none"),
        (CLEAN, ["path=absent.csv"], "No such file"),
    ],
    ids=range(28),
)
def test_what_cannot_be_read_is_refused_with_its_place(table, changes, message):
    assert message in train(table, *changes, status=2).stderr
    assert not Path("run").exists()


def test_the_config_settles_an_ambiguous_comma():
    for mark, plain in [("COMMA", "1.234"), ("POINT", "1234")]:
        train("x;y\n1,234;a\n5;b\n7;b\n", f"decimal={mark}", out=mark)
        train(f"x,y\n{plain},a\n5,b\n7,b\n", out=f"plain_{mark}")
        assert weights(mark) == weights(f"plain_{mark}")


def test_spellings_of_a_number_are_one_class_and_letter_case_is_noticed():
    train("x,y\n1,10\n2,2.0\n3,2\n4,+2\n")
    assert predict("x\n1\n", "--probabilities").stdout.startswith("y,p(2),p(10)\n")
    assert '"A" and "a" differ only in letter case' in train(changed(0, 2, "A"), out="case").stderr


def test_a_stray_class_is_noticed():
    assert 'in only one row, such as "a."' in train(changed(0, 2, "a.")).stderr


def test_predict_matches_columns_by_name():
    train(CLEAN)
    shuffled = text(["note", "MASS", "width"], [["text", row[1], row[0]] for row in ROWS])
    assert predict(shuffled).stdout == predict(CLEAN).stdout
    assert len(predict(CLEAN).stdout.splitlines()) == 31
    assert 'no column is named "mass"' in predict("width\n1\n", status=2).stderr


def test_class_names_stay_text():
    names = ["=1+1", 'a,"b"', "<b>", "$(date)"]
    table = io.StringIO()
    csv.writer(table).writerows([["x", "@y"], *([i % 4, names[i % 4]] for i in range(40))])
    train(table.getvalue(), "metric=LOG_LOSS")
    longer = sets("stop.generations=600", "task.dataset.metric=LOG_LOSS")
    saltus("train", "c.txtpb", "--out", "run", "--resume", *longer)
    rows = csv.reader(io.StringIO(predict("x\n0\n1\n2\n3\n").stdout))
    assert [cell for (cell,) in rows] == ["'@y", "'=1+1", *names[1:]]


def test_a_column_far_from_zero_keeps_its_detail():
    table = "time,y\n" + "".join(
        f"{1_800_000_000 + i},{5_000_000_000 + 2 * i}\n" for i in range(50)
    )
    Path("t.csv").write_text(table)
    Path("c.txtpb").write_text(
        "federation { aggregation: GRADIENT } optimizer { learning_rate: 0.4 }"
        "stop { generations: 40 } task { dataset { path: 't.csv' metric: MSE } }"
    )
    assert (
        json.loads(saltus("train", "c.txtpb", "--out", "run", "--json").stdout)["test_fitness"]
        < 1e-6
    )
    assert float(predict("time\n1800000100.5\n").stdout.split()[1]) == pytest.approx(
        5_000_000_201, abs=1e-3
    )


def test_a_resume_follows_a_table_that_moved_and_refuses_one_that_changed():
    train(CLEAN)
    Path("moved.csv").write_text(VARIANTS["semicolons"])
    resume = ["train", "c.txtpb", "--out", "run", "--resume", *sets("task.dataset.path=moved.csv")]
    saltus(*resume)
    Path("moved.csv").write_text(changed(3, 0, "1.5"))
    assert "its table, template" in saltus(*resume, status=2).stderr


def test_the_header_is_told_from_rows_and_titles_that_spell_its_names():
    train(text(["width", "mass", "b"]), "target=b")
    indexed = text(["", "width", "mass", "b"], [[str(i), *row] for i, row in enumerate(ROWS)])
    for name, table in enumerate(
        [indexed, "Target,b,as of,today\n" + text(["width", "mass", "b"])]
    ):
        train(table, "target=b", out=name)
        assert weights(str(name)) == weights("run")
    assert "line 2, column 1" in train("a,y\nNA,hi\n1.3,lo\n2,hi\n", out="x").stderr
    assert (
        "line 2 is taken for the header"
        in train(text(rows=[["cm", "g", "class"], *ROWS]), out="units").stderr
    )


def test_a_point_between_semicolons_is_refused_if_it_may_group_thousands():
    assert "set task.dataset.decimal" in train("x;y\n950;a\n1.528;b\n", status=2).stderr


@pytest.mark.parametrize("separator", "\t|")
def test_a_point_between_tabs_or_bars_is_noticed_if_it_may_group_thousands(separator):
    table = "x,y\n950,a\n8.412,b\n7,a\n".replace(",", separator)
    notice = 'line 3, column 1 ("x"): "8.412" is read as 8.412, but may mean 8412; set '
    assert notice + "task.dataset.decimal" in train(table).stderr
    assert notice + "--decimal" in predict(table).stderr
    assert "may mean" not in train(table, "decimal=POINT", out="point").stderr
    assert "may mean" not in train(table.replace(separator, ","), out="commas").stderr
    assert "may mean" not in train(table.replace("950", "9.5"), out="settled").stderr
    assert weights("run") == weights("point") == weights("commas")
    train(table, "decimal=COMMA", out="comma")
    train(table.replace(".", ""), out="whole")
    assert weights("comma") == weights("whole")


@pytest.mark.parametrize(("name", "first", "step"), [("Unnamed: 0", 5, 3), ("X", 1, 1)])
def test_a_named_index_is_noticed(name, first, step):
    table = text([name, *HEADER], [[first + step * i, *row] for i, row in enumerate(ROWS)])
    notice = f'"{name}" looks like an index, but is used as a feature; to leave it out, list it in'
    assert notice + " task.dataset.ignore" in train(table).stderr
    assert "an index" not in train(table, f"ignore={name}", out="ignored").stderr
    assert "an index" not in train(CLEAN, out="clean").stderr
    assert weights("ignored") == weights("clean") != weights("run")


def test_the_names_of_rows_are_noticed_and_must_be_in_every_row():
    assert "the header is one cell short" in train(as_r_writes()).stderr
    assert predict('"width" "mass"\n"1" 2.5 950\n').stdout == predict("width,mass\n2.5,950").stdout
    rows = "".join(f'"{i}" 1.5 950 7\n' for i in range(200))
    refused = predict(f'"width" "mass" "age"\n{rows}1.5 950 7\n', status=2)
    assert 'line 202, column 4 ("age"): the cell is missing' in refused.stderr


def test_no_row_changes_the_prediction_for_another():
    train(CLEAN)
    expected = predict(CLEAN, "--probabilities").stdout.splitlines()[1:]
    stand_in = text(rows=[["999999999"] * 2 + ["a"], *ROWS])
    assert predict(stand_in, "--probabilities").stdout.splitlines()[2:] == expected
    assert "above line 4" in predict("width,mass\n1,2\n,\n3,4\n").stderr


def test_start_weights_predict_the_same_on_other_rows_and_columns():
    rows = [[f"{i % 7}", f"{i}", f"{3 * i + 100}"] for i in range(40)]
    train(text(rows=rows), "metric=MSE", "network.hidden=4", out="old")
    Path("t.csv").write_text(text(["mass", "width", "kind"], [[b, a, y] for a, b, y in rows[25:]]))
    changes = sets("start_weights=old", "stop.generations=0", "task.dataset.path=t.csv")
    saltus("train", "old/config.txtpb", "--out", "new", *changes)
    old, new = (saltus("predict", run, "t.csv").stdout.split()[1:] for run in ("old", "new"))
    assert list(map(float, new)) == pytest.approx(list(map(float, old)), rel=1e-5)
    Path("t.csv").write_text(text(["mass", "depth", "kind"], rows))
    refused = saltus("train", "old/config.txtpb", "--out", "other", *changes, status=2)
    assert 'without the feature "depth"' in refused.stderr


def test_eval_refuses_a_table_whose_targets_changed():
    train(CLEAN)
    Path("données.csv").write_text(changed(0, 2, "b"))
    assert "has changed since the run" in saltus("eval", "run", status=2).stderr


def test_predict_says_when_it_borrows_the_runs_decimal_mark_and_takes_its_own():
    train("x;y\n1,5;3\n2,5;5\n3,5;7\n", "metric=MSE", "decimal=COMMA")
    borrowed = predict("x\n1.250\n")
    assert '"1.250" is read as 1250' in borrowed.stderr
    assert borrowed.stdout == predict("x\n1250\n").stdout
    own = predict("x\n1.250\n", "--decimal", "POINT")
    assert (own.stdout, own.stderr) == (predict("x\n1.25\n").stdout, "")


def test_errors_name_a_way_out():
    train(CLEAN)
    assert "set --decimal to" in predict("width;mass\n1;1.250\n", status=2).stderr
    Path("other.csv").write_text(CLEAN.replace(",b", ",c"))
    other = sets("task.dataset.path=other.csv", "start_weights=run")
    assert '"b" where this table has "c"' in saltus("train", "c.txtpb", *other, status=2).stderr
    Path("données.csv").unlink()
    assert "correct its path in run/config.txtpb" in saltus("eval", "run", status=2).stderr
