// The panel beside the graph.

const ROLES = { parent: "Parents", child: "Children", spouse: "Other parents of its children" };
const MOST_CHIPS = 60;

const panel = byId("panel");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const worthOf = ({ worth }) =>
  worth === null ? "" : worth.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const button = (kind, target, ...text) => element("button", { class: kind, ...target }, text);
const chips = (places, role = "") =>
  element("div", { class: "chips" }, places.map((place) => button(`chip ${role}`, { "data-node": place }, breakable(nameOf(place)))));
const arcName = (arc) => breakable(`${nameOf(arc.parent)} → ${nameOf(arc.child)}`);

function fillPanel(title, ...parts) {
  const top = element("h2", { tabindex: -1 }, title);
  panel.replaceChildren();
  filled(panel, {}, [top, parts]);
  // A long word gets smaller letters, since a name never breaks inside one.
  top.style.fontSize = `${Math.max(12, Math.floor((16 * top.clientWidth) / top.scrollWidth))}px`;
  panel.scrollTop = 0;
  panel.classList.toggle("is-idle", title === "Explore");
  stackWideTables();
  prepareLists(panel);
  markMore(panel);
}

function describeGraph() {
  const alone = [...variables.keys()].filter((v) => variables[v].box && !degree(v));
  fillPanel(
    "Explore",
    paragraph("Click a variable to see its model, or an arc to see its worth and why it points that way."),
    paragraph("Drag to pan. Once you have clicked the graph, you can also pan with the arrow keys, and zoom with the wheel or with + and −."),
    busiest.length && [heading("Most connected"), chips(busiest.slice(0, 20))],
    alone.length && [heading(`Joined to nothing (${count(alone.length)})`), chips(alone.slice(0, 20))],
  );
}

function describeMatches(places) {
  fillPanel(
    places.length === 1 ? "1 match" : `${count(places.length)} matches`,
    chips(places.slice(0, MOST_CHIPS)),
    !places.length && paragraph("No variable has that in its name. Any column that was left out is listed under Columns."),
    places.length > MOST_CHIPS && paragraph("Keep typing to see the others."),
  );
}

function describeVariable(place) {
  const groups = Object.entries(blanketOf(place)).filter(([, places]) => places.length);
  const touching = [...arcsInto[place], ...arcsFrom[place]];
  const row = (arc) => [button(`link ground ${arc.ground}`, { "data-arc": arc.place }, arcName(arc)), worthOf(arc)];
  fillPanel(
    breakable(nameOf(place)),
    paragraph(capitalised(variables[place].about)),
    heading("Markov blanket"),
    paragraph(
      groups.length
        ? "Once these are known, no other variable tells more about it."
        : "Empty: it is joined to no other variable.",
    ),
    groups.map(([role, places]) => [element("div", {}, ROLES[role]), chips(places, role)]),
    describeModel(place),
    touching.length && [heading("Its arcs"), table(["Arc", "Worth"], touching.map(row), { class: "figures" })],
    report.separations && describeSeparations(place, touching.length),
  );
}

function describeSeparations(place, neighbours) {
  const rows = report.separations
    .filter(([x, y]) => x === place || y === place)
    .map(([x, y, given, verdict]) => {
      const other = x === place ? y : x;
      return [button("link", { "data-node": other }, breakable(nameOf(other))), breakable(given || "nothing"), verdict];
    });
  const unlisted = variables.length - 1 - neighbours - rows.length;
  return [
    (rows.length || unlisted) && heading("Why it is not joined to the others"),
    rows.length && [
      paragraph("A test found no dependence on each of these, given the variables beside it. ", report.threshold),
      table(["Not joined to", "Given", "Test"], rows, { id: "apart" }),
    ],
    unlisted &&
      paragraph(
        `No test is on record for ${count(unlisted)} more. A pair has none if its edge is among the conflicts, `,
        "if it could not be tested, or if it is among the least dependent of very many.",
      ),
  ];
}

function describeArc(arc) {
  const { worth, joined, directed } = arc;
  const fact = (name, value, meaning) => [heading(`${name}: ${value}`), paragraph(meaning)];
  const removal =
    worth < 0 ? "The score would rise by this much without this arc." : "The score would fall by this much without this arc.";
  fillPanel(
    arcName(arc),
    element("div", { class: "ends" }, chips([arc.parent], "parent"), chips([arc.child], "child")),
    worth !== null && fact("Worth", worthOf(arc), `${removal} It is in natural logs.`),
    joined !== null && [
      fact("Joined", percent(joined), "This share of the graphs that fit join the two variables."),
      fact("Directed", percent(directed), "This share compel the direction shown. From 90%, it is firm."),
    ],
    fact("Direction", report.grounds[arc.ground], arc.why),
    curveOf(arc.child, arc.parent),
  );
}
