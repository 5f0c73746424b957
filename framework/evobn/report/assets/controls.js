// What clicks and keys do.

const find = document.getElementById("find");
const onClick = (id, action) => document.getElementById(id).addEventListener("click", action);

function choose(place) {
  markBlanket(place);
  describeVariable(place);
}

function showWhole() {
  find.value = "";
  clearMarks();
  frame(cy.elements());
  describeGraph();
}

// An exact match comes first, so that Enter finds X1 among X10 and X11.
function matches() {
  const wanted = find.value.trim().toLowerCase();
  const found = [...variables.keys()].filter((v) => variables[v].name.toLowerCase().includes(wanted));
  return found.sort((a, b) => variables[a].name.length - variables[b].name.length);
}

function zoomBy(factor) {
  framed = null;
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

find.addEventListener("input", () => {
  if (!find.value) return showWhole();
  markMatches(matches());
  describeMatches(matches());
});
find.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && find.value && matches().length) choose(matches()[0]);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && showWhole());
document.addEventListener("click", ({ target }) => {
  if (!target.dataset?.node) return;
  choose(Number(target.dataset.node));
  document.getElementById("explorer").scrollIntoView({ block: "nearest" });
});
onClick("zoom-in", () => zoomBy(1.4));
onClick("zoom-out", () => zoomBy(1 / 1.4));
onClick("whole", showWhole);
cy.on("tap", "node", ({ target }) => choose(Number(target.id())));
cy.on("tap", ({ target }) => {
  if (target !== cy) return;
  if (cy.elements(".gathered").nonempty()) return showWhole();
  clearMarks();
  describeGraph();
});
cy.on("mouseover mouseout", "node", ({ type, target }) => {
  cy.container().title = type === "mouseover" ? variables[target.id()].name : "";
  cy.container().style.cursor = type === "mouseover" ? "pointer" : "";
});

if (isBootstrap || greatestWorth) {
  const meaning = isBootstrap ? "found in more replicates" : "worth more score";
  document.getElementById("thickness").textContent = `Thicker arcs are ${meaning}.`;
}
showWhole();
// Wheel zoom must not lose the graph in the distance.
cy.minZoom(Math.min(cy.zoom() / 2, 0.1));
