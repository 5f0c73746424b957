// A chart of lines, for a fitted curve and for the course of a search.

const LINE_COLOURS = ["#2563a8", "#d0801a", "#2a9d8f", "#c2417f", "#7b4fb3", "#7a8b22", "#8a5a44", "#44546a"];

// A few round numbers that span the values.
function ticksOf(values, leastStep = 0, parts = 4.5) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((high - low) / parts || Math.abs(high) / 1000 || 1, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, n) => (first + n) * step + 0);
}

const FEW_ROWS = 3;
let masks = 0;

// A mask that fades a chart where few rows lie near. On a small table, few is a share of the rows.
function fading(rows, left, right, bottom) {
  const id = `fading-${masks++}`;
  const mean = (numbers) => numbers.reduce((sum, each) => sum + each) / numbers.length;
  const enough = Math.min(FEW_ROWS, mean(rows) / 2.5);
  const stops = rows.map((_, n) => {
    const ink = Math.min(mean(rows.slice(Math.max(n - 1, 0), n + 2)) / enough, 1) || 0;
    return shape("stop", { offset: n / (rows.length - 1), "stop-color": "white", "stop-opacity": 0.12 + 0.88 * ink ** 2 });
  });
  const area = { x: left - 2, y: 0, width: right - left + 4, height: bottom + 2 };
  return shape(
    "mask",
    { id, maskUnits: "userSpaceOnUse", ...area },
    shape("linearGradient", { id: `${id}-ink` }, stops),
    shape("rect", { ...area, fill: `url(#${id}-ink)` }),
  );
}

// Each line has x and y, and may have a name, or be drawn as dots. A band is a lower and an upper y for the first line.
// The rows, if they are given, are how many lie near each of that line's points.
function chart({ xLabel, yLabel, lines, band, rows, isSteps }, width = 360) {
  const xs = lines.flatMap((line) => line.x);
  const levels = ticksOf([...lines.flatMap((line) => line.y), ...(band ?? []).flat()]);
  const [first, last] = [Math.min(...xs), Math.max(...xs)];
  const within = (parts) => ticksOf(xs, isSteps ? 1 : 0, parts).filter((tick) => tick >= first && tick <= last);
  const columns = within(4.5).length > 2 ? within(4.5) : within(7);
  const left = 14 + 6.6 * Math.max(...levels.map((tick) => count(tick).length), rows ? 4 : 0);
  const [right, top, bottom] = [width - 18, 8, 170];
  const x = (value) => left + (right - left) * ((value - first) / (last - first) || 0);
  const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const points = (along, up) => along.map((value, n) => [x(value), y(up[n])]);
  const stepped = (path) => path.flatMap((point, n) => (n && isSteps ? [[point[0], path[n - 1][1]], point] : [point]));
  const colour = (n) => LINE_COLOURS[lines[n].name === undefined ? 0 : n];
  const drawn = lines.map((line, n) => {
    const path = points(line.x, line.y);
    if (line.isDots) return path.map(([cx, cy]) => shape("circle", { cx, cy, r: 2.5, fill: colour(n), opacity: 0.6 }));
    return [
      shape("polyline", { points: stepped(path).join(" "), stroke: colour(n) }),
      isSteps && shape("circle", { cx: path.at(-1)[0], cy: path.at(-1)[1], r: 3.5, fill: colour(n) }),
    ];
  });
  const mask = rows && fading(rows, left, right, bottom);
  const [base, most] = [bottom + (rows ? 24 : 0), Math.max(...(rows ?? []), 0.1)];
  const bar = (number, n) => {
    const [breadth, height] = [(right - left) / rows.length, 20 * (number / most)];
    return shape("rect", { class: "rows", x: x(xs[n]) - breadth / 2, y: base - height, width: breadth, height });
  };
  const svg = shape(
    "svg",
    { viewBox: `0 0 ${width} ${base + 20}`, role: "img", "aria-label": `${yLabel} by ${xLabel}` },
    levels.map((tick) => [
      shape("line", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      shape("text", { class: "level", x: left - 6, y: y(tick) }, count(tick)),
    ]),
    columns.map((tick) => shape("text", { x: x(tick), y: base + 16 }, count(tick))),
    rows && [mask, rows.map(bar), shape("text", { class: "level", x: left - 6, y: base - 7 }, "rows")],
    shape(
      "g",
      mask ? { mask: `url(#${mask.id})` } : {},
      band && shape("polygon", { points: [...points(xs, band[0]), ...points(xs, band[1]).reverse()].join(" ") }),
      drawn,
    ),
  );
  const keys = lines.map(
    ({ name }, n) =>
      name !== undefined && element("span", {}, element("i", { class: "key", style: `color: ${colour(n)}` }), name),
  );
  const caption = (kind, text) => element("div", { class: kind }, breakable(text));
  return element("figure", { class: "chart" }, caption("up", yLabel), svg, caption("along", xLabel), keys);
}
