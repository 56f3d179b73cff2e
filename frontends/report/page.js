// Draws the report. A graph has one row for each op and one lane for each live value, like a
// commit log, so it reads the same at any size. Names only ever become text nodes.
"use strict";

const contents = JSON.parse(document.getElementById("contents").textContent);
const ROW = 22;
const MOST_LANE_WIDTH = 140;
const FOLD_ABOVE = 60;
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

const withCode = (sentence) =>
  sentence.split(/`([^`]*)`/).map((part, i) => (i % 2 ? element("code", "", part) : part));

const allVertices = [...contents.before.vertices, ...contents.after.vertices];
const mostBytes = allVertices.reduce((most, vertex) => Math.max(most, vertex.bytes), 1);
const conflicts = contents.groups.flatMap((group) => group.members);

// Rows are runs of vertices. One of several stands for a stretch of one layout with nothing to see.
function makeRows(vertices, isShown) {
  const rows = [];
  vertices.forEach((vertex, i) => {
    const last = rows.at(-1);
    const joins = last?.foldable && !isShown(i) && vertices[last.end - 1].colour === vertex.colour;
    if (joins) last.end = i + 1;
    else rows.push({ first: i, end: i + 1, foldable: !isShown(i) });
  });
  return rows;
}

// Gives each row the rows that it reads, and the leftmost lane that is free until its last reader.
function assignLanes(rows, vertices) {
  const rowOf = rows.flatMap((row, r) => Array(row.end - row.first).fill(r));
  rows.forEach((row, r) => {
    const reads = vertices.slice(row.first, row.end).flatMap((vertex) => vertex.reads);
    row.reads = new Set(reads.map((vertex) => rowOf[vertex]).filter((from) => from !== r));
    row.lastReader = r;
    for (const from of row.reads) rows[from].lastReader = r;
  });
  const busyUntil = [];
  rows.forEach((row, r) => {
    const free = busyUntil.findIndex((last) => last <= r);
    row.lane = free < 0 ? busyUntil.length : free;
    busyUntil[row.lane] = row.lastReader;
  });
  return busyUntil.length;
}

function drawLanes(rows, vertices, laneWidth, width) {
  const lanes = shape("svg", { class: "lanes", width, height: rows.length * ROW });
  const x = (row) => 10 + row.lane * laneWidth;
  const y = (r) => (r + 0.5) * ROW;
  rows.forEach((row, r) => {
    for (const from of row.reads) {
      const [x0, x1, bend] = [x(rows[from]), x(row), y(r - 0.5)];
      const d = `M${x0} ${y(from)}V${y(r - 1)}C${x0} ${bend} ${x1} ${bend} ${x1} ${y(r)}`;
      lanes.append(shape("path", { d, stroke: vertices[rows[from].first].colour }));
    }
  });
  rows.forEach((row, r) => {
    const { bytes, colour } = vertices[row.first];
    const radius = bytes ? 4 + 5 * Math.sqrt(bytes / mostBytes) : 3.5;
    const fill = bytes ? "var(--moved)" : row.end - row.first > 1 ? "var(--paper)" : colour;
    const stroke = bytes ? "none" : colour;
    lanes.append(shape("circle", { cx: x(row), cy: y(r), r: radius, fill, stroke }));
  });
  return lanes;
}

function vertexRow(vertex) {
  const row = element(
    "div",
    vertex.bytes ? "row moved" : "row",
    element("span", "op", `${"› ".repeat(vertex.depth)}${vertex.op} ${vertex.size}`),
    element("span", "name", vertex.name),
    element("span", "type", vertex.type),
  );
  row.title = [vertex.op, vertex.name, vertex.type, vertex.layout].filter(Boolean).join("\n");
  row.style.setProperty("--share", `${(100 * vertex.bytes) / mostBytes}%`);
  return row;
}

function foldedRow(stretch) {
  const kinds = [...new Set(stretch.map((vertex) => vertex.op))].join(", ");
  const count = element("span", "op", `${stretch.length} ops`);
  return element("div", "row folded", count, element("span", "name", kinds));
}

// The whole graph from left to right: a band of layouts, and a spike for each transpose.
function drawOverview(vertices, onPick) {
  const viewBox = `0 0 ${vertices.length} 34`;
  const overview = shape("svg", { class: "overview", viewBox, preserveAspectRatio: "none" });
  for (const { first, end } of makeRows(vertices, () => false)) {
    const fill = vertices[first].colour;
    overview.append(shape("rect", { x: first, y: 26, width: end - first, height: 8, fill }));
  }
  vertices.forEach(({ bytes }, i) => {
    const d = `M${i + 0.5} 25v-${2 + (23 * bytes) / mostBytes}`;
    if (bytes) overview.append(shape("path", { class: "moved", d }));
  });
  overview.onclick = (event) => {
    const share = event.offsetX / overview.clientWidth;
    onPick(Math.min(Math.floor(share * vertices.length), vertices.length - 1));
  };
  return overview;
}

function drawIr(text) {
  const pre = element("pre", "");
  for (const line of text.split(/(?<=\n)/)) {
    pre.append(line.includes(" = transpose(") ? element("mark", "", line) : line);
  }
  pre.normalize();
  return pre;
}

class Pane {
  constructor(id, heading, stage, landmarks) {
    this.vertices = stage.vertices;
    this.opened = new Set(landmarks);
    this.marked = [];
    this.graph = element("div", "graph");
    this.ir = drawIr(stage.ir);
    byId(id).append(
      element("h2", "", heading, element("span", "", stage.movement)),
      drawOverview(this.vertices, (vertex) => this.reveal([vertex])),
      this.graph,
      this.ir,
    );
  }

  isShown(i) {
    const { op, bytes } = this.vertices[i];
    return !byId("fold").checked || bytes || this.opened.has(i) || /^(in|out)put$/.test(op);
  }

  draw() {
    this.graph.hidden = !byId("show-graph").checked;
    this.ir.hidden = !this.graph.hidden;
    this.rows = makeRows(this.vertices, (i) => this.isShown(i));
    const laneCount = assignLanes(this.rows, this.vertices);
    const laneWidth = Math.min(11, MOST_LANE_WIDTH / laneCount);
    const width = 20 + laneWidth * laneCount;
    const drawn = document.createDocumentFragment();
    for (const row of this.rows) drawn.append((row.element = this.drawRow(row)));
    drawn.append(drawLanes(this.rows, this.vertices, laneWidth, width));
    this.graph.style.setProperty("--lanes", `${width + 2}px`);
    this.graph.replaceChildren(drawn);
  }

  drawRow({ first, end }) {
    if (end - first === 1) {
      const row = vertexRow(this.vertices[first]);
      row.classList.toggle("marked", this.marked.includes(first));
      return row;
    }
    const row = foldedRow(this.vertices.slice(first, end));
    row.onclick = () => {
      for (let i = first; i < end; ++i) this.opened.add(i);
      this.draw();
    };
    return row;
  }

  // Marks the vertices, and scrolls to the first of them.
  reveal(vertices) {
    this.marked = vertices;
    for (const vertex of vertices) this.opened.add(vertex);
    byId("show-graph").checked = true;
    drawPanes();
    const { offsetTop } = this.rows.find((row) => row.end > vertices[0]).element;
    this.graph.scrollTop = offsetTop - this.graph.clientHeight / 2;
  }
}

const placesOf = (conflict) => [conflict.vertex, ...conflict.culprits].filter((v) => v !== null);
const before = new Pane("before", "Before", contents.before, []);
const after = new Pane("after", "After", contents.after, conflicts.flatMap(placesOf));

function drawPanes() {
  before.draw();
  after.draw();
}

function reasonButton(conflict, ...lead) {
  const demands = conflict.demands.map((demand) => element("span", "", ...withCode(demand)));
  const button = element("button", "reason", ...lead, ...demands);
  button.onclick = () => after.reveal(placesOf(conflict));
  return button;
}

function drawReasons() {
  for (const { size, shape: shapeText, members } of contents.groups) {
    const [first, ...others] = members;
    const lead = [element("b", "", size), " ", element("code", "", first.tensor)];
    const item = element("li", "", reasonButton(first, ...lead, element("span", "shape", shapeText)));
    const more = element("details", "", element("summary", "", `${others.length} more like it`));
    for (const other of others) more.append(reasonButton(other, element("code", "", other.tensor)));
    if (others.length) item.append(more);
    byId("reasons").append(item);
  }
  const advise = (...parts) => byId("advice").append(element("li", "", ...parts));
  if (!conflicts.length) advise("No transpose is left.");
  for (const { flags, saving } of contents.suggestions) {
    advise(element("code", "", flags), " ", saving);
  }
  for (const note of contents.notes) advise(...withCode(note));
}

function drawFit() {
  const [summary, ...fallbacks] = contents.fit;
  byId("fit").hidden = !summary;
  byId("fit-summary").textContent = summary ?? "";
  for (const line of fallbacks) byId("fallbacks").append(element("li", "", ...withCode(line)));
}

function drawForms() {
  byId("chosen-forms").hidden = !contents.forms.length;
  for (const line of contents.forms) byId("forms").append(element("li", "", ...withCode(line)));
}

function drawSummary() {
  document.title = byId("title").textContent = `${contents.title} in ${contents.layout}`;
  byId("summary").textContent =
    `${contents.before.movement} → ${contents.after.movement}: ${contents.verdict}`;
  const colours = new Map(allVertices.map((v) => [v.layout || "no image layout", v.colour]));
  for (const [layout, colour] of [...colours, ["transpose", "var(--moved)"]]) {
    const key = element("span", "", layout);
    key.style.borderColor = colour;
    byId("legend").append(key);
  }
}

byId("fold").checked = contents.before.vertices.length > FOLD_ABOVE;
for (const control of document.querySelectorAll("nav input")) control.onchange = drawPanes;
drawSummary();
drawFit();
drawForms();
drawReasons();
drawPanes();
