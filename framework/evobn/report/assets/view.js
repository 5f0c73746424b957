// Which part of the drawing is in view. It is the SVG's viewBox, so a resized page shows the same.

const FAR_ZOOM = 0.25;
const LEGIBLE_ZOOM = 9.1 / report.fontSize; // no label is then under 9 px
const LARGEST_FIT = 1.3;
const LARGEST_ZOOM = 4;
const MARGIN = 16;

const wholeArea = { x: 0, y: 0, width: report.extent[0], height: report.extent[1] };
let view = wholeArea;

const zoomFor = ({ width, height }) => Math.min(picture.clientWidth / width, picture.clientHeight / height);
const zoom = () => zoomFor(view);
const middleOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
const areaAt = ([x, y], width, height) => ({ x: x - width / 2, y: y - height / 2, width, height });

function look(area) {
  view = area;
  picture.setAttribute("viewBox", [area.x, area.y, area.width, area.height].join(" "));
  picture.classList.toggle("far", zoom() < FAR_ZOOM); // pale boxes and thin lines would vanish
  picture.classList.toggle("small", zoom() < 1);
  byId("part").hidden = isInView(wholeArea) || picture.classList.contains("is-gathered");
}

function areaOf(boxes) {
  const edge = (axis, side) =>
    side * boxes.reduce((most, box) => Math.max(most, side * box.centre[axis] + box.size[axis] / 2), -Infinity);
  const [x, y] = [edge(0, -1), edge(1, -1)];
  return { x, y, width: edge(0, 1) - x, height: edge(1, 1) - y };
}

function framed(area) {
  const margin = (2 * MARGIN) / Math.min(zoomFor(area), 1);
  const width = Math.max(area.width + margin, picture.clientWidth / LARGEST_FIT);
  return areaAt(middleOf(area), width, area.height + margin);
}

const frame = (area) => look(framed(area));

// All of an area if its names can then be read, and else as much as can be, around one point.
function frameLegibly(area, point = middleOf(area)) {
  const all = framed(area);
  if (zoomFor(all) >= LEGIBLE_ZOOM) return look(all);
  const size = [picture.clientWidth, picture.clientHeight].map((pixels) => pixels / LEGIBLE_ZOOM);
  const middle = middleOf(all).map((along, axis) => {
    const slack = Math.max(([area.width, area.height][axis] - size[axis]) / 2 + MARGIN, 0);
    return Math.min(Math.max(point[axis], along - slack), along + slack);
  });
  look(areaAt(middle, ...size));
}

function isInView(area) {
  const seen = areaAt(middleOf(view), picture.clientWidth / zoom(), picture.clientHeight / zoom());
  const holds = (start, length) => area[start] >= seen[start] && area[start] + area[length] <= seen[start] + seen[length];
  return holds("x", "width") && holds("y", "height");
}

// In pixels of the screen.
function panBy(right, down) {
  look({ ...view, x: view.x + right / zoom(), y: view.y + down / zoom() });
}

// The point under the pointer, or else the middle, stays where it is.
function zoomBy(factor, pointer) {
  const least = Math.min(zoomFor(wholeArea) / 2, LEGIBLE_ZOOM, zoom());
  const shrink = zoom() / Math.max(least, Math.min(zoom() * factor, LARGEST_ZOOM));
  const { x, y } = pointer
    ? new DOMPoint(pointer.clientX, pointer.clientY).matrixTransform(picture.getScreenCTM().inverse())
    : new DOMPoint(...middleOf(view));
  const [width, height] = [view.width * shrink, view.height * shrink];
  look({ x: x + (view.x - x) * shrink, y: y + (view.y - y) * shrink, width, height });
}
