"""Truth, prediction and error."""

from typing import Any

import numpy as np

from typica import report
from typica.base.wording import counted, percent
from typica.monitor.surrogate.model import Prediction, Surrogate
from typica.report.blocks import Listing, Page, Picture, Section, Verdict


def prediction_page(
    surrogate: Surrogate, prediction: Prediction, pictures: bool, held_out: bool = False
) -> Page:
    samples = counted(len(prediction.y), "held-out sample" if held_out else "sample")
    odd = prediction.findings.strangest
    shown = {"first sample": 0}
    headline, remarks = f"Predicted {samples}.", []
    if (errors := prediction.errors) is not None:
        mean, worst = percent(errors.mean()), percent(errors.max())
        headline = f"Mean relative error {mean} on {samples}; worst {worst}."
        shown = {
            "median error": int(np.argsort(errors)[len(errors) // 2]),
            "worst error": int(errors.argmax()),
        }
    if held_out:
        remarks.append(f"Trained for {counted(len(surrogate.regressor.loss_curve_), 'epoch')}.")
    sections = [Section("", [Verdict(headline, remarks=remarks)])]
    if len(odd) and not held_out:
        listing = Listing(
            ["sample", "reason"],
            [[str(i), why] for i, why in odd["item", "reason"].head(50 if pictures else 10).rows()],
        )
        sections.append(
            Section("Inputs unlike the training inputs: do not trust their predictions", [listing])
        )
        shown["strangest input"] = odd["item"][0]
    if pictures:
        figures = [
            _sample(surrogate, prediction, i, f"Sample {i}: {why}") for why, i in shown.items()
        ]
        sections.append(Section("Samples", figures))
    if pictures and held_out:
        with report.chart(8, 2.4) as figure:
            axes = figure.subplots(subplot_kw={"xlabel": "epoch", "ylabel": "loss"})
            axes.semilogy(
                np.arange(len(surrogate.regressor.loss_curve_)) + 1, surrogate.regressor.loss_curve_
            )
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        sections.append(
            Section("Training", [report.picture(figure, "The mean loss of each epoch")])
        )
    return Page("Neural operator", sections)


def _sample(surrogate: Surrogate, prediction: Prediction, position: int, caption: str) -> Picture:
    def plane(layout: Any, fields: Any) -> Any:
        (sample,) = layout.arranged(fields[position : position + 1])
        field = sample[..., -1 if layout.form == "frames" else 0]
        return field[len(field) // 2] if field.ndim == 3 else field

    regressor, points = surrogate.regressor, prediction.points
    panels = {"input": plane(regressor.input_, prediction.x)}
    if prediction.truth is not None:
        panels["truth"] = plane(regressor.output_, prediction.truth)
    panels["prediction"] = guess = plane(regressor.output_, prediction.y)
    if prediction.truth is not None:
        panels["error"] = guess - panels["truth"]
    with report.chart(9, 2.2) as figure:
        for axes, (name, field) in zip(
            figure.subplots(1, len(panels)), panels.items(), strict=True
        ):
            axes.set_title(name)
            scale = panels.get("truth", guess) if name == "prediction" else field
            reach = np.abs(field).max()
            colours = (
                {"vmin": -reach, "vmax": reach, "cmap": "RdBu_r"}
                if name == "error"
                else {"vmin": scale.min(), "vmax": scale.max()}
            )
            if field.ndim == 2:
                figure.colorbar(axes.imshow(field, **colours), shrink=0.8)
                axes.set_axis_off()
            elif points is None:
                axes.plot(np.arange(len(field)) / len(field), field)
            elif points.shape[1] == 1:
                axes.plot(points[:, 0], field, ".", rasterized=True)
            else:
                figure.colorbar(axes.scatter(*points.T[:2], 6, field, rasterized=True, **colours))
    return report.picture(figure, caption + " (last frame)" * (regressor.output_.form == "frames"))
