"""What every explorer has around its figures: its look, its parts, and its controls' state."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

from mpt_core.expr import Expr, Name, call
from mpt_core.expr.functions import any_of, equal, join, phrase, plain, where
from mpt_explorer.charts.style import Look
from mpt_explorer.live.scene import HEIGHT, LINK, PREFERS_DARK, Action, Scene
from mpt_explorer.live.settings import INPUT, Quantity, Setting, Words

# The script lets a frame from another site follow its content's height.
_SNIPPET = """\
<iframe src="{link}" title="{title}" width="100%" height="{height:n}" style="border:0"></iframe>
<script>(frame => addEventListener("message", event => {{
  if (event.source === frame.contentWindow) frame.height = event.data.mptHeight ?? frame.height;
}}))(document.currentScript.previousElementSibling)</script>"""


@dataclass(frozen=True)
class Control:
    """A quantity's slider and number box. `complaint` says why the box's text is not used."""

    setting: Quantity
    label: str
    meaning: str
    complaint: Name
    lit_by: Sequence[Hashable]

    @property
    def fine(self) -> Expr:
        """Whether the box holds the value in use."""
        return equal(self.complaint, "")

    @property
    def box(self) -> Expr:
        """The box's text. It changes when a complaint ends, which puts the value back."""
        return where(self.fine, plain(self.setting.value), "")

    @property
    def slide(self) -> Action:
        """Take the slider's value."""
        return {self.setting.value: self.setting.slid, self.complaint: ""}

    @property
    def enter(self) -> Action:
        """Take the box's value, or keep the last one and complain."""
        value, problem = self.setting.value, self.setting.problem
        return {value: where(equal(problem, ""), INPUT, value), self.complaint: problem}


class Frame:
    """The settings of an explorer's presentation. `parts` are what `show` can choose from."""

    def __init__(self, scene: Scene, parts: Iterable[str]) -> None:
        self.scene = scene
        words = ("all", "header", "notes", "tools", "controls", *parts)
        self.show = scene.add(Words("show", "all", words, several=True), resets=False).value
        self.theme = scene.add(
            Words("theme", "auto", ("auto", "light", "dark")), resets=False
        ).value
        self.projector = scene.add(Setting("projector"), resets=False).value
        self.dark = where(equal(self.theme, "auto"), PREFERS_DARK, equal(self.theme, "dark"))
        self.look = Look(scene, self.dark, self.projector)
        self.controls: dict[str, Control] = {}

    def shows(self, *parts: str) -> Expr:
        """Whether one of these parts is on the page."""
        listed = join(",", self.show, ",")
        return any_of(call("contains", listed, f",{part},") for part in ("all", *parts))

    def add_control(
        self, setting: Quantity, label: str, meaning: str, lit_by: Sequence[Hashable] = ()
    ) -> None:
        """Give a setting of the scene a slider and a box."""
        complaint = self.scene.variable(f"complaint about {setting.key}", "", resets=True)
        self.controls[setting.key] = Control(setting, label, meaning, complaint, lit_by)

    @property
    def control_parts(self) -> list[str]:
        """The parts that lie among the controls."""
        return [*self.controls, "sample", "controls"]

    @property
    def link_is_local(self) -> Expr:
        """Whether the page's link leads nowhere from another computer."""
        return call("matches", LINK, r"(file:|https?://(localhost|127\.0\.0\.1|\[::1\])[:/]).*")

    @property
    def snippet(self) -> Expr:
        """HTML that shows this view in another page."""
        title = escape(self.scene.title)
        return phrase(_SNIPPET, link=LINK, title=title, height=HEIGHT)

    @property
    def complaints(self) -> Expr:
        """What is wrong in the boxes; empty if nothing is."""
        return join(*(control.complaint for control in self.controls.values()))
