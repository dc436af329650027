
// The front or the archive of each run. Pointing at a member shows its variables and outputs.

// From worst to best. The colours are samples of viridis.
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

function shade(share, opacity = 1) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgba(${RAMP[below].map((value, i) => Math.round(value + (place - below) * (RAMP[below + 1][i] - value)))}, ${opacity})`;
}

const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
const shareOf = (value, [low, high]) => high > low ? (value - low) / (high - low) : 0.5;
const nearest = (items, distance) => items.reduce((best, item) => distance(item) < best.away ? {item, away: distance(item)} : best, {away: 14}).item;
const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const titleOf = (run, kind) => runs.length > 1 ? `${run.name} · ${kind}` : kind;
const counted = (number) => number.toLocaleString("en");

function showMember(found, {clientX, clientY}) {
  const box = byId("member");
  box.hidden = !found;
  if (!found) return;
  const {run, table, member} = found;
  const pairs = (names, values) => names.map((name, i) => [name, precise(values[i])]);
  const more = table.hidden > 0 ? [[`and ${counted(table.hidden)} more`, ""]] : [];
  box.replaceChildren(element("h2", {}, titleOf(run, `Member ${member.number}`)), element("div", {className: "pair"},
      tableOf(["Output", "Value"], pairs(table.outputs, member.outputs)),
      ...table.values.length > 0 ? [tableOf(["Variable", "Value"], [...pairs(table.values, member.values), ...more])] : []));
  const beside = (at, size, room) => Math.max(at + 16 + size < room ? at + 16 : at - 16 - size, 0);
  box.style.left = box.style.top = "0";
  const [width, height] = [box.offsetWidth, box.offsetHeight];
  box.style.left = `${beside(clientX, width, innerWidth)}px`;
  box.style.top = `${beside(clientY, height, innerHeight)}px`;
}

// Chart.js lays out the axes. `paint` draws the members, `locate` finds the one at a pixel, and `mark` traces it.
function drawMembers(canvas, {x, y, padding, paint, locate, mark}) {
  const {grid} = chartStyle();
  const axis = ({title, ...rest}) => ({
    type: "linear", grid, title: {display: true, text: title}, ticks: {callback: formatNumber, includeBounds: false},
    afterBuildTicks: (scale) => rest.type === "logarithmic" && keepRoundTicks(scale), ...rest,
  });
  let pointed;
  const afterDraw = (chart) => {
    const pen = chart.ctx;
    pen.save();
    paint(pen, chart);
    pen.beginPath();
    if (pointed) mark(pen, chart, pointed);
    Object.assign(pen, {strokeStyle: "#e8710a", lineWidth: 2.5}).stroke();
    pen.restore();
  };
  Chart.getChart(canvas)?.destroy();
  const chart = new Chart(canvas, {
    type: "scatter", data: {datasets: []}, plugins: [{afterDraw}],
    options: {animation: false, maintainAspectRatio: false, events: [], layout: {padding}, scales: {x: axis(x), y: axis(y)}},
  });
  canvas.onpointerdown = canvas.onpointermove = canvas.onpointerleave = (event) => {
    const left = event.type === "pointerleave" && event.pointerType === "mouse";
    const found = left ? undefined : locate(chart, event.offsetX, event.offsetY);
    showMember(found, event);
    if (found?.member === pointed?.member) return;
    pointed = found;
    chart.draw();
  };
}

function noteOnFront({size, members, hypervolume, reference}) {
  const drawn = members.length < size ? `, of which ${counted(members.length)} are drawn` : "";
  return `${counted(size)} members${drawn}. The hypervolume is ${precise(hypervolume)}, measured from (${reference.map(precise).join(", ")}).`;
}

const placed = (run, table) => table.members.map((member) => ({run, table, member}));

function showTradeOff(group) {
  const {outputs, signs} = group[0].front;
  const all = group.flatMap((run) => placed(run, run.front));
  const note = group.map((run) => (group.length > 1 ? `${run.name}: ` : "") + noteOnFront(run.front)).join(" ");
  const [x, y] = [0, 1].map((i) => {
    const [low, high] = extent(all.map(({member}) => member.outputs[i]));
    const title = `${outputs[i]} (${signs[i] > 0 ? "higher" : "lower"} is better)`;
    const middle = all.map(({member}) => member.outputs[i]).sort((a, b) => a - b)[all.length >> 1];
    // Most members would crowd at the edge of a linear axis.
    if (low > 0 && high > 100 * low && high > 20 * middle) return {title, type: "logarithmic", min: low / 1.3, max: high * 1.3};
    const margin = (high - low) / 30 || Math.abs(low) / 10 || 1;
    return {title, min: low - margin, max: high + margin};
  });
  const pixel = ({scales}, {member}) => [scales.x.getPixelForValue(member.outputs[0]), scales.y.getPixelForValue(member.outputs[1])];
  drawMembers(chartCard(byId("members"), group.length > 1 ? "Fronts" : titleOf(group[0], "Front"), note), {
    x, y,
    paint(pen, chart) {
      for (const one of all) {
        pen.fillStyle = one.run.color;
        pen.beginPath();
        pen.arc(...pixel(chart, one), all.length > 300 ? 2 : 3.5, 0, 2 * Math.PI);
        pen.fill();
      }
    },
    locate: (chart, ...at) => nearest(all, (one) => Math.hypot(...pixel(chart, one).map((value, i) => value - at[i]))),
    mark: (pen, chart, one) => pen.arc(...pixel(chart, one), 6, 0, 2 * Math.PI),
  });
}

function showParallel(run) {
  const {outputs, signs, members} = run.front;
  const all = placed(run, run.front);
  const ranges = signs.map((_, i) => extent(members.map((member) => member.outputs[i])));
  const goodness = (member, i) => signs[i] > 0 ? shareOf(member.outputs[i], ranges[i]) : 1 - shareOf(member.outputs[i], ranges[i]);
  const pixel = ({scales}, member, i) => [scales.x.getPixelForValue(i), scales.y.getPixelForValue(goodness(member, i))];
  const trace = (pen, chart, {member}) => signs.forEach((_, i) => pen.lineTo(...pixel(chart, member, i)));
  const note = `${noteOnFront(run.front)} Each line is a member, and the top of each axis is its best value.`;
  drawMembers(chartCard(byId("members"), titleOf(run, "Front"), note), {
    x: {display: false, min: 0, max: signs.length - 1}, y: {display: false, min: 0, max: 1},
    padding: {left: 44, right: 44, top: 40, bottom: 24},
    paint(pen, chart) {
      for (const one of all) {
        pen.strokeStyle = shade(0.9 * goodness(one.member, 0), Math.min(0.08 + 30 / all.length, 0.9));
        pen.beginPath();
        trace(pen, chart, one);
        pen.stroke();
      }
      const {top, bottom, width} = chart.chartArea;
      Object.assign(pen, {fillStyle: themed("--text"), textAlign: "center", font: `12px ${Chart.defaults.font.family}`});
      signs.forEach((sign, i) => {
        const x = chart.scales.x.getPixelForValue(i);
        const [worst, best] = sign > 0 ? ranges[i] : ranges[i].toReversed();
        const room = i === 0 || i === signs.length - 1 ? 86 : width / signs.length;
        pen.fillRect(x - 0.5, top, 1, bottom - top);
        for (const [text, y] of [[outputs[i], top - 24], [formatNumber(best), top - 8], [formatNumber(worst), bottom + 16]]) pen.fillText(text, x, y, room);
      });
    },
    locate(chart, x, y) {
      const along = Math.min(Math.max(chart.scales.x.getValueForPixel(x), 0), signs.length - 1);
      const left = Math.min(Math.floor(along), signs.length - 2);
      const height = ({member}) => (left + 1 - along) * goodness(member, left) + (along - left) * goodness(member, left + 1);
      return nearest(all, (one) => Math.abs(chart.scales.y.getPixelForValue(height(one)) - y));
    },
    mark: trace,
  });
}

// With more descriptors than the two that are shown, a square has the best of its members.
function drawHeatMap(canvas, run, shown) {
  const {axes, sign, outputs} = run.archive;
  const [across, up] = shown.map((i) => axes[i] ?? {lower: 0, upper: 1, squares: 1});
  const squareOf = ({member}) => shown.map((i) => member.square[i] ?? 0);
  const merit = ({member}) => sign * member.outputs[0];
  const best = new Map(placed(run, run.archive).sort((a, b) => merit(a) - merit(b)).map((one) => [String(squareOf(one)), one]));
  // A few very poor members would leave one colour for all the others.
  const merits = [...best.values()].map(merit).sort((a, b) => a - b);
  const range = [merits[Math.floor(merits.length / 50)], merits.at(-1)];
  const boxOf = ({chartArea: {left, bottom, width, height}}, one) => {
    const [i, j] = squareOf(one);
    const [x0, x1] = [i, i + 1].map((k) => Math.round(left + k * width / across.squares));
    const [y0, y1] = [j + 1, j].map((k) => Math.round(bottom - k * height / up.squares));
    return [x0, y0, x1 - x0, y1 - y0];
  };
  drawMembers(canvas, {
    x: {title: across.name, min: across.lower, max: across.upper},
    y: {title: up.name, min: up.lower, max: up.upper, display: axes.length > 1}, padding: {right: 84, top: 22},
    paint(pen, chart) {
      for (const one of best.values()) {
        pen.fillStyle = shade(shareOf(merit(one), range));
        pen.fillRect(...boxOf(chart, one));
      }
      const {right, top, height} = chart.chartArea;
      for (let y = 0; y < height; ++y) {
        pen.fillStyle = shade(1 - y / height);
        pen.fillRect(right + 12, top + y, 12, 2);
      }
      Object.assign(pen, {fillStyle: themed("--note"), textBaseline: "middle", font: `11px ${Chart.defaults.font.family}`});
      pen.fillText(outputs[0], right + 12, top - 14, 70);
      for (const share of [0, 0.5, 1]) pen.fillText(formatNumber(sign * (range[1] - share * (range[1] - range[0]))), right + 28, top + share * height, 54);
    },
    locate: ({chartArea: {left, bottom, width, height}}, x, y) =>
        best.get(String([(x - left) / width * across.squares, (bottom - y) / height * up.squares].map(Math.floor))),
    mark: (pen, chart, one) => pen.rect(...boxOf(chart, one)),
  });
}

function showArchive(run) {
  const {axes, size, cells, voronoi, members, score, worst, outOfRange} = run.archive;
  const note = [
    `${counted(size)} of ${counted(cells)} ${voronoi ? "Voronoi " : ""}cells are filled, or ${(100 * size / cells).toFixed(1)}%.`,
    `The score is ${precise(score)}, measured from ${precise(worst)}.`,
    (axes.length > 2 || members.length < size) && "Each square shows the best member in it.",
    outOfRange > 0 && `${counted(outOfRange)} evaluations had a descriptor outside its range.`,
  ];
  const canvas = chartCard(byId("members"), titleOf(run, "Archive"), note.filter(Boolean).join(" "));
  const shown = [0, 1];
  if (axes.length > 2) {
    canvas.parentNode.before(...["Across ", "Up "].map((label, k) => element("label", {}, label, element("select", {
      onchange({target}) { shown[k] = target.selectedIndex; drawHeatMap(canvas, run, shown); },
    }, ...axes.map(({name}, i) => element("option", {selected: i === k}, name))))));
  }
  drawHeatMap(canvas, run, shown);
}

function showMembers() {
  for (const canvas of document.querySelectorAll("#members canvas")) Chart.getChart(canvas)?.destroy();
  byId("members").replaceChildren();
  const pairs = new Map();  // The runs with the same two objectives share a chart.
  for (const run of runs) {
    const table = run.front ?? run.archive;
    if (run.unreadMembers || table?.size === 0) {
      byId("members").append(card(titleOf(run, "No members"), run.unreadMembers ?? "No evaluation has been feasible."));
    } else if (run.archive) {
      showArchive(run);
    } else if (run.front?.signs.length > 2) {
      showParallel(run);
    } else if (run.front) {
      const key = JSON.stringify([run.front.outputs.slice(0, 2), run.front.signs]);
      pairs.set(key, [...pairs.get(key) ?? [], run]);
    }
  }
  pairs.forEach(showTradeOff);
}
