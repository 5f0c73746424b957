// The graph. Its layout comes with the data; Cytoscape.js draws it, pans and zooms.

const report = JSON.parse(document.getElementById("data").textContent);
const { variables, arcs } = report;
const FAR_ZOOM = 0.2;
const LEGIBLE_ZOOM = 0.55;
const LARGEST_FIT = 1.35;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const ascending = (places) => [...new Set(places)].sort((a, b) => a - b);
const parentsOf = (child) => ascending(arcs.filter((a) => a.child === child).map((a) => a.parent));

function blanketOf(place) {
  const parent = parentsOf(place);
  const child = ascending(arcs.filter((arc) => arc.parent === place).map((arc) => arc.child));
  const near = new Set([place, ...parent, ...child]);
  return { parent, child, spouse: ascending(child.flatMap(parentsOf)).filter((v) => !near.has(v)) };
}

const isBootstrap = arcs.some((arc) => arc.strength !== null);
const greatestWorth = arcs.reduce((most, arc) => Math.max(most, arc.worth ?? 0), 0);

function widthOf(arc) {
  const share = isBootstrap ? arc.strength ** 2 : Math.sqrt(Math.max(arc.worth, 0) / greatestWorth);
  return 1.1 + 2.4 * (share || 0);
}

// Cytoscape.js wants each control point as a share of, and a distance from, the straight line.
function routeOf({ parent, child, route }) {
  const [[x0, y0], [x1, y1]] = [route[0], route.at(-1)];
  const [dx, dy] = [x1 - x0, y1 - y0];
  const length = Math.hypot(dx, dy);
  const controls = route.slice(1, -1).map(([x, y]) => [x - x0, y - y0]);
  const port = (x, y, { centre }) => `${x - centre[0]}px ${y - centre[1]}px`;
  return {
    start: port(x0, y0, variables[parent]),
    end: port(x1, y1, variables[child]),
    weights: controls.map(([x, y]) => (x * dx + y * dy) / length ** 2),
    distances: controls.map(([x, y]) => (y * dx - x * dy) / length),
  };
}

const home = (place) => ({ x: variables[place].centre[0], y: variables[place].centre[1] });
const arrowStyle = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
const rule = (selector, style) => ({ selector, style });

const cy = cytoscape({
  container: document.getElementById("graph"),
  layout: { name: "preset", fit: false },
  maxZoom: 3,
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
  textureOnViewport: arcs.length > 400,
  elements: {
    nodes: variables.map(({ label, size: [width, height] }, place) => ({
      data: { id: String(place), label, width, height },
      position: home(place),
    })),
    edges: arcs.map((arc) => ({
      data: { source: String(arc.parent), target: String(arc.child), width: widthOf(arc), ...routeOf(arc) },
      classes: arc.reversible ? "routed reversible" : "routed",
    })),
  },
  style: [
    rule("node", {
      shape: "round-rectangle",
      width: "data(width)",
      height: "data(height)",
      label: "data(label)",
      color: colour("ink"),
      "font-size": report.fontSize,
      "text-valign": "center",
      "text-wrap": "wrap",
      "line-height": 1.2,
      "background-color": colour("plain"),
      "border-color": colour("accent"),
      "border-width": 1,
    }),
    rule("edge", {
      width: "data(width)",
      "curve-style": "straight",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.9,
      events: "no",
      ...arrowStyle("settled"),
    }),
    rule("edge.routed", {
      "curve-style": "unbundled-bezier",
      "edge-distances": "endpoints",
      "source-endpoint": "data(start)",
      "target-endpoint": "data(end)",
      "control-point-weights": "data(weights)",
      "control-point-distances": "data(distances)",
    }),
    rule("edge.rightwards", { "source-endpoint": "50% 0%", "target-endpoint": "-50% 0%" }),
    rule("edge.leftwards", { "source-endpoint": "-50% 0%", "target-endpoint": "50% 0%" }),
    rule("edge.alongside", {
      "curve-style": "unbundled-bezier",
      "source-endpoint": "50% 0%",
      "target-endpoint": "50% 0%",
      "control-point-distances": (edge) =>
        Math.sign(edge.source().position("y") - edge.target().position("y")) * (edge.source().width() / 2 + 70),
    }),
    rule(".reversible", { "line-style": "dashed", ...arrowStyle("reversible") }),
    rule("node.far", { "background-color": colour("accent"), label: "" }),
    rule("edge.far", { width: (edge) => 2 + 1.5 * edge.data("width") }),
    ...["parent", "child", "spouse"].map((role) => rule(`.${role}`, { "background-color": colour(role) })),
    rule(".chosen", { "background-color": colour("accent"), "border-color": colour("ink"), color: "white" }),
    rule(".dimmed", { opacity: 0.18 }),
    rule(".hidden", { visibility: "hidden" }),
  ],
});

