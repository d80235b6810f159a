"""What every result that has a page does with it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from typica import report
from typica.base.files import PathLike
from typica.report.blocks import Page


class Shown(ABC):
    inputs: Sequence[PathLike] = ()
    """The files that no output may replace."""

    @abstractmethod
    def page(self, pictures: bool = True) -> Page:
        """Without `pictures`, leave out what a terminal has no room for."""

    def report(self, path: PathLike) -> None:
        """Write one self-contained HTML file."""
        report.write_page(self.page(), path, self.inputs)

    def __repr__(self) -> str:
        return report.page_text(self.page(pictures=False))

    def _repr_html_(self) -> str:
        return report.notebook_html(self.page())
