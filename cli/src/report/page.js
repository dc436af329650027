// Names and values reach the page only as text nodes.

const COLORS = ["#2f6fed", "#e8710a", "#129a6c", "#d6336c", "#8b5cf6", "#0ea5b7", "#b58900", "#7a869a"];
const {version, runs} = JSON.parse(document.getElementById("data").textContent);
runs.forEach((run, i) => Object.assign(run, {color: COLORS[i % COLORS.length], shown: true}));

const byId = (id) => document.getElementById(id);
const any = (rows, test) => runs.some((run) => run[rows].some(test));
const hasSteps = any("training", (row) => row[STEPS] > 0);
const federated = runs.every((run) => "federation.aggregation" in run.fields);
if (federated) AXES[GENERATION] = "Rounds";
const view = {axis: GENERATION, logarithmic: false};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fillTable(table, header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  table.append(line("th", header), ...rows.map((cells) => line("td", cells)));
}

function describe(run) {
  const named = (...paths) => paths.map((path) => run.fields[path]?.replace(/^"|"$/g, "").split("/").at(-1)).find(Boolean);
  const task = named("task.control.environment", "task.function.name", "task.dataset.path", "task.mujoco.model") ??
      run.fields["task.command.argv"]?.match(/^"(?:[^"]*\/)?([^"]*)"/)?.[1];
  const strategy = Object.keys(run.fields).find((path) => /^\w+\.sigma$/.test(path))?.split(".")[0];
  const goal = "max_front" in run.fields ? null : {MAXIMIZE: "higher is better", MINIMIZE: "lower is better"}[run.fields.goal];
  return [task, run.fields["federation.aggregation"], strategy, goal].filter(Boolean);
}

function showSummary() {
  const title = runs.length === 1 ? runs[0].name : `${runs.length} runs`;
  byId("title").append(title);
  document.title = `${title} · Saltus`;
  const common = describe(runs[0]).filter((part) => runs.every((run) => describe(run).includes(part)));
  byId("subtitle").append(common.join(" · "));
  byId("footer").append(`Made by Saltus ${version}, with Chart.js ${Chart.version}.`);

  const count = (value) => (value ?? 0).toLocaleString("en");
  const tested = any("tests", () => true);
  const header = ["Run", tested ? "Last test" : "Last best", "Last mean", AXES[GENERATION], "Evaluations", "Failures", "Time"];
  fillTable(byId("runs"), header, runs.map((run) => {
    const last = run.training.at(-1) ?? [];
    const test = run.tests.at(-1) ?? [];
    const spread = test[TEST_STD] > 0 ? ` ± ${formatNumber(Number(test[TEST_STD].toPrecision(2)))}` : "";
    const box = element("input", {type: "checkbox", checked: true});
    box.style.accentColor = run.color;
    box.onchange = () => { run.shown = box.checked; redraw(); };
    return [
      element("label", {}, box, run.name), tested ? formatNumber(test[MEAN]) + spread : formatNumber(last[BEST]),
      formatNumber(last[MEAN]), count(last[GENERATION]), count(last[EVALUATIONS]), count(last[FAILURES]),
      formatSeconds(last[SECONDS] ?? 0),
    ];
  }));
}

function showConfigs() {
  const paths = [...new Set(runs.flatMap((run) => Object.keys(run.fields)))];
  const differing = paths.filter((path) => runs.some((run) => run.fields[path] !== runs[0].fields[path]));
  byId("differences-card").hidden = differing.length === 0;
  const names = runs.map((run) => element("span", {style: `color: ${run.color}`}, run.name));
  fillTable(byId("differences"), ["Field", ...names],
            differing.map((path) => [path, ...runs.map((run) => run.fields[path] ?? "–")]));
  for (const run of runs) {
    byId("configs").append(element("details", {}, element("summary", {}, run.name), element("pre", {}, run.config)));
  }
}

const training = (run) => run.training;
const variableOf = (run, name) => run.variables.find((variable) => variable.name === name);

