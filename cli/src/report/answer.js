
// The best result of each run, and what the history of a run shows.

const STATES = {feasible: "#2f6fed", infeasible: "#e8710a", failed: "#d6336c"};
const precise = (value) => typeof value !== "number" ? String(value ?? "–") :
    Number.isInteger(value) && Math.abs(value) < 1e15 ? String(value) : String(Number(value.toPrecision(6)));
const card = (title, note, ...children) => element("section", {className: "card scroll"},
    element("h2", {}, title), element("p", {className: "note"}, note), ...children);

function tableOf(header, rows) {
  const table = element("table", {});
  fillTable(table, header, rows);
  return table;
}

function showAnswer(run) {
  const MOST_ROWS = 40;
  const {result, bounds} = run;
  if (run.unread) byId("answers").append(card("The history cannot be read", run.unread));
  if (!result) return;
  const outputs = Object.entries(result.outputs ?? {});
  const point = Object.entries(result.best ?? {});
  const objective = run.evaluations?.objective ?? outputs[0]?.[0] ?? "fitness";
  const score = result.test ? result.test.mean : result.best_fitness;
  const kind = result.test ? "Final test" : result.feasible ? (run.front ? `The best ${objective}` : "Best result") : "No feasible result";
  const notes = [
    score === null && (result.test ? "An episode of the test failed." : "No evaluation succeeded."),
    result.test && `The mean of ${result.test.episodes} fresh episodes, with a standard deviation of ${precise(result.test.std)}.`,
    result.standard_error !== undefined && `It is an average of fresh evaluations, with a standard error of ${precise(result.standard_error)}.`,
    bounds.length > 0 && result.feasible && "It is feasible: it meets every constraint.",
    !result.feasible && `${result.test ? "The policy is infeasible" : "This point came nearest"}: ${result.violation_texts.join("; ")}.`,
    result.from_prior && "It is from the prior.",
    point.length > MOST_ROWS && `saltus-result.json has all ${point.length} values.`,
  ];
  const limits = (name) => bounds.filter((one) => one.name === name).map(({text}) => text).join(", ");
  const section = card(runs.length > 1 ? `${run.name} · ${kind}` : kind, notes.filter(Boolean).join(" "),
      element("div", {className: "pair"},
          ...point.length > 0 ? [tableOf(["Variable", "Value"], point.slice(0, MOST_ROWS).map(([name, value]) => [name, precise(value ?? "None")]))] : [],
          ...outputs.length > 1 || bounds.length > 0 ? [tableOf(["Output", "Value", bounds.length > 0 ? "Constraint" : ""],
              outputs.slice(0, MOST_ROWS).map(([name, value]) => [name, precise(value), limits(name)]))] : []));
  section.classList.toggle("infeasible", !result.feasible);
  section.firstChild.after(element("p", {className: "score"}, `${objective} = ${precise(score)}`));
  byId("answers").append(section);
}

function drawDots(canvas, datasets, x, y) {
  const {grid} = chartStyle();
  const axis = ({title, log, choices, ...rest}) => ({
    type: log ? "logarithmic" : "linear", grid, title: {display: Boolean(title), text: title}, ...rest,
    ...(choices && {min: -0.5, max: choices.length - 0.5}),
    ticks: {maxTicksLimit: choices ? 13 : 7, callback: choices ? (index) => choices[index] ?? "" : formatNumber},
    afterBuildTicks(scale) {
      if (choices) scale.ticks = choices.map((_, value) => ({value}));
      if (log) keepRoundTicks(scale);
    },
  });
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: "scatter", data: {datasets},
    options: {
      animation: false, maintainAspectRatio: false, scales: {x: axis(x), y: axis(y)},
      plugins: {legend: {display: false}, tooltip: {callbacks: {label: ({raw}) => raw.label ?? ""}}},
    },
  });
}

function chartCard(parent, title, note) {
  const canvas = element("canvas", {role: "img", ariaLabel: `${title}: ${note}`});
  const section = card(title, note, element("div", {className: "plot"}, canvas));
  section.classList.remove("scroll");
  parent.append(section);
  return canvas;
}

// The others crowd so close to the best that only a logarithmic scale shows them.
const spansDecades = (values) => values.length > 0 && Math.min(...values) > 0 && Math.max(...values) > 100 * Math.min(...values);

function showProgress() {
  const traced = runs.filter((run) => run.evaluations?.progress.length > 0);
  if (traced.length === 0) return;
  const datasets = traced.map(({name, color, evaluations: {progress, count}}) => ({
    data: [...progress, [count, progress.at(-1)[1]]].map(([x, y]) => ({x, y, label: `${name}: ${precise(y)} after ${x}`})),
    showLine: true, stepped: true, borderColor: color, backgroundColor: color, borderWidth: 1.75, pointRadius: 1.5,
  }));
  const note = `The best ${runs.some((run) => run.bounds.length > 0) ? "feasible " : ""}${traced[0].evaluations.objective} against evaluations`;
  drawDots(chartCard(byId("progress"), "Best so far", note), datasets, {title: "Evaluations", min: 0},
           {log: spansDecades(datasets.flatMap(({data}) => data.map(({y}) => y)))});
}

