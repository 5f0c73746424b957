// What clicks, drags and keys do.

const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
const SLACK = 4; // a press that moves no further is a click

const find = byId("find");
const graph = byId("graph");

// The button below the graph that the user came by, to which Escape goes back.
let opener = null;

function show({ node, arc }) {
  if (node !== undefined) {
    markBlanket(Number(node));
    describeVariable(Number(node));
  } else if (arc !== undefined) {
    markArc(arcs[arc]);
    describeArc(arcs[arc]);
  } else {
    clearMarks();
    describeGraph();
  }
}

// Each choice has an address, so that Back returns to it and a link can name it.
function addressOf({ node, arc }) {
  if (node !== undefined) return new URLSearchParams({ variable: nameOf(node) });
  if (arc !== undefined) return new URLSearchParams({ from: nameOf(arcs[arc].parent), to: nameOf(arcs[arc].child) });
  return "overview";
}

let shownAddress = null;

function choose(choice) {
  show(choice);
  if (location.hash || Object.keys(choice).length) location.hash = addressOf(choice);
  shownAddress = location.hash;
}

function followAddress() {
  if (location.hash === shownAddress) return;
  shownAddress = location.hash;
  if (location.hash && byId(location.hash.slice(1))) return; // a section, to which the browser scrolls
  const { variable, from, to } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const node = variables.findIndex(({ name }) => name === variable);
  const arc = arcs.find(({ parent, child }) => nameOf(parent) === from && nameOf(child) === to)?.place;
  if (node < 0 && variable) return describeMatches([]);
  show(node < 0 ? { arc } : { node });
}

function startAgain() {
  find.value = "";
  choose({});
  frameFirst();
}

function showWhole() {
  startAgain();
  frame(wholeArea);
}

// An exact match comes first, so that Enter finds X1 among X10 and X11.
function matches() {
  const wanted = find.value.trim().toLowerCase();
  const found = [...variables.keys()].filter((v) => nameOf(v).toLowerCase().includes(wanted));
  return found.sort((a, b) => nameOf(a).length - nameOf(b).length);
}

find.addEventListener("input", () => {
  if (!find.value) return startAgain();
  markMatches(matches());
  describeMatches(matches());
});
find.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && find.value && matches().length) choose({ node: matches()[0] });
});
byId("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
byId("whole").addEventListener("click", showWhole);

// The panel is filled anew, so the focus goes to its heading, and not back to the top of the page.
document.addEventListener("click", ({ target }) => {
  const pressed = target.closest("button[data-node], button[data-arc]");
  if (!pressed) return;
  if (!panel.contains(pressed)) opener = pressed;
  choose(pressed.dataset);
  byId("explorer").scrollIntoView({ block: "nearest" });
  panel.firstChild.focus();
});

const KEYS = {
  ArrowLeft: () => panBy(-PAN_STEP, 0),
  ArrowRight: () => panBy(PAN_STEP, 0),
  ArrowUp: () => panBy(0, -PAN_STEP),
  ArrowDown: () => panBy(0, PAN_STEP),
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  0: showWhole,
};

byId("stage").addEventListener("keydown", (event) => {
  if (event.target === find || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  const wasInPanel = panel.contains(target);
  startAgain();
  if (wasInPanel) (opener ?? graph).focus();
  opener = null;
});

// Until the graph has the focus, the wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
graph.addEventListener("wheel", (event) => {
  if (document.activeElement !== graph && !event.ctrlKey) return;
  event.preventDefault();
  zoomBy(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / 160), event);
});

const pointers = new Map();
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
let travelled = 0;

graph.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  if (!pointers.size) travelled = 0;
  pointers.set(event.pointerId, event);
});
document.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const other = [...pointers.values()].find((pointer) => pointer !== before);
  pointers.set(event.pointerId, event);
  travelled += apart(event, before);
  if (other) zoomBy(apart(event, other) / (apart(before, other) || 1), other);
  else panBy(before.clientX - event.clientX, before.clientY - event.clientY);
});
for (const type of ["pointerup", "pointercancel"])
  document.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));

graph.addEventListener("click", ({ target }) => {
  if (travelled > SLACK) return;
  const drawn = target.closest("[data-node], [data-arc]");
  opener = null;
  choose(drawn?.dataset ?? {});
});
window.addEventListener("hashchange", followAddress);
window.addEventListener("resize", () => {
  look(view);
  stackWideTables();
  markMore(panel);
});

drawLegend();
describeGraph();
frameFirst();
followAddress();
prepareLists(byId("sections"));
for (const holder of document.querySelectorAll("[data-chart]")) holder.append(chart(JSON.parse(holder.dataset.chart), 300));
byId("curve")?.append(chart(report.convergence, Math.min(byId("curve").clientWidth || 360, 640)));
