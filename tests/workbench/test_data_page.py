import io

import openpyxl
import pytest


@pytest.fixture
def visitor(visitor):
    visitor.send("model.choose", "2htm")
    visitor.send("frame.go", "data")
    return visitor


def totals(visitor):
    counts = visitor.bench.analysis.counts
    return dict(zip(counts.categories, counts.values.sum(axis=0), strict=True))


def test_an_empty_cell_is_not_taken_for_0(visitor):
    visitor.send("data.cell", 0, "hit", "75\t25\t80")
    assert "1 cell is still empty" in visitor.html
    visitor.send("fit.fit")
    assert visitor.bench.fitted is None
    visitor.send("data.cell", 0, "fa", "2o")
    assert 'aria-invalid="true"' in visitor.html
    visitor.send("data.cell", 0, "fa", "20")
    assert totals(visitor) == {"hit": 75, "miss": 25, "cr": 80, "fa": 20}


def test_a_count_with_a_space_between_thousands_stays_one_count(visitor):
    visitor.send("data.cell", 0, "hit", "1 2 3 4")
    visitor.send("data.cell", 0, "hit", "1 200")
    assert totals(visitor) == {"hit": 1200, "miss": 2, "cr": 3, "fa": 4}


def test_a_count_that_may_be_one_or_a_thousand_is_refused(visitor):
    visitor.send("data.cell", 0, "hit", "1.000 2 3 4")
    assert "can be read in two ways" in visitor.html


def test_numbered_categories_are_typed_in_the_order_of_their_numbers(visitor):
    visitor.send("editor.type", "1 1 a\n1 10 (1-a)*b\n1 2 (1-a)*(1-b)")
    visitor.send("data.cell", 0, "1", "5 6 7")
    assert totals(visitor) == {"1": 5, "2": 6, "10": 7}


def test_typed_counts_follow_their_names_when_the_model_changes(visitor):
    visitor.send("data.cell", 0, "hit", "1 2 3 4")
    visitor.send("editor.type", "new fa g\nnew cr 1-g")
    assert totals(visitor) == {"fa": 4, "cr": 3}


@pytest.mark.parametrize(
    ("label", "across", "person"), [("condition", "condition", None), ("person", None, "person")]
)
def test_rows_of_the_grid_are_conditions_or_people(visitor, label, across, person):
    visitor.send("data.add", label)
    assert visitor.focus == f"{label}-0"
    visitor.send("data.cell", 0, "hit", "1 2 3 4 5 6 7 8")
    analysis = visitor.bench.analysis
    assert (analysis.across, analysis.counts.person) == (across, person)
    visitor.send("data.remove", 0)
    assert totals(visitor)["hit"] == 5


def test_a_table_is_on_trial_until_its_columns_are_matched(visitor):
    visitor.send("data.example")
    before = visitor.bench.analysis
    visitor.send("data.paste", {"text": "id\thit\tmiss\tcr\tFehler\tage\nx\t1\t2\t3\t4\t20"})
    assert visitor.bench.analysis == before
    assert "not in use yet" in visitor.html
    visitor.send("data.match", "fa", "Fehler")
    assert totals(visitor) == {"hit": 1, "miss": 2, "cr": 3, "fa": 4}
    visitor.send("data.match", "hit", "miss")
    assert totals(visitor) == {"hit": 2, "miss": 1, "cr": 3, "fa": 4}


def test_a_covariate_without_a_column_takes_one_value(visitor):
    visitor.send("editor.type", "#! covariate n\nt a p\nt a (1-p)*(1/n)\nt b (1-p)*(1-1/n)")
    visitor.upload("data.upload", "data.csv", "a;b\n7;3")
    assert "or n in every row" in visitor.html
    assert "--covariate" not in visitor.html
    visitor.send("data.constant", "n", "4")
    assert visitor.bench.analysis.counts.covariates["n"].tolist() == [4]


def test_a_sheet_is_chosen_and_survives_a_reload(visitor, new_visitor):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, hits in [("Exp 1", 1), ("Exp 2", 9)]:
        sheet = book.create_sheet(title)
        sheet.append(["hit", "miss", "fa", "cr"])
        sheet.append([hits, 2, 3, 4])
    book.save(file)
    visitor.upload("data.upload", "book.xlsx", file.getvalue())
    assert visitor.bench.analysis.data is None
    visitor.send("data.sheet", "Exp 2")
    assert totals(new_visitor(visitor.kept))["hit"] == 9


def test_a_large_table_is_read_by_a_job_that_can_be_cancelled(visitor):
    rows = "".join(f"{person},{'x' * 1000},1,2,3,4\n" for person in range(1000))
    visitor.send("data.paste", {"text": "id,notes,hit,miss,fa,cr\n" + rows}, wait=False)
    assert "<progress" in visitor.html
    visitor.send("frame.cancel", "read")
    assert visitor.bench.analysis.data is None
    visitor.send("frame.read")
    assert visitor.bench.analysis.is_read
    assert totals(visitor)["cr"] == 4000
