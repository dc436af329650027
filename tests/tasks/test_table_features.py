"""Columns of text, TRUE and FALSE, missing values, and names that look like numbers."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from conftest import saltus, sets
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

COLORS = ["red", "green", "red", "blue"]
ROWS = [[COLORS[i % 4], (i * 7) % 11, "ab"[i % 3 == 0]] for i in range(24)]
HEADER = "color,mass,y"
ALL_ROWS = "task.dataset.test_fraction=0"
MSE = "task.dataset.metric=MSE"
RAW = "task.dataset.network.normalize=false"


def text(header=HEADER, rows=ROWS):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])


def train(table, *changes, out="run", status=0, options=()):
    Path("t.csv").write_text(table)
    Path("c.txtpb").write_text("stop { generations: 3 } task { dataset { path: 't.csv' } }")
    return saltus("train", "c.txtpb", "--out", out, *options, *sets(*changes), status=status)


def predict(table, *options, run="run", status=0):
    Path("new.csv").write_text(table)
    return saltus("predict", run, "new.csv", *options, status=status)


def numbers(table, run="run"):
    return [float(line) for line in predict(table, run=run).stdout.split()[1:]]


def tensors(out="run"):
    return {
        name: values.tolist() for name, values in load_file(f"{out}/weights.safetensors").items()
    }


def metadata(path="run/weights.safetensors"):
    with safe_open(path, "numpy") as file:
        return file.metadata()


def edit_metadata(path, **changes):
    """A value of None removes its key."""
    edited = {key: value for key, value in (metadata(path) | changes).items() if value is not None}
    save_file({name: values.copy() for name, values in load_file(path).items()}, path, edited)


POSTCODES = [[i % 2, ["08123", "10115"][i % 2]] for i in range(20)]


def test_classes_are_predicted_in_the_tables_own_spelling():
    train(text("x,y", POSTCODES), "stop.generations=100", "task.dataset.metric=LOG_LOSS")
    assert predict("x\n0\n1\n").stdout.split() == ["y", "08123", "10115"]
    assert metadata()["saltus_table"] == "1"


@pytest.mark.parametrize("step", [1, -1])
def test_the_shortest_spelling_names_a_class_in_any_order_of_rows(step):
    classes = ["1.0", "1", "02", "+2", "3.10", "3.10", "1e3", "1000"][::step]
    assert "count as one" in train(text("x,y", enumerate(classes))).stderr
    assert predict("x\n0\n", "--probabilities").stdout.startswith("y,p(1),p(+2),p(3.10),p(1e3)\n")


def test_a_model_with_the_old_spelling_of_classes_starts_a_run_and_resumes():
    table = text("x,y", POSTCODES)
    train(table)
    edit_metadata("run/weights.safetensors", classes='["8123","10115"]', class_keys=None)
    assert predict("x\n0\n", "--probabilities").stdout.startswith("y,p(8123),p(10115)\n")
    train(table, "start_weights=run", "stop.generations=0", out="new")
    assert tensors("new") == tensors()
    train(table, "stop.generations=4", options=["--resume"])
    assert json.loads(metadata()["classes"]) == ["08123", "10115"]


def test_classes_match_across_decimal_marks():
    train("x;y\n1,5;0,5\n2,5;1,5\n3,5;0,5\n4,5;1,5\n")
    train("x,y\n1.5,0.5\n2.5,1.5\n3.5,0.5\n4.5,1.5\n", "start_weights=run", out="new")
    assert json.loads(metadata()["classes"]) == ["0,5", "1,5"]


def test_clients_keep_their_spelling_and_match_in_any_other():
    rows = [[["007", "010"][i % 2], i % 5, 10 * (i % 2)] for i in range(40)]
    private = "federation.client_column=site", "federation.private_tensors=layers.0.bias"
    train(text("site,x,y", rows), MSE, *private)
    assert json.loads(metadata("run/clients.safetensors")["clients"]) == ["007", "010"]
    expected = predict("site,x\n007,1\n010,1\n")
    assert len(set(expected.stdout.split())) == 3
    assert predict("site,x\n7,1\n10.0,1\n").stdout == expected.stdout
    edit_metadata("run/clients.safetensors", clients='["7","10"]', client_keys=None)
    old = predict("site,x\n007,1\n010,1\n")
    assert (old.stdout, old.stderr) == (expected.stdout, "")


def test_true_and_false_are_one_and_zero():
    flags = ["TRUE", "false", "True", "FALSE", "FALSE"]
    rows = [[flags[i % 5], *row[1:]] for i, row in enumerate(ROWS)]
    assert 'FALSE as 0 in "color"' in train(text(rows=rows)).stderr
    train(text(rows=[[int(row[0].lower() == "true"), *row[1:]] for row in rows]), out="plain")
    assert (tensors(), metadata()) == (tensors("plain"), metadata("plain/weights.safetensors"))
    words, digits = (
        predict(f"color,mass\n{yes},1\n{no},1\n", "--probabilities").stdout
        for yes, no in [("TRUE", "FALSE"), (1, 0)]
    )
    assert words == digits


def test_text_trains_as_its_one_hot_columns_would():
    assert '"color" (3, such as "blue")' in train(text(), ALL_ROWS).stderr
    one_hot = [[*(int(row[0] == c) for c in ("blue", "green", "red")), *row[1:]] for row in ROWS]
    by_hand = text("blue,green,red,mass,y", one_hot)
    train(by_hand, ALL_ROWS, out="plain")
    assert tensors() == tensors("plain")
    assert tensors()["normalizer.mean"][:3] == pytest.approx([0.25, 0.25, 0.5])
    assert metadata()["saltus_table"] == "2"
    assert json.loads(metadata()["categories"]) == [["blue", "green", "red"], []]
    expected = predict(by_hand, "--probabilities", run="plain").stdout
    assert predict(text(), "--probabilities").stdout == expected
    assert predict("mass,color\n0,red\n", "--probabilities").stdout.split() == expected.split()[:2]


@pytest.mark.parametrize(
    "rows",
    [
        [[COLORS[i % 4], "xyz"[i % 3], "ab"[i % 2]] for i in range(24)],
        [[COLORS[i % 4], ["x", "y", "z", "x", "y", 7][i % 6], "ab"[i % 2]] for i in range(24)],
        [["TRUE", "FALSE", "a"], ["FALSE", "TRUE", "b"]] * 12,
        [["red", "", "a"], ["red", "", "b"], *ROWS[2:]],
        [["", "", "a"], *ROWS[1:]],
    ],
    ids=range(5),
)
def test_the_header_is_found_above_rows_without_numbers(rows):
    assert "is taken for the header" not in train(text(rows=rows), ALL_ROWS).stderr
    assert json.loads(metadata()["features"]) == ["color", "mass"]
    assert json.loads(saltus("eval", "run", "--json").stdout)["episodes"] == 24


AMOUNTS = [[color, mass, 2 * mass + len(color)] for color, mass, _ in ROWS]


@pytest.mark.parametrize("changes", [[], [RAW]], ids=["normalised", "raw"])
def test_an_unseen_or_missing_category_gets_the_mean_of_the_training_rows(changes):
    train(text(rows=AMOUNTS), MSE, ALL_ROWS, *changes)
    table = "color,mass\nblue,1\ngreen,1\nred,1\npink,1\nNA,1\n12,1\n"
    blue, green, red, *others = numbers(table)
    assert len({blue, green, red}) == 3
    assert others == pytest.approx([blue / 4 + green / 4 + red / 2] * 3, rel=1e-5)
    assert '2 in all, with "pink" in "color", "12" in "color"' in predict(table).stderr


def test_a_category_that_is_only_held_out_gets_no_input():
    done = train(text(rows=[[f"c{i}", *row[1:]] for i, row in enumerate(ROWS[:10])]))
    assert "a category that no training row has" in done.stderr
    assert len(json.loads(metadata()["categories"])[0]) == 8


@pytest.mark.parametrize("changes", [[], [RAW]], ids=["normalised", "raw"])
def test_start_weights_predict_the_same_with_other_categories(changes):
    changes = [MSE, ALL_ROWS, "task.dataset.network.hidden=3", *changes]
    train(text(rows=AMOUNTS), *changes)
    rows = [[mass, color.replace("green", "amber"), y] for color, mass, y in AMOUNTS[5:]]
    table = text("mass,color,y", rows)
    done = train(table, *changes, "start_weights=run", "stop.generations=0", out="new")
    assert 'never saw start as its missing values did: "amber" in "color"' in done.stderr
    assert numbers(table, "new") == pytest.approx(numbers(table), rel=1e-4)
    for other, message in [
        (text(rows=[[len(row[0]), *row[1:]] for row in AMOUNTS]), 'text in the feature "color"'),
        (text("mass,y", [row[1:] for row in AMOUNTS]), 'needs the feature "color" too'),
    ]:
        assert message in train(other, *changes, "start_weights=run", out="x", status=2).stderr


@pytest.mark.parametrize("changes", [[], ["federation.clients=2"]], ids=["search", "federation"])
def test_a_run_with_text_and_gaps_resumes_exactly_and_notices_a_changed_category(changes):
    table = text(rows=[*ROWS, ["", "NA", "a"]])
    train(table, *changes, "stop.generations=6", out="whole")
    train(table, *changes)
    train(table, *changes, "stop.generations=6", options=["--resume"])
    assert tensors() == tensors("whole")
    edited = table.replace("red", "blue", 1)
    assert "its table" in train(edited, *changes, options=["--resume"], status=2).stderr


@pytest.mark.parametrize("changes", [[], [RAW]], ids=["normalised", "raw"])
def test_a_missing_number_is_the_mean_of_the_others(changes):
    table = "x,z,y\n1,5,1\n{},4,2\n2,3,3\n{},1,4\n9,7,5\n"
    done = train(table.format("", "NA"), MSE, ALL_ROWS, *changes)
    assert '2 in all, the first on line 3, column 1 ("x")' in done.stderr
    train(table.format(4, 4), MSE, ALL_ROWS, *changes, out="plain")
    assert tensors()["layers.0.weight"] == tensors("plain")["layers.0.weight"]
    assert metadata()["saltus_table"] == ("2" if changes else "1")
    missing, mean = numbers("x,z\n?,1\n4,1\n")
    assert missing == mean
    if changes:
        assert "has no mean" in predict("x,z\n?,1\n", run="plain", status=2).stderr


def test_held_out_rows_do_not_reach_the_mean_for_missing_values():
    train(text("x,y", [[2**i, i] for i in range(9)] + [["", 9]]), MSE, RAW, "seed=1")
    (fill,) = tensors()["inputs.fill"]
    sums = [(round(fill * rows), rows) for rows in (7, 8)]
    assert any(math.isclose(s, fill * rows) and s.bit_count() == rows for s, rows in sums)


def test_a_column_that_starts_empty_for_over_a_mebibyte_is_read():
    late = [[1_800_000_000 + i % 2, "ab"[i % 2], 1, 2] for i in range(4)]
    train(text("time,word,x,y", [["", "", "0" * 200, 1]] * 6000 + late), MSE, ALL_ROWS)
    assert tensors()["normalizer.mean"][:3] == pytest.approx([1_800_000_000.5, 0.5, 0.5], abs=1e-3)


@pytest.mark.parametrize("changes", [[], [MSE]], ids=["classes", "numbers"])
def test_rows_without_a_target_are_left_out(changes):
    rows = [[mass, i % 2] for i, (_, mass, _) in enumerate(ROWS)]
    done = train(text("x,y", [rows[0], [99, ""], *rows[1:], [98, "NA"]]), *changes)
    assert 'left out: 2 in all, the first on line 3, column 2 ("y")' in done.stderr
    train(text("x,y", rows), *changes, out="plain")
    assert tensors() == tensors("plain")


def column(cells):
    return text("x,y", [[cell, "ab"[i % 2]] for i, cell in enumerate(cells)])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, "oops", 2, 1, 2], 'line 3, column 1 ("x"): "oops" is not a number'),
        ([1, 2, 1, "TRUE"], 'line 5, column 1 ("x"): "TRUE" is not a number'),
        (["TRUE", "FALSE", "TRUE", 2], 'line 5, column 1 ("x"): "2" is not TRUE or FALSE'),
        ([1.5, *["none"] * 9, 2.5], 'line 3, column 1 ("x"): "none" is not a number'),
        (["NA"] * 9 + [1, 2, "-"], 'line 13, column 1 ("x"): "-" is not a number'),
        (["10%", "20%"] * 5, '"10%" is not a number'),
        (["$5", '"$1,000.50"'] * 5, '"$5" is not a number'),
        (["inf", "-inf"] * 5, '"inf" is not a number'),
        ([f"id{i}" for i in range(21)], "with 21 values in 21 rows"),
        ([f"c{i // 3}" for i in range(3003)], 'line 3002, column 1 ("x"): a column of text may'),
        (["", "NA"] * 5, '"x" has no value in any training row'),
    ],
    ids=range(11),
)
def test_columns_that_are_neither_numbers_nor_categories_are_refused(cells, message):
    assert message in train(column(cells), status=2).stderr


def test_a_stray_word_in_the_first_row_is_refused():
    message = 'line 2, column 2 ("mass"): "oops" is not a number'
    table = text(rows=[["red", "oops", "a"], *ROWS])
    assert message in train(table, status=2).stderr
    assert message in train(table, "task.dataset.target=y", status=2).stderr


def test_predict_refuses_text_where_the_model_takes_numbers():
    train(text())
    refused = predict("color,mass\nred,heavy\n", status=2)
    assert 'line 2, column 2 ("mass"): "heavy" is not a number' in refused.stderr


def test_slips_in_categories_are_noticed():
    notices = train(text(rows=[*ROWS, ["Red", 1, "a"]])).stderr
    assert 'check for a misspelling: "Red" in "color"' in notices
    assert 'count as two: "red" and "Red" in "color"' in notices


def test_a_quote_inside_an_unquoted_cell_is_text():
    train(column(['5" nail', '"5"" nail"', '2"x4"', 'screw 3"'] * 3), ALL_ROWS)
    assert json.loads(metadata()["categories"]) == [['2"x4"', '5" nail', 'screw 3"']]
    for cells in (['"open', '5" nail', "a"], ['5" nail', '"open', "a"], ['"5" nail', "a"]):
        assert "a quote is misplaced or never" in train(column(cells), out="x", status=2).stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"saltus_table": "3"}, 'format is "3"'),
        ({"saltus_table": "1"}, "do not fit its network"),
        ({"categories": '[["red"],[]]'}, "do not fit its network"),
        ({"categories": '[["a","b","c","d"]]'}, "do not fit its network"),
        ({"categories": "[1]"}, "categories are not a list"),
        ({"class_keys": '["a"]'}, "class_keys do not fit"),
    ],
)
def test_a_damaged_model_is_refused(changes, message):
    train(text())
    for name in ("weights", "best"):
        edit_metadata(f"run/{name}.safetensors", **changes)
    assert message in predict(text(), status=2).stderr


def test_a_model_cast_to_floats_predicts_the_same():
    train(text(rows=AMOUNTS), MSE)
    expected = numbers(text())
    for path in ("run/weights.safetensors", "run/best.safetensors"):
        cast = {name: values.astype(np.float32) for name, values in load_file(path).items()}
        save_file(cast, path, metadata(path))
    assert numbers(text()) == pytest.approx(expected, rel=1e-5)