const nodesAt = (places) => cy.collection(places.map((place) => cy.getElementById(String(place))[0]));

// What the view should go on showing if the window is resized, until the user moves it.
let framed = null;
cy.on("dragpan scrollzoom pinchzoom", () => (framed = null));
cy.on("resize", () => framed && frame(framed));

// From afar, pale boxes and thin lines would vanish.
cy.on("zoom", () => {
  const isFar = cy.zoom() < FAR_ZOOM;
  if (isFar !== cy.nodes().first().hasClass("far")) cy.elements().toggleClass("far", isFar);
});

function frame(elements) {
  framed = elements;
  cy.fit(elements, 24);
  if (cy.zoom() > LARGEST_FIT) cy.zoom(LARGEST_FIT).center(elements);
}

function clearMarks() {
  cy.batch(() => {
    const gathered = cy.elements(".gathered");
    gathered.nodes().positions((node) => home(node.id()));
    gathered.edges().addClass("routed");
    cy.elements().removeClass("chosen parent child spouse dimmed hidden gathered rightwards leftwards alongside");
  });
}

function markMatches(places) {
  clearMarks();
  const matches = nodesAt(places);
  cy.elements().difference(matches).addClass("dimmed");
  frame(places.length ? matches : cy.elements());
}

function markBlanket(place) {
  clearMarks();
  const blanket = blanketOf(place);
  const chosen = nodesAt([place]).addClass("chosen");
  for (const [role, places] of Object.entries(blanket)) nodesAt(places).addClass(role);
  const nodes = nodesAt([place, ...Object.values(blanket).flat()]);
  const shown = nodes.union(chosen.union(nodesAt(blanket.child)).incomers("edge"));
  const [box, view] = [nodes.boundingBox(), cy.extent()];
  const isInView = box.x1 > view.x1 && box.x2 < view.x2 && box.y1 > view.y1 && box.y2 < view.y2;
  if (!isInView || cy.zoom() < LEGIBLE_ZOOM) frame(nodes);
  const isScattered = cy.zoom() < LEGIBLE_ZOOM;
  cy.elements().difference(shown).addClass(isScattered ? "hidden" : "dimmed");
  if (isScattered) gather(place, blanket, shown);
}

// In a large graph a blanket can lie too far apart to read, so it is set in columns of its own.
function gather(place, { parent, child, spouse }, shown) {
  shown.addClass("gathered").removeClass("routed");
  const firstChild = (v) => child.findIndex((own) => parentsOf(own).includes(v));
  const columns = [parent, [place], child, [...spouse].sort((a, b) => firstChild(a) - firstChild(b))];
  const [width, height] = [0, 1].map((axis) => Math.max(...columns.flat().map((v) => variables[v].size[axis])));
  const tallest = Math.max(...columns.map((column) => column.length)) * (height + 14);
  columns.forEach((column, x) => {
    const step = Math.min(tallest / column.length, 3 * height);
    column.forEach((v, y) =>
      nodesAt([v]).position({ x: x * (width + 70 + tallest / 8), y: (y - (column.length - 1) / 2) * step }),
    );
  });
  for (const edge of shown.edges()) {
    const across = edge.target().position("x") - edge.source().position("x");
    if (across) edge.addClass(across > 0 ? "rightwards" : "leftwards");
    else edge.addClass("alongside");
  }
  frame(shown.nodes());
}
