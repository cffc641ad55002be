from pathlib import Path

import pytest

FIT = "fit data.csv --target label --strategy default --out r.prepkit"
OTHER = "--target label --strategy default --out r.prepkit"


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fit absent.csv {OTHER}", "Cannot read absent.csv"),
        (f"fit empty.csv {OTHER}", "it is empty"),
        (f"fit header.csv {OTHER}", "no rows"),
        (f"fit one_class.csv {OTHER}", "only 1 class"),
        (f"{FIT} --target lable", "Known: id, x, city, label."),
        (f"{FIT} --strategy best", "Unknown strategy 'best'. Known: "),
        (f"{FIT} --model best", "Unknown model 'best'. Known: linear"),
        (f"{FIT} --metric best", "Unknown metric 'best'"),
        (f"{FIT} --set steps", "--set takes KEY=VALUE"),
        (f"{FIT} --set step=1", "Unknown strategy parameter 'step'"),
        (f"{FIT} --set space=huge", "Bad parameter for strategy 'default'"),
        (f"{FIT} --set pin=1 --set pin.outliers=iqr-2", "twice"),
        (f"{FIT} --type x", "--type takes COLUMN=KIND"),
        (f"{FIT} --type x=float", "cannot have the type 'float'"),
        (f"{FIT} --type label=category", "use --task"),
        (f"{FIT} --group label", "is the target"),
        (f"{FIT} --drop id --drop x --drop city", "No column is left"),
        (f"{FIT} --weight x", "--weight column 'x'"),
        (f"{FIT} --weight city", "--weight column 'city'"),
        (f"{FIT} --time city", "--time column 'city'"),
        (f"{FIT} --time-limit 0", "above 0 seconds"),
        (f"{FIT} --holdout 20", "between 0 and 1"),
        (f"{FIT} --cv 1", "at least 2 folds"),
        (f"{FIT} --cv inf", "at least 2 folds"),
        (f"{FIT} --out data.csv", "is the input"),
        (f"{FIT} --out nowhere/r.prepkit", "does not exist"),
        (f"{FIT} --features-out f.txt", "end its name in"),
        (f"{FIT} --out f.csv --features-out ./f.csv", "named twice"),
        ("apply r.prepkit one_class.csv --out old.csv", "no column 'city'"),
        ("apply r.prepkit data.csv --out old.csv --keep x", "Cannot keep 'x'"),
        ("apply r.prepkit data.csv --out r.prepkit", "is the input"),
        ("predict r.prepkit data.csv --out data.csv", "is the input"),
        ("predict r.prepkit data.csv --out old.csv --keep key", "Unknown --keep column 'key'"),
        ("predict data.csv r.prepkit --out old.csv", "data.csv"),
        ("show absent.prepkit", "absent.prepkit"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(fit, prepkit, line, message):
    fit("--holdout 0")
    Path("empty.csv").write_text("")
    Path("header.csv").write_text("x,label\n")
    Path("one_class.csv").write_text("x,label\n1,a\n2,a\n")
    Path("old.csv").write_text("earlier,output\n")
    before = contents()
    (error,) = prepkit(line, fails=True).stderr.splitlines()
    assert error.startswith("Error: ")
    assert message in error
    assert contents() == before


def test_a_recipe_replaces_a_damaged_one_but_no_other_file(prepkit):
    Path("r.prepkit").write_text("a,b\n1,2\n")
    assert "is not a recipe" in prepkit(FIT, fails=True).output
    assert Path("r.prepkit").read_text() == "a,b\n1,2\n"
    Path("r.prepkit").unlink()
    prepkit(FIT)
    whole = Path("r.prepkit").read_bytes()
    Path("r.prepkit").write_bytes(whole[:100])
    prepkit(FIT)
    assert Path("r.prepkit").read_bytes() == whole
