// Draws the lanes, and lets the reader choose a range of them by dragging or with two sliders.

const STATES = ["running", "runnable", "lock", "blocked"];
const LEAST_DRAG_PIXELS = 6;

const timeOf = bin => data.from + (data.to - data.from) * bin / data.bins;
const isWhole = ({ first, end }) => first === 0 && end === data.bins;

// A range is the bins from `first` up to, and not including, `end`.
function chosenRange() {
  const first = numberSetting("from", 0, data.bins - 1), end = numberSetting("to", data.bins, data.bins);
  return { first, end: Math.max(end, first + 1) };
}

function chooseRange({ first, end }, series) {
  change({ from: first || null, to: end < data.bins ? end : null }, series);
}

function chooseTime(fromNs, toNs) {
  const binAt = ns => Math.max(0, Math.min(data.bins, (ns - data.from) / (data.to - data.from) * data.bins));
  chooseRange({ first: Math.floor(binAt(fromNs)), end: Math.ceil(binAt(toNs)) });
}

function quantity(value, unit) {
  if (unit === "ns/s") return percent(value, 1e9);
  if (unit.startsWith("bytes")) return prefixed(value, 1024, [" ", " K", " M", " G", " T"]) + unit.replace("bytes", "B");
  return prefixed(value, 1000, ["", "k", "M", "G", "T"]) + (unit.length <= 2 ? unit : unit.endsWith("/s") ? "/s" : "");
}

// `bars` gives a bin's stacked [colour, share] pairs, and `figure` what stands at the right for a range.
function addLane(name, bars, figure) {
  const lane = make("div", "", "lane"), plot = make("div", "", "plot"), canvas = make("canvas"), label = make("span", name);
  const style = getComputedStyle(document.body), context = canvas.getContext("2d");
  const colours = new Map([...STATES, "sleeping", "counter"].map(kind => [kind, style.getPropertyValue("--" + kind)]));
  canvas.width = data.bins;
  canvas.height = 40;
  for (let bin = 0; bin < data.bins; bin++) {
    let top = canvas.height;
    for (const [colour, share] of bars(bin)) {
      context.fillStyle = colours.get(colour);
      context.fillRect(bin, top -= share * canvas.height, 1, share * canvas.height);
    }
  }
  label.title = name;
  plot.append(canvas);
  lane.append(label, plot, make("span"));
  lane.figure = figure;
  $("lanes").append(lane);
}

function meanIn({ first, end }, valueAt) {
  const values = Array.from({ length: end - first }, (_, index) => valueAt(first + index)).filter(value => value !== null);
  return values.length ? values.reduce((sum, value) => sum + value) / values.length : NaN;
}

function addThreadLane({ name, tid, states }) {
  const width = STATES.length + 1;
  addLane(`${name} (${tid})`, bin => {
    const shares = STATES.map((kind, index) => [kind, states[bin * width + index] / 100]);
    return [...shares, ["sleeping", Math.max(shares.reduce((rest, [, share]) => rest - share, states[bin * width + width - 1] / 100), 0)]];
  }, range => percent(meanIn(range, bin => states[bin * width]), 100));
}

function addSamplesLane() {
  const { cells } = chosenEvent(), weights = new Float64Array(data.bins);
  for (let at = 0; at < cells.length; at += 4) if (cells[at] >= 0) weights[cells[at]] += cells[at + 3];
  const heaviest = Math.max(...weights);
  addLane("Samples", bin => [["running", weights[bin] / heaviest]], () => "");
}

function addCounterLane({ name, of, unit, values }) {
  const most = unit === "%" ? Math.max(100, ...values) : Math.max(...values);
  const bars = bin => values[bin] === null ? [] : [["counter", values[bin] / most], ["sleeping", 1 - values[bin] / most]];
  addLane(of ? `${name} of ${of}` : name, bars, range => {
    const mean = meanIn(range, bin => values[bin]);
    return isNaN(mean) ? "?" : quantity(mean, unit);
  });
}

function drawRange(range) {
  const { style } = $("lanes");
  style.setProperty("--marked", isWhole(range) ? "none" : "''");
  style.setProperty("--left", 100 * range.first / data.bins + "%");
  style.setProperty("--right", 100 - 100 * range.end / data.bins + "%");
  for (const [id, bin] of [["from", range.first], ["to", range.end]]) {
    $(id).value = bin;
    $(id).ariaValueText = moment(timeOf(bin));
  }
  $("range").textContent = `${$("from").ariaValueText} to ${$("to").ariaValueText}`;
  $("whole").ariaDisabled = String(isWhole(range));
  for (const lane of $("lanes").children) lane.lastChild.textContent = lane.figure(range);
}

function drawLanes() {
  $("lanes").replaceChildren();
  data.threads.filter(thread => thread.states.length).forEach(addThreadLane);
  if (!$("lanes").childElementCount) addSamplesLane();
  if (state.has("with-counters")) data.counters.forEach(addCounterLane);
  $("figure-heading").textContent = state.has("with-counters") ? "Mean" : "Running";
  drawRange(chosenRange());
}

// A finger that turns out to scroll the page cancels the drag.
function beginDrag(down) {
  const plot = down.target.closest(".plot");
  if (!plot || down.button) return;
  const box = plot.getBoundingClientRect();
  const binAt = pointer => Math.max(0, Math.min(data.bins - 1, Math.floor(data.bins * (pointer.clientX - box.left) / box.width)));
  const rangeTo = pointer => Math.abs(pointer.clientX - down.clientX) < LEAST_DRAG_PIXELS ? chosenRange() :
    { first: Math.min(binAt(down), binAt(pointer)), end: Math.max(binAt(down), binAt(pointer)) + 1 };
  plot.setPointerCapture(down.pointerId);
  plot.onpointermove = move => drawRange(rangeTo(move));
  plot.onpointerup = up => chooseRange(rangeTo(up));
  plot.onlostpointercapture = () => {
    plot.onpointermove = plot.onpointerup = null;
    drawRange(chosenRange());
  };
}

function connectLanes() {
  $("timeline").hidden = !data.hasTimes;
  for (const kind of [...STATES, "sleeping"]) $("states").appendChild(make("span")).append(swatch(`var(--${kind})`), kind);
  $("ruler").append(...Array.from({ length: 8 }, (_, index) => make("span", moment(timeOf(index * data.bins / 8)))));
  $("from").max = $("to").max = data.bins;
  for (const slider of [$("from"), $("to")]) {
    slider.oninput = () => {
      const { first, end } = chosenRange(), bin = Number(slider.value);
      const range = slider.id === "from" ? { first: Math.min(bin, end - 1), end } : { first, end: Math.max(bin, first + 1) };
      drawRange(range);
      slider.onchange = () => chooseRange(range, slider.id);
    };
  }
  $("lanes").onpointerdown = beginDrag;
  $("whole").onclick = () => chooseRange({ first: 0, end: data.bins });
  matchMedia("(prefers-color-scheme: dark)").onchange = drawLanes;
  connectInput("with-counters");
  addPart(["event", "with-counters"], drawLanes);
  addPart(["from", "to"], () => drawRange(chosenRange()));
}