function showImportance(output, {variables}) {
  const title = `Which variables mattered for ${output.name}`;
  if (!output.shares) {
    return byId("progress").append(card(title, "This needs 30 evaluations with differing results, and at most 100 variables."));
  }
  const explained = Math.round(100 * Math.max(output.explained, 0));
  const note = "Permutation importance under gradient-boosted trees, over the points that were tried. " +
      `The trees explain ${explained}% of the variance on points that they had not seen` +
      (explained < 50 ? ", so these shares are unreliable." : ".");
  const rows = variables.map(({name}, i) => [name, output.shares[i]]).sort((a, b) => b[1] - a[1]);
  byId("progress").append(card(title, note, tableOf(["Variable", "", "Share"], rows.map(([name, share]) =>
      [name, element("meter", {value: share}), `${Math.round(100 * share)}%`]))));
}

// A failed point has no output, so it is drawn along the top.
function showScatter(k, run) {
  const {variables, outputs, dots, best} = run.evaluations;
  const heights = dots.map((dot) => dot.outputs[k]).filter((height) => height !== null);
  const top = heights.length > 0 ? Math.max(...heights) : 0;
  const levels = run.bounds.filter(({name}) => name === outputs[k].name)
      .flatMap(({lower, upper}) => [lower, upper]).filter((level) => level !== null);
  variables.forEach((variable, i) => {
    const place = (dot) => ({
      x: dot.values[i] + (variable.choices ? (dot.number * 0.618034 % 1 - 0.5) * 0.6 : 0),
      y: dot.state === "failed" ? top : dot.outputs[k],
      label: `Evaluation ${dot.number}, ${dot.state}: ${variable.choices?.[dot.values[i]] ?? precise(dot.values[i])} gave ${precise(dot.outputs[k])}`,
    });
    const shown = dots.filter((dot) => dot.values[i] !== null && (dot.state === "failed" || dot.outputs[k] !== null));
    const across = shown.map((dot) => place(dot).x);
    const datasets = [
      {data: shown.filter(({number}) => number === best[0]?.number).map(place), pointRadius: 6, borderWidth: 2, borderColor: "#129a6c", backgroundColor: "#0000"},
      ...Object.entries(STATES).map(([state, color]) => ({
        data: shown.filter((dot) => dot.state === state).map(place), borderColor: color, backgroundColor: `${color}90`,
        pointStyle: {feasible: "circle", infeasible: "triangle", failed: "crossRot"}[state],
        pointRadius: state === "feasible" ? 2 : 3, borderWidth: state === "failed" ? 1.5 : 0,
      })),
      ...levels.map((y) => ({
        data: [Math.min(...across), Math.max(...across)].map((x) => ({x, y})),
        showLine: true, pointRadius: 0, borderWidth: 1, borderDash: [4, 3], borderColor: STATES.infeasible,
      })),
    ];
    drawDots(chartCard(byId("scatter"), variable.name, `${outputs[k].name} against it`), datasets,
             {log: variable.log, choices: variable.choices}, {log: spansDecades([...heights, ...levels])});
  });
}

function showOutput(k) {
  for (const canvas of document.querySelectorAll("#progress canvas, #scatter canvas")) Chart.getChart(canvas)?.destroy();
  for (const id of ["progress", "scatter"]) byId(id).replaceChildren();
  [...byId("outputs").children].forEach((button, i) => button.setAttribute("aria-pressed", i === k));
  showProgress();
  const {evaluations} = runs[0];
  if (!(evaluations?.variables?.length > 0)) return;
  showImportance(evaluations.outputs[k], evaluations);
  showScatter(k, runs[0]);
}

function showEvaluations() {
  runs.forEach(showAnswer);
  byId("tuning").hidden = !runs.some((run) => run.evaluations);
  const {variables, outputs, best, causes, dots, count, failed, feasible, hidden} = runs[0].evaluations ?? {};
  if (variables?.length > 0) {
    byId("outputs-controls").hidden = false;
    byId("outputs").append(...outputs.map(({name}, k) => element("button", {onclick: () => showOutput(k)}, name)));
    const counts = {feasible, infeasible: count - failed - feasible, failed};
    byId("key").append(...Object.entries(STATES).filter(([state]) => counts[state] > 0).map(([state, color]) =>
        element("span", {style: `color: ${color}`}, `${{feasible: "●", infeasible: "▲", failed: "✕"}[state]} ${counts[state].toLocaleString("en")} ${state} `)),
        element("span", {style: "color: #129a6c"}, "○ best"),
        dots.length < count ? ` · ${dots.length.toLocaleString("en")} are drawn` : "",
        hidden > 0 ? ` · ${hidden} more variables are not shown` : "");
  }
  if (best?.length > 0) {
    const constrained = runs[0].bounds.length > 0;
    byId("tables").append(card("The best evaluations", "", tableOf(
        ["Evaluation", ...[...outputs, ...variables].map(({name}) => name), ...constrained ? ["Feasible"] : []],
        best.map((row) => [
          row.number, ...row.outputs.map(precise), ...row.values.map((value, i) => variables[i].choices?.[value] ?? precise(value)),
          ...constrained ? [row.state === "feasible" ? "yes" : "no"] : [],
        ]))));
  }
  if (causes?.length > 0) {
    const others = failed - causes.reduce((sum, [times]) => sum + times, 0);
    const table = tableOf(["Cause", "Evaluations"], [...causes, ...others > 0 ? [[others, "other causes"]] : []].map(([times, cause]) => [cause, times]));
    table.id = "causes";
    byId("tables").append(card("Why evaluations failed", "Causes that differ only in their numbers are counted together.", table));
  }
  showOutput(0);
}
