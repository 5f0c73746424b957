// The page's data, and ways to make elements. Names and states reach the page only as text nodes.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const { variables, arcs } = report;

function filled(made, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const element = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

const prose = (parts) => parts.map((part) => (typeof part === "string" ? breakable(part) : part));
const paragraph = (...text) => element("p", {}, prose(text));
const heading = (text) => element("h3", {}, breakable(text));
const notationOf = (size) => (size >= 1e15 || (size > 0 && size < 1e-6) ? "scientific" : "standard");
const count = (number, style = { maximumSignificantDigits: 12 }) =>
  number.toLocaleString("en", { useGrouping: "min2", notation: notationOf(Math.abs(number)), ...style });
const nameOf = (place) => variables[place].name;

// A browser breaks a line after a space or a hyphen, and is told here that it may after "_" too.
// An arrow is set apart for the style sheet, which keeps right-to-left names on their own sides of it.
const breakable = (text) =>
  text
    .split(/(?<=[_/])|(?= [→←] )|(?<= [→←] )/)
    .map((word, place) => [place && element("wbr", {}), /^ [→←] $/.test(word) ? element("span", { class: "arrow" }, word) : word]);
const cell = (content, kind = "td") => (content.tagName === "TD" ? content : element(kind, {}, content));

function table(header, rows, attributes = {}) {
  const head = element("thead", {}, element("tr", {}, header.map((text) => cell(text, "th"))));
  const body = element("tbody", {}, rows.map((row) => element("tr", {}, row.map((content) => cell(content)))));
  return element("div", { class: "scroll" }, element("table", attributes, head, body));
}
