"""The Geometry explorer's page: a switch between its two views."""

from typing import TYPE_CHECKING, Any

from .. import layout, widgets
from .embedding_page import EmbeddingPage
from .likelihood_page import LikelihoodPage

if TYPE_CHECKING:
    from .explorer import GeometryExplorer


class GeometryPage:
    """A view is built when it is first chosen, and after that only hidden."""

    def __init__(self, explorer: "GeometryExplorer") -> None:
        self.explorer = explorer
        self.views: dict[str, Any] = {}
        self._boxes = {name: (layout.stack(), layout.stack(gap=12)) for name in _VIEWS}
        self._show_view()

    def controls(self) -> list[Any]:
        explorer = self.explorer
        boxes = (controls for controls, _ in self._boxes.values())
        device = layout.fold("Computing", widgets.control(explorer, "device"))
        return [widgets.switch(explorer, "view"), *boxes, device]

    def pictures(self) -> list[Any]:
        return [pictures for _, pictures in self._boxes.values()]

    def _show_view(self) -> Any:
        chosen = self.explorer.view
        for name, boxes in self._boxes.items():
            for box in boxes:
                box.visible = name == chosen
        if chosen not in self.views:
            view = self.views[chosen] = _VIEWS[chosen](self.explorer)
            controls, pictures = self._boxes[chosen]
            controls.objects, pictures.objects = view.controls(), view.pictures()
        return self.views[chosen]

    def refresh(self) -> None:
        self._show_view().refresh()
        self.explorer.list_exports()


_VIEWS: dict[str, Any] = {"likelihood": LikelihoodPage, "embedding": EmbeddingPage}
