// The Cypher console: its shortcut, and the switch between the table and the graph.
"use strict";

const form = document.getElementById("console");
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

const views = document.querySelectorAll("[data-view]");
for (const button of views) {
  button.onclick = () => {
    for (const other of views) {
      other.setAttribute("aria-pressed", other === button);
      document.getElementById(other.dataset.view).hidden = other !== button;
    }
    // Draw only now, because a hidden element has no size.
    if (button.dataset.view === "graph" && !picture) {
      picture = new Picture();
      picture.forceLayout(drawingOf(document.getElementById("graph")));
    }
  };
}
