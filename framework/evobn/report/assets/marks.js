// What stands out in the graph: a variable's Markov blanket, an arc, or what a search matches.

const MARKS = ["marked", "chosen", "parent", "child", "spouse"];
const boxesOf = (places) => places.map((place) => variables[place].box).filter(Boolean);

function clearMarks() {
  for (const marked of whole.querySelectorAll(".marked")) marked.classList.remove(...MARKS);
  gathered.replaceChildren();
  picture.classList.remove("has-marks");
  if (!picture.classList.contains("is-gathered")) return;
  picture.classList.remove("is-gathered");
  frameFirst();
}

// From afar no names are drawn, and the whole says more than a tiny part would.
function frameFirst() {
  if (zoomFor(framed(wholeArea)) < FAR_ZOOM) frame(wholeArea);
  else frameLegibly(wholeArea, variables[busiest[0]]?.box.centre);
}

function markMatches(places) {
  clearMarks();
  picture.classList.toggle("has-marks", places.length > 0);
  for (const place of places) drawnBoxes[place]?.classList.add("marked");
  frame(boxesOf(places).length ? areaOf(boxesOf(places)) : wholeArea);
}

function markBlanket(place) {
  const { parent, child, spouse } = blanketOf(place);
  const firstChild = (v) => Math.min(...childrenOf(v).map((c) => child.indexOf(c)).filter((at) => at >= 0));
  spouse.sort((a, b) => firstChild(a) - firstChild(b));
  mark({ parent, chosen: [place], child, spouse }, [place, ...child].flatMap((v) => arcsInto[v]));
}

const markArc = (arc) => mark({ parent: [arc.parent], child: [arc.child] }, [arc]);

// The view moves only if it must. What lies too far apart to read is set in columns of its own.
function mark(roles, markedArcs) {
  clearMarks();
  const boxes = boxesOf(Object.values(roles).flat());
  if (!boxes.length) return;
  const area = areaOf(boxes);
  if (zoomFor(framed(area)) < LEGIBLE_ZOOM && markedArcs.length) return gather(roles, markedArcs);
  picture.classList.add("has-marks");
  for (const [role, places] of Object.entries(roles))
    for (const place of places) drawnBoxes[place].classList.add("marked", role);
  for (const arc of markedArcs) drawnArcs[arc.place].classList.add("marked");
  if (!isInView(area) || zoom() < LEGIBLE_ZOOM) frame(area);
}

function gather(roles, markedArcs) {
  const columns = Object.entries(roles).filter(([, places]) => places.length);
  const { height } = areaOf(boxesOf(Object.values(roles).flat()).map((box) => ({ ...box, centre: [0, 0] })));
  const tallest = columns.reduce((most, [, places]) => Math.max(most, places.length), 0) * (height + 14);
  const gap = 56 + tallest / 8;
  const boxes = new Map();
  let left = 0;
  columns.forEach(([role, places], column) => {
    const width = places.reduce((most, v) => Math.max(most, variables[v].box.size[0]), 0);
    const step = Math.min(tallest / places.length, 3 * height);
    places.forEach((v, row) => {
      const centre = [left + width / 2, (row - (places.length - 1) / 2) * step];
      boxes.set(v, { ...variables[v].box, centre, size: [width, height], column, role });
    });
    left += width + gap;
  });
  const drawn = [...boxes].map(([v, box]) => drawBox(v, box, box.role));
  const routed = markedArcs.map((arc) => drawArc(arc, between(boxes.get(arc.parent), boxes.get(arc.child), gap)));
  filled(gathered, {}, [routed, drawn]);
  picture.classList.add("is-gathered");
  frameLegibly(gathered.getBBox(), boxes.get(roles.chosen?.[0])?.centre);
}

// A route in the gaps between columns. From a parent to a child, it passes by the chosen variable.
function between(from, to, gap) {
  const leaves = to.column >= from.column ? 1 : -1;
  const enters = to.column > from.column ? -1 : 1;
  const [x0, y0] = [from.centre[0] + (leaves * from.size[0]) / 2, from.centre[1]];
  const [x1, y1] = [to.centre[0] + (enters * to.size[0]) / 2, to.centre[1]];
  const y = (y0 + y1 > 0 ? 1 : -1) * Math.max(from.size[1], Math.abs(y0 + y1) / 2);
  const [near, far] = [x0 + gap, x1 - gap];
  const detour = [[near - gap / 2, y], [near, y], [near, y], [far, y], [far, y], [far + gap / 2, y]];
  return [
    [x0, y0],
    [x0 + (leaves * gap) / 2, y0],
    ...(to.column - from.column > 1 ? detour : []),
    [x1 + (enters * gap) / 2, y1],
    [x1 + enters * 9, y1],
    [x1, y1],
  ];
}
