// Draws a table that can be sorted, shown in full and walked through with the arrow keys.

const MOST_ROWS = 100;
const byName = new Intl.Collator("en", { sensitivity: "accent", numeric: true }).compare;

// A column has a heading and a `key` into the rows. One with `format` holds numbers.
const textColumn = (heading, key, className = "") => ({ heading, key, className: "text " + className });
const numberColumn = (heading, key, format) => ({ heading, key, format, className: "number" });

// These are the settings of the table with this id.
const tableKeys = id => [id + ".sort", id + ".all"];

// An order is a column's key, with "-" in front if it is descending. Unknown values come last.
function sortRows(rows, columns, order) {
  const column = columns.find(({ key }) => key === order.replace("-", "")), sign = order[0] === "-" ? -1 : 1;
  const compare = (a, b) => a === null || b === null ? (a === null) - (b === null) : sign * (column.format ? a - b : byName(a, b));
  return column ? [...rows].sort((a, b) => compare(a[column.key], b[column.key])) : rows;
}

function makeHeadings(id, columns, order, keepsOrder) {
  const line = make("tr");
  for (const { heading, key, format, className } of columns) {
    const cell = make("th", keepsOrder ? heading : "", className), first = format ? "-" + key : key;
    const next = order !== first ? first : format ? key : "-" + key;
    if (!keepsOrder) cell.append(button(heading, `${id}.${key}`, () => change({ [id + ".sort"]: next })));
    if (order.replace("-", "") === key) cell.ariaSort = order[0] === "-" ? "descending" : "ascending";
    cell.scope = "col";
    line.append(cell);
  }
  return line;
}

function makeRow(row, columns, estimated) {
  const line = make("tr", "", row.className);
  for (const { key, format, className } of columns) {
    const value = row[key], cell = make("td", "", className);
    const text = value === null || value === undefined ? "" : !format ? value : (estimated.includes(key) ? "~" : "") + format(value);
    cell.append(make("span", text));
    line.append(cell);
  }
  if (row.share) line.style.setProperty("--share", row.share);
  return line;
}

// Tab reaches one row of a table. The arrow keys lead to the others, and Enter is a click.
function connectRows(body) {
  body.addEventListener("focusin", ({ target }) => {
    for (const line of body.querySelectorAll("[tabindex='0']")) line.tabIndex = -1;
    target.tabIndex = 0;
  });
  body.onkeydown = event => {
    const line = event.target;
    const next = { ArrowDown: line.nextSibling, ArrowUp: line.previousSibling, Home: body.firstChild, End: body.lastChild }[event.key];
    if (event.key === "Enter") line.click();
    if (!next) return;
    next.focus();
    event.preventDefault();
  };
}

// `options` may have the usual `order`, `keepsOrder`, the keys that are `estimated`, a function
// `onChoose` for a row, a function `isChosen`, and the `bodyId`.
function drawTable(id, columns, rows, options = {}) {
  const order = setting(id + ".sort", options.order || ""), showsAll = state.has(id + ".all") || options.keepsOrder;
  const table = make("table"), scroller = make("div", "", "scroll"), old = $(id).firstChild;
  const body = table.createTBody(), shown = sortRows(rows, columns, order).slice(0, showsAll ? Infinity : MOST_ROWS);
  table.createTHead().append(makeHeadings(id, columns, order, options.keepsOrder));
  for (const [index, row] of shown.entries()) {
    const line = body.appendChild(makeRow(row, columns, options.estimated || []));
    line.tabIndex = index ? -1 : 0;
    line.dataset.key = `${id}.${index}`;
    if (options.isChosen && options.isChosen(row)) line.ariaCurrent = "true";
    if (options.onChoose) line.onclick = () => options.onChoose(row);
  }
  if (options.bodyId) body.id = options.bodyId;
  body.className = options.onChoose ? "choices" : "";
  connectRows(body);
  scroller.append(table);
  const scrolled = old && old.dataset.order === order ? [old.scrollLeft, old.scrollTop] : [old ? old.scrollLeft : 0, 0];
  scroller.dataset.order = order;
  $(id).replaceChildren(scroller);
  scroller.scrollTo(...scrolled);
  if (rows.length > MOST_ROWS && !options.keepsOrder) {
    const text = showsAll ? `Show only the first ${MOST_ROWS} rows` : `Show all ${count(rows.length)} rows`;
    $(id).append(button(text, id + ".all", () => change({ [id + ".all"]: showsAll ? null : "yes" }), "more"));
  }
}
