// Draws a flame graph with its root at the top. Its nodes are numbers, and the root is 0.

const NARROWEST_FRAME = 0.001;

// Links each node to its first child and next sibling. A node always comes after its parent.
function linkChildren(parentOf, widths) {
  const child = new Int32Array(parentOf.length), sibling = new Int32Array(parentOf.length);
  for (let node = parentOf.length - 1; node > 0; node--) {
    if (!widths[node]) continue;
    sibling[node] = child[parentOf[node]];
    child[parentOf[node]] = node;
  }
  return { child, sibling };
}

// Gives the boxes, each before its descendants. The callers of the zoomed node have the full width.
function placeBoxes({ parentOf, widths, child, sibling }, zoom) {
  const above = [];
  for (let node = zoom; node; node = parentOf[node]) above.unshift(parentOf[node]);
  const boxes = above.map((node, depth) => ({ node, depth, left: 0, width: 1, isAbove: true }));
  for (const todo = widths[0] ? [{ node: zoom, depth: above.length, left: 0 }] : []; todo.length;) {
    const box = todo.pop(), children = [];
    boxes.push({ ...box, width: widths[box.node] / widths[zoom] });
    for (let node = child[box.node]; node; node = sibling[node]) {
      if (widths[node] >= NARROWEST_FRAME * widths[zoom]) children.push(node);
    }
    let left = box.left;
    todo.push(...children.sort((a, b) => widths[b] - widths[a]).map(node => {
      left += widths[node] / widths[zoom];
      return { node, depth: box.depth + 1, left: left - widths[node] / widths[zoom] };
    }).reverse());
  }
  return boxes;
}

// Gives the index of the box that an arrow key leads to, or -1.
function neighbour(boxes, from, key) {
  const { depth } = boxes[from];
  if (key === "ArrowDown") return boxes[from + 1] && boxes[from + 1].depth > depth ? from + 1 : -1;
  if (key === "ArrowRight") return boxes.findIndex((box, at) => at > from && box.depth === depth);
  return boxes.findLastIndex((box, at) => at < from && box.depth === depth - (key === "ArrowUp"));
}

// `graph` has the arrays of placeBoxes, and a function `look` that gives a node's name, colour,
// detail and className. The graph's zoom is the setting "ID.zoom".
function drawFlame(id, graph) {
  const wanted = numberSetting(id + ".zoom", 0, graph.widths.length - 1), zoom = graph.widths[wanted] ? wanted : 0;
  const boxes = placeBoxes(graph, zoom), zoomTo = node => change({ [id + ".zoom"]: node || null });
  const frames = document.createDocumentFragment();
  for (const { node, depth, left, width, isAbove } of boxes) {
    const { name, colour, detail, className } = graph.look(node);
    const frame = button(name, `${id}.${node}`, () => zoomTo(node), `frame ${isAbove ? "above" : className || ""}`);
    frame.style.cssText = `left:${100 * left}%;width:${100 * width}%;--depth:${depth};--colour:${colour}`;
    frame.tabIndex = node === zoom ? 0 : -1;
    frame.ariaLabel = frame.title = `${name}: ${detail}`;
    frame.onfocus = frame.onpointerenter = () => { $(id + "-detail").textContent = frame.title; };
    frames.append(frame);
  }
  $(id).style.setProperty("--depths", boxes.reduce((most, box) => Math.max(most, box.depth + 1), 0));
  $(id).replaceChildren(frames);
  $(id).onkeydown = event => {
    if (event.key === "Escape") zoomTo(0);
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    const next = $(id).children[neighbour(boxes, [...$(id).children].indexOf(event.target), event.key)];
    event.preventDefault();
    if (!next) return;
    $(id).querySelector("[tabindex='0']").tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  };
  $(id + "-detail").textContent = boxes.length ? $(id).querySelector("[tabindex='0']").title : "";
  $(id + "-reset").ariaDisabled = String(!zoom);
  $(id + "-reset").onclick = () => zoomTo(0);
}
