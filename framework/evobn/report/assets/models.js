// A variable's fitted model: a table of probabilities, or words, curves and coefficients.

const THIN_ROWS = 10;

function describeModel(place) {
  if (report.whyNoModels) return [heading("Probabilities"), paragraph(report.whyNoModels)];
  const { description, terms } = report.models[place];
  if (!description) return fittedTable(place);
  const parents = parentsOf(place);
  return [
    heading(`The model of ${nameOf(place)}`),
    paragraph(description),
    parents.map((parent) => curveOf(place, parent)),
    terms && [
      heading("Coefficients"),
      paragraph(
        "They are on the scales that the model names above, while the curves are in the table's own units. ",
        terms.some(([term]) => / from .* to /.test(term)) && "“From … to …” is the change along that stretch of a curve. ",
        terms.some(([term]) => term.includes(" × ")) && "“×” marks an interaction.",
      ),
      table(["Term", "Coefficient"], terms.map(([term, value]) => [breakable(term), value]), { class: "figures" }),
    ],
  ];
}

function curveOf(child, parent) {
  const curves = report.models[child]?.curves;
  if (!curves) return [];
  const [name, other, curve] = [nameOf(child), nameOf(parent), curves[parent]];
  const title = heading(`${name} by ${other}`);
  if (!curve) return [title, paragraph("Left out, to keep the page small. network.curve gives it.")];
  const others = Object.entries(report.models[child].inputs).flatMap(([v, input]) => (Number(v) === parent ? [] : input));
  const adjusted = others.length ? ", adjusted" : "";
  const averaged = others.length
    ? `Adjusted for ${new Intl.ListFormat("en-GB").format(others)}: it shows a change in ${other} alone, so it can differ from the table's plain averages. `
    : "";
  const { x, mean, band, lines, states, probabilities, unseen, rows: counts } = curve;
  const bars = counts ? "The bars show where the rows are, and the curve fades where there are few. " : "";
  const stateOf = (row) => variables[parent].states[row] + (unseen.includes(row) ? " (no rows)" : "");
  if (probabilities) {
    const rows = probabilities.map((shares, row) => ({ given: [stateOf(row)], probabilities: shares }));
    return [title, averaged && paragraph(averaged), probabilityTable(child, [parent], rows)];
  }
  if (lines) {
    const named = lines.map((y, n) => ({ x, y, name: variables[child].states[states[n]] }));
    const some = lines.length < variables[child].states.length ? "Only the likeliest states are drawn." : "";
    const drawn = chart({ xLabel: other, yLabel: `Probability of each state of ${name}${adjusted}`, lines: named, rows: counts });
    return [title, drawn, paragraph(averaged, bars, some)];
  }
  if (x) {
    const drawn = chart({ xLabel: other, yLabel: name + adjusted, lines: [{ x, y: mean }], band, rows: counts });
    return [title, drawn, paragraph(averaged, "The line is the mean, and the band holds 80% of values. ", bars)];
  }
  const [means, ends] = [aligned(mean), aligned(band.flat())];
  const range = (row) => `${ends[row]} to ${ends[mean.length + row]}`;
  const rows = means.map((text, row) => [stateOf(row), text, range(row)]);
  const header = [breakable(other), "Mean", "80% of values"];
  return [title, averaged && paragraph(averaged), table(header, rows, { class: "figures" })];
}

// The numbers as text, all with as many decimals as the longest has.
function aligned(numbers) {
  const decimals = Math.max(...numbers.map((number) => count(number).match(/\.(\d*)/)?.[1].length ?? 0));
  return numbers.map((number) => count(number, { minimumFractionDigits: decimals, maximumFractionDigits: decimals }));
}

// The last parent varies fastest.
function configuration(row, parents) {
  return parents.reduceRight((found, parent) => {
    const { states } = variables[parent];
    const state = states[row % states.length];
    row = Math.floor(row / states.length);
    return [state, ...found];
  }, []);
}

function fittedTable(place) {
  const { height, unseen, rows, probabilities, support } = report.models[place];
  const parents = parentsOf(place);
  const shown = rows.map((row, n) => ({
    given: configuration(row, parents),
    probabilities: probabilities[n],
    support: support?.[n],
  }));
  const notes = [
    support?.some((weight) => weight > 0 && weight < THIN_ROWS) && `Pale rows rest on fewer than ${THIN_ROWS} rows of data.`,
    unseen && `No data falls in ${count(unseen)} of the ${count(height)} rows. They are striped, and are estimated from the others.`,
    support?.some((weight) => weight % 1) && "Rows of data count in fractions where they have weights or missing cells.",
    rows.length < height && `Shown: the ${count(rows.length)} of ${count(height)} rows with most data. result.json has all.`,
  ].filter(Boolean);
  return [
    heading(`Probabilities of ${nameOf(place)}`),
    notes.length && paragraph(notes.join(" ")),
    probabilityTable(place, parents, shown, { id: "table" }),
  ];
}

// The parents' states are in columns. The style sheet puts them on lines of their own in a table
// that is "stacked", which one is if they would push its probabilities out of sight.
function probabilityTable(place, parents, rows, attributes = {}) {
  const { name, states } = variables[place];
  const hasSupport = rows[0].support !== undefined;
  const top = element(
    "tr",
    {},
    parents.map((parent) => element("th", { class: "given", rowspan: 2 }, breakable(nameOf(parent)))),
    element("th", { class: "subject", colspan: states.length + hasSupport }, element("span", {}, breakable(name))),
  );
  const second = element(
    "tr",
    {},
    states.map((state) => element("th", { class: "number" }, state)),
    hasSupport && element("th", { class: "number support" }, "rows"),
  );
  const lines = rows.map(({ given, probabilities, support }) => {
    const kind = support === 0 ? "unseen" : support < THIN_ROWS ? "thin" : "";
    const conditions = given.map((state, n) =>
      element("div", {}, breakable(nameOf(parents[n])), " = ", element("b", {}, state)),
    );
    const line = element("th", { colspan: states.length + hasSupport }, element("span", {}, conditions));
    const share = (text) => `--share: ${text.replace(/[<>]/, "")}`;
    return [
      given.length && element("tr", { class: `conditions ${kind}` }, line),
      element(
        "tr",
        { class: `values ${kind}` },
        given.map((state) => element("td", { class: "given" }, state)),
        probabilities.map((text) => element("td", { class: "number probability", style: share(text) }, text)),
        hasSupport && element("td", { class: "number support" }, count(support)),
      ),
    ];
  });
  const [head, body] = [element("thead", {}, top, second), element("tbody", {}, lines)];
  return element("div", { class: "scroll" }, element("table", { class: "probabilities", ...attributes }, head, body));
}

function stackWideTables() {
  for (const shown of document.querySelectorAll(".probabilities")) {
    shown.classList.remove("stacked");
    shown.classList.toggle("stacked", shown.offsetWidth > shown.parentNode.clientWidth + 1);
  }
}
