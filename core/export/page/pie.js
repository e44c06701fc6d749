// Draws the pie, whose slices lead from processes down to functions. The last slice holds the
// small ones, and opens as a pie of its own.

const MOST_SLICES = 9;

const openSlice = path => change({ in: path, others: null, "flame.zoom": null });

function wedge(from, to) {
  const point = (turn, radius) => `${radius * Math.sin(2 * Math.PI * turn)} ${-radius * Math.cos(2 * Math.PI * turn)}`;
  const end = Math.min(to, from + 0.9999), large = Number(end - from > 0.5);
  const path = document.createElementNS($("pie").namespaceURI, "path");
  path.setAttribute("d", `M${point(from, 49)}A49 49 0 ${large} 1 ${point(end, 49)}L${point(end, 27)}A27 27 0 ${large} 0 ${point(from, 27)}Z`);
  return path;
}

function drawCrumbs(othersCount) {
  const path = chosenPath();
  $("crumbs").replaceChildren(...["All", ...path].map((key, depth) => button(key, "crumb" + depth, () => openSlice(path.slice(0, depth)))));
  if (othersCount) $("crumbs").append(make("span", `${othersCount} others`));
}

function drawPie() {
  const sorted = [...sums.slices].sort((a, b) => b[1] - a[1]), skipped = numberSetting("others", 0, sorted.length - 1);
  const sumOf = slices => slices.reduce((sum, [, weight]) => sum + weight, 0);
  const shown = sorted.slice(skipped), whole = sumOf(shown), rest = shown.length > MOST_SLICES + 1 ? shown.splice(MOST_SLICES) : [];
  const choices = shown.map(([key]) => () => openSlice([...chosenPath().slice(0, sums.level), key]));
  if (rest.length) shown.push([`${rest.length} others`, sumOf(rest)]);
  $("pie-title").textContent = LEVELS[sums.level];
  $("pie").replaceChildren();
  $("legend").replaceChildren();
  let before = 0;
  shown.forEach(([key, weight], index) => {
    const colour = choices[index] ? `hsl(${205 + index * 137.5} var(--slice))` : "var(--dim)";
    const choose = choices[index] || (() => change({ others: skipped + MOST_SLICES }));
    const path = wedge(before / whole, (before += weight) / whole), entry = button("", `slice ${sums.level} ${key}`, choose);
    path.style.fill = colour;
    path.onclick = choose;
    entry.title = `${key}: ${amount(weight)}`;
    entry.append(swatch(colour), make("span", key, "grow"), percent(weight, sums.total[0]));
    $("pie").append(path);
    $("legend").append(entry);
  });
  drawCrumbs(skipped && sorted.length - skipped);
}