// A row of a variable has the mean at MEAN, and the best point so far at BEST.
function variablePlot(name) {
  const {log, integer, choices} = runs.map((run) => variableOf(run, name)).find(Boolean);
  const rows = (run) => variableOf(run, name)?.rows ?? [];
  const best = runs.length === 1 ? variableOf(runs[0], name).best : null;
  return {
    title: best === null ? name : `${name} = ${best}`, note: "At the best point so far; dashed, the search's mean",
    variable: true, log, whole: integer, choices, rows, line: (row) => row[BEST], dashed: (row) => row[MEAN],
  };
}

const collected = (run) => run.training.filter((row) => row.length > MEMBERS);
const hasFront = runs.some((run) => "max_front" in run.fields);
const hasArchive = runs.some((run) => "descriptor[0].name" in run.fields);

const PLOTS = [
  (hasFront || hasArchive) && {
    title: hasFront ? "Hypervolume" : "Score", fitness: true, rows: collected, line: (row) => row[MEASURE],
    note: hasFront ? "The volume that the front dominates" : "The sum of the members' leads over the worst fitness",
  },
  hasFront && {title: "Front", note: "Its members", whole: true, rows: collected, line: (row) => row[MEMBERS]},
  hasArchive && {title: "Coverage", note: "Filled cells, in per cent", rows: collected, line: (row) => 100 * row[COVERAGE]},
  {
    title: "Training", fitness: true, rows: training, line: (row) => row[MEAN],
    note: `The mean of the ${federated ? "clients" : "candidates"}, shaded up to the best of them`,
    band: [(row) => row[LOWEST], (row) => row[HIGHEST]],
  },
  any("tests", () => true) && {
    title: "Test", fitness: true, rows: (run) => run.tests, line: (row) => row[MEAN],
    note: "The current weights" + (any("tests", (row) => row[TEST_STD] !== null) ? ", ± one standard deviation" : ""),
    band: [-1, 1].map((side) => (row) => row[MEAN] + side * row[TEST_STD]),
  },
  any("training", (row) => row[SIGMA] !== null) &&
      {title: "σ", note: "The spread of the search", rows: training, line: (row) => row[SIGMA]},
  {
    title: "Throughput", note: `${hasSteps ? "Steps" : "Evaluations"} a second`, line: (row) => row[MEAN],
    rows: (run) => throughput(run.training, hasSteps ? STEPS : EVALUATIONS),
  },
  {title: "Failures", note: "Failed evaluations so far", whole: true, rows: training, line: (row) => row[FAILURES]},
  ...[...new Set(runs.flatMap((run) => run.variables.map(({name}) => name)))].map(variablePlot),
].filter(Boolean);

function redraw() {
  for (const button of byId("axes").children) button.setAttribute("aria-pressed", Number(button.value) === view.axis);
  for (const plot of PLOTS) draw(plot.canvas, plot, runs, view);
}

function showCharts() {
  for (const plot of PLOTS) {
    plot.canvas = element("canvas", {role: "img", ariaLabel: `${plot.title}: ${plot.note}`});
    const group = byId(plot.fitness ? "large" : plot.variable ? "variables" : "small");
    group.hidden = false;
    group.append(element("section", {className: "card"},
        element("h2", {}, plot.title), element("p", {className: "note"}, plot.note),
        element("div", {className: "plot"}, plot.canvas)));
  }
  AXES.forEach((name, axis) => {
    if (axis === STEPS && !hasSteps) return;
    byId("axes").append(element("button", {value: axis, onclick: () => { view.axis = axis; redraw(); }}, name));
  });

  // A loss that falls by orders of magnitude starts on a logarithmic scale.
  const means = runs.flatMap((run) => run.training.map((row) => row[MEAN])).filter((mean) => mean !== null).sort((a, b) => a - b);
  byId("log-label").hidden = !(means[0] >= 0 && means.at(-1) > 0);
  view.logarithmic = byId("log").checked =
      means[0] > 0 && means.at(-1) > 100 * means[0] && runs.every((run) => run.fields.goal === "MINIMIZE");
  byId("log").onchange = () => { view.logarithmic = byId("log").checked; redraw(); };
  matchMedia("(prefers-color-scheme: dark)").onchange = () => { showMembers(); showOutput(0); redraw(); };
  redraw();
}

showSummary();
showMembers();
showEvaluations();
showConfigs();
showCharts();
