// The graph, as SVG. Graphviz laid it out, and the places come with the data.

const ascending = (places) => [...new Set(places)].sort((a, b) => a - b);
const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`; // so that 89.9% does not look firm
const isFirm = (arc) => !["unsure", "lean", "doubtful"].includes(arc.ground);
const arcsInto = variables.map(() => []);
const arcsFrom = variables.map(() => []);
arcs.forEach((arc, place) => {
  arc.place = place;
  arcsInto[arc.child].push(arc);
  arcsFrom[arc.parent].push(arc);
});
const parentsOf = (place) => ascending(arcsInto[place].map((arc) => arc.parent));
const childrenOf = (place) => ascending(arcsFrom[place].map((arc) => arc.child));
const degree = (place) => arcsInto[place].length + arcsFrom[place].length;
const busiest = [...variables.keys()].filter(degree).sort((a, b) => degree(b) - degree(a));
const greatestWorth = arcs.reduce((most, arc) => Math.max(most, arc.worth ?? 0), 0);

function blanketOf(place) {
  const [parent, child] = [parentsOf(place), childrenOf(place)];
  const near = new Set([place, ...parent, ...child]);
  return { parent, child, spouse: ascending(child.flatMap(parentsOf)).filter((v) => !near.has(v)) };
}

function drawBox(place, { label, centre: [x, y], size: [width, height] }, role = "") {
  const lines = label.split("\n");
  const down = (line) => 1.2 * report.fontSize * (line - (lines.length - 1) / 2);
  return shape(
    "g",
    { class: `node ${role}${variables[place].isHidden ? " latent" : ""}`, "data-node": place },
    shape("title", {}, nameOf(place)),
    shape("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 7 }),
    lines.map((text, line) => shape("text", { x, y: y + down(line) }, text)),
  );
}

// A point of a route that is about as far from either end.
function halfway(route) {
  const apart = (point, end) => Math.hypot(point[0] - end[0], point[1] - end[1]);
  const bias = (point) => Math.abs(apart(point, route[0]) - apart(point, route.at(-2)));
  let best = route[0];
  for (let first = 0; first < route.length - 2; first += 3)
    for (let t = 0; t < 1; t += 1 / 8) {
      const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t ** 2 * (1 - t), t ** 3];
      const point = [0, 1].map((axis) => weights.reduce((sum, weight, n) => sum + weight * route[first + n][axis], 0));
      if (bias(point) < bias(best)) best = point;
    }
  return best;
}

// Worth sets an arc's width, and the probability of its edge its ink, so that either tells arcs apart.
function drawArc(arc, route) {
  const width = 1 + 3.4 * (Math.sqrt(Math.max(arc.worth, 0) / greatestWorth) || 0);
  const [start, ...curves] = route.slice(0, -1);
  const [[x, y], tip] = route.slice(-2);
  const [dx, dy] = [tip[1] - y, x - tip[0]].map((along) => along * (0.32 + width / 14));
  const middle = halfway(route);
  const d = `M${start}C${curves.join(" ")}`;
  return shape(
    "g",
    { class: `arc ${arc.ground}`, "data-arc": arc.place, style: `--ink-share: ${0.25 + 0.75 * (arc.joined ?? 1) ** 2}` },
    shape("title", {}, `${nameOf(arc.parent)} → ${nameOf(arc.child)}`),
    shape("path", { class: "reach", d }),
    shape("path", { class: "line", d, "stroke-width": width.toFixed(2) }),
    shape("path", { class: "head", d: `M${tip} ${x + dx},${y + dy} ${x - dx},${y - dy}Z` }),
    arc.directed !== null && !isFirm(arc) && shape("text", { class: "share", x: middle[0], y: middle[1] }, percent(arc.directed)),
  );
}

const drawnBoxes = variables.map(({ box }, place) => box && drawBox(place, box));
const drawnArcs = arcs.map((arc) => drawArc(arc, arc.route));
// Over the boxes, a straight arc cannot be taken to end at one that it crosses.
const whole = shape(
  "g",
  { id: "scene" },
  drawnArcs.filter((_, place) => !arcs[place].isStraight),
  drawnBoxes,
  shape("g", { class: "straight" }, drawnArcs.filter((_, place) => arcs[place].isStraight)),
);
const gathered = shape("g", { id: "gathered" });
// It starts as if seen from afar, so that the names in a large graph are not laid out for nothing.
const picture = shape("svg", { class: "far", "font-size": report.fontSize, "aria-hidden": true }, whole, gathered);
byId("graph").append(picture);

function drawLegend() {
  const grounds = new Set(arcs.map((arc) => arc.ground));
  const keys = Object.entries(report.grounds).filter(([ground]) => grounds.has(ground));
  const straight = arcs.filter((arc) => arc.isStraight).length;
  const notes = [
    greatestWorth && "Thicker arcs are worth more.",
    arcs.some((arc) => arc.joined !== null) && "Paler arcs are less likely.",
    arcs.some((arc) => arc.directed !== null && !isFirm(arc)) && "A percentage is the probability that the independences direct an arc as shown.",
    variables.some((variable) => variable.isHidden) && "A dashed box is a hidden variable.",
    straight && `${count(straight)} long arcs are faint straight lines, which pass over other boxes.`,
    arcs.length && [element("b", {}, "Firm is not causal"), ": a hidden cause can produce the same pattern."],
  ];
  byId("legend").append(
    ...keys.map(([ground, meaning]) => element("span", {}, element("i", { class: `key ${ground}` }), capitalised(meaning))),
    element("span", { class: "notes" }, notes.filter(Boolean).map((note) => [note, " "])),
  );
}
