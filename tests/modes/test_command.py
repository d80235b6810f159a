import numpy as np
import polars as pl
import pytest

from typica.modes import FunctionalModes

TIMES = np.array([400, 410, 420, 440, 460, 480, 500, 550, 600, 700.0])
NAMES = [f"s{i}" for i in range(20)]
VALUES = (np.random.default_rng(0).normal(size=(20, 2)) @ [np.ones(10), np.cos(TIMES / 90)]).round(
    4
)


def wide(header=lambda t: f"{t:g}"):
    return pl.DataFrame({"sample": NAMES} | {header(t): VALUES[:, i] for i, t in enumerate(TIMES)})


LAYOUTS = {
    "wide": wide(),
    "units": wide(lambda t: f"{t:g} nm"),
    "falling": wide()[:, [0, *range(10, 0, -1)]],
    "long": wide().unpivot(index="sample", variable_name="wavelength"),
    "columns": pl.DataFrame({"Wavelength": TIMES} | dict(zip(NAMES, VALUES, strict=True))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", [{}, {"separator": ";", "decimal_comma": True}])
def test_every_layout_gives_the_library_s_scores(layout, spelling, typica_cli):
    LAYOUTS[layout].write_csv("spectra.csv", **spelling)
    status, output, _ = typica_cli("modes", "spectra.csv", "-o", "scores.csv")
    assert status == 0 and "2 modes explain 100% of the variance of 20 curves" in output
    scores = pl.read_csv("scores.csv")
    assert scores["item"].to_list() == NAMES
    expected = FunctionalModes(grid=TIMES).fit_transform(VALUES)
    np.testing.assert_allclose(scores[:, 1:].to_numpy(), expected, atol=1e-8)


def test_a_folder_holds_one_curve_in_each_file(typica_cli, tmp_path):
    (tmp_path / "runs").mkdir()
    for name, values in zip(NAMES, VALUES, strict=True):
        pl.DataFrame({"time": TIMES, "force": values}).write_csv(f"runs/{name}.csv")
    output = typica_cli("modes", "runs", "--n-components", "1", "-o", "-")[1]
    scores = pl.read_csv(output.encode())
    assert scores["item"][3] == "s3.csv"
    np.testing.assert_allclose(
        scores["mode_1"], FunctionalModes(1, grid=TIMES).fit_transform(VALUES)[:, 0]
    )


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("name,colour\na,red\nb,blue\n", [], "found no curves"),
        ("id,t,value\n", [], "has no rows"),
        ("id,t,value\n1,1,2\n1,2,3\n1,3,3\n", [], "at least 2 curves"),
        ("id,t,value\n1,a,2\n1,b,3\n2,a,2\n2,b,1\n", [], "neither numbers nor times"),
        ("id,t,value\n1,1,2\n", ["--id", "idd"], "Did you mean 'id'"),
        ("id,t,value\n1,1,2\n", ["-o", "in.csv"], "also an input"),
    ],
)
def test_bad_input_gets_one_message(text, arguments, message, typica_cli, tmp_path):
    (tmp_path / "in.csv").write_text(text)
    status, _, notes = typica_cli("modes", "in.csv", *arguments)
    assert status == 2 and message in notes and "in.csv" in notes


def test_the_slider_moves_alpha_and_names_stay_text(typica_cli, browser, tmp_path):
    LAYOUTS["long"].rename({"value": "<b>$x$</b>"}).write_csv("spectra.csv")
    assert typica_cli("modes", "spectra.csv", "--report", "modes.html")[0] == 0
    page = browser.new_page()
    page.goto((tmp_path / "modes.html").as_uri())
    page.locator(".slides input").fill("1")
    shown = page.locator(".slides figure:visible")
    assert "α = −2.5" in shown.locator("figcaption").inner_text()
    assert "<b>$x$</b>" in shown.text_content() and not page.locator("figure b").count()
