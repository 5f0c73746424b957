// The panel beside the graph. Names and states reach the page only as text nodes.

const ROLES = { parent: "Parents", child: "Children", spouse: "Other parents of its children" };
const MOST_CHIPS = 60;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const paragraph = (text) => element("p", {}, text);
const heading = (text) => element("h3", {}, text);
const count = (number) => number.toLocaleString("en", { maximumSignificantDigits: 9 });
const fillPanel = (...parts) => document.getElementById("panel").replaceChildren(...parts);

function chips(places, role = "") {
  const buttons = places.map((place) => {
    const button = element("button", { className: `chip ${role}` }, variables[place].name);
    button.dataset.node = place;
    return button;
  });
  return element("div", {}, ...buttons);
}

function describeGraph() {
  const degrees = variables.map(() => 0);
  for (const { parent, child } of arcs) [parent, child].forEach((end) => degrees[end]++);
  const busiest = [...variables.keys()].sort((a, b) => degrees[b] - degrees[a]);
  fillPanel(
    element("h2", {}, "Explore"),
    paragraph("Click a variable to see its Markov blanket and its table. Drag to pan, scroll to zoom."),
    heading("Most connected"),
    chips(busiest.slice(0, 20)),
  );
}

function describeMatches(places) {
  const title = places.length === 1 ? "1 match" : `${count(places.length)} matches`;
  const more = places.length > MOST_CHIPS ? [paragraph("Keep typing to see the others.")] : [];
  fillPanel(element("h2", {}, title), chips(places.slice(0, MOST_CHIPS)), ...more);
}

function describeVariable(place) {
  const { name, states, treatment } = variables[place];
  const groups = Object.entries(blanketOf(place)).filter(([, places]) => places.length);
  fillPanel(
    element("h2", {}, name),
    paragraph(`${states.length} ${states.length === 1 ? "state" : "states"} · ${treatment}`),
    heading("Markov blanket"),
    paragraph(
      groups.length
        ? "Once these are known, no other variable tells more about it."
        : "Empty: it is joined to no other variable.",
    ),
    ...groups.flatMap(([role, places]) => [element("div", {}, ROLES[role]), chips(places, role)]),
    heading("Probabilities"),
    ...(report.whyNoTables ? [paragraph(report.whyNoTables)] : probabilityTable(place)),
  );
}

// The last parent varies fastest.
function configuration(row, parents) {
  return parents.reduceRight((found, { states }) => {
    const state = states[row % states.length];
    row = Math.floor(row / states.length);
    return [state, ...found];
  }, []);
}

function probabilityCell(probability, isUnseen) {
  const cell = element("td", { className: "number" }, probability.toFixed(3));
  if (!isUnseen) cell.style.background = `rgb(37 99 168 / ${0.3 * probability})`;
  return cell;
}

function probabilityTable(place) {
  const { height, unseen, rows, probabilities, support } = report.tables[place];
  const parents = parentsOf(place).map((parent) => variables[parent]);
  const header = [
    ...parents.map(({ name }) => element("th", { className: "given" }, name)),
    ...variables[place].states.map((state) => element("th", { className: "number" }, state)),
    ...(support ? [element("th", { className: "number support" }, "rows")] : []),
  ];
  const lines = rows.map((row, shown) => {
    const isUnseen = support?.[shown] === 0;
    return element(
      "tr",
      isUnseen ? { className: "unseen", title: "No data: it leans on the other rows" } : {},
      ...configuration(row, parents).map((state) => element("td", {}, state)),
      ...probabilities[shown].map((probability) => probabilityCell(probability, isUnseen)),
      ...(support ? [element("td", { className: "number support" }, count(support[shown]))] : []),
    );
  });
  const head = element("thead", {}, element("tr", {}, ...header));
  const table = element("table", { id: "table" }, head, element("tbody", {}, ...lines));
  const notes = [
    unseen && `Striped rows lean on the others: no data falls in ${count(unseen)} of the ${count(height)} rows.`,
    rows.length < height && `Shown: the ${count(rows.length)} of ${count(height)} rows with most data. result.json has all.`,
  ];
  return [...notes.filter(Boolean).map(paragraph), element("div", { className: "scroll" }, table)];
}
