"use strict";

// The places of the figures in a row of a run's `training` and `tests`. The first four are the axes.
const AXES = ["Generations", "Evaluations", "Steps", "Time"];
const [GENERATION, EVALUATIONS, STEPS, SECONDS, MEAN, BEST, LOWEST, HIGHEST, SIGMA, FAILURES,
       MEMBERS, MEASURE, COVERAGE] = Array(13).keys();
const TEST_STD = 5;

function formatNumber(value) {
  if (value === null || value === undefined) return "–";
  if (value === 0) return "0";  // Also for minus zero.
  const size = Math.abs(value);
  const extreme = size >= 1e15 || (size > 0 && size < 1e-3);
  const text = extreme
      ? Number(value.toPrecision(3)).toExponential()
      : value.toLocaleString("en", {maximumSignificantDigits: 4, notation: size >= 1e4 ? "compact" : "standard"});
  return text.replaceAll("-", "−");
}

function formatSeconds(seconds) {
  const [unit, size] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${formatNumber(Number((seconds / size).toPrecision(3)))} ${unit}`;
}

// Work a second, over windows long enough to be steady. The place of the rate is MEAN.
function throughput(rows, work) {
  const stride = Math.ceil(rows.length / 60);
  const rates = [];
  let before = [0, 0, 0, 0];
  rows.forEach((row, i) => {
    const seconds = row[SECONDS] - before[SECONDS];
    if ((i + 1) % stride !== 0 || seconds <= 0) return;
    rates.push([...row.slice(0, MEAN), (row[work] - before[work]) / seconds]);
    before = row;
  });
  return rates;
}

// A line for each run, and around it perhaps a band. `view` holds the axis and the scale.
function datasets(plot, runs, view) {
  const logarithmic = plot.fitness && view.logarithmic;
  return runs.filter((run) => run.shown).flatMap((run) => {
    const rows = plot.rows(run);
    const points = (figure) => rows.map((row) => {
      const y = figure(row);
      return {x: row[view.axis], y: logarithmic && y <= 0 ? null : y};
    });
    const line = {
      label: run.name, data: points(plot.line), borderColor: run.color, backgroundColor: run.color,
      borderWidth: 1.75, pointRadius: rows.length < 3 ? 3 : 0, pointHoverRadius: 3, order: 0,
    };
    if (plot.dashed) {
      const mean = {...line, band: true, data: points(plot.dashed), borderColor: `${run.color}80`, borderWidth: 1};
      return [{...line, stepped: true}, {...mean, borderDash: [4, 3], pointHoverRadius: 0}];
    }
    if (!plot.band) return [line];
    const edge = {band: true, borderWidth: 0, pointRadius: 0, pointHoverRadius: 0, order: 1};
    return [
      line,
      {...edge, data: points(plot.band[0])},
      {...edge, data: points(plot.band[1]), fill: "-1", backgroundColor: `${run.color}26`},
    ];
  });
}

// The tooltip shows each run's nearest point, although their points differ in number.
Chart.Interaction.modes.eachRun = (chart, event) => {
  const {x} = Chart.helpers.getRelativePosition(event, chart);
  return chart.data.datasets.flatMap((dataset, datasetIndex) => {
    const points = chart.getDatasetMeta(datasetIndex).data;
    if (dataset.band || points.length === 0 || x > points.at(-1).x + 20) return [];
    const index = points.reduce((best, point, i) => Math.abs(point.x - x) < Math.abs(points[best].x - x) ? i : best, 0);
    return [{element: points[index], datasetIndex, index}];
  });
};

function chartStyle() {
  const style = getComputedStyle(document.body);
  Chart.defaults.color = style.getPropertyValue("--note");
  Chart.defaults.font = {...Chart.defaults.font, family: style.fontFamily, size: 11};
  const grid = {color: style.getPropertyValue("--line"), drawBorder: false, tickLength: 6};
  return {grid};
}

function keepRoundTicks(scale) {
  const round = (digits) => scale.ticks.filter(({value}) => digits.test(Number(value.toPrecision(9)).toExponential()));
  scale.ticks = [round(/^1e/), round(/^[125]e/)].find((ticks) => ticks.length > 2) ?? scale.ticks;
}

function draw(canvas, plot, runs, view) {
  const {grid} = chartStyle();
  const formatX = view.axis === SECONDS ? formatSeconds : formatNumber;
  const logarithmic = plot.log || (plot.fitness && view.logarithmic);
  const formatY = plot.choices ? (index) => plot.choices[index] ?? "" : formatNumber;
  const sets = datasets(plot, runs, view);
  const end = Math.max(...runs.filter((run) => run.shown).map((run) => run.training.at(-1)?.[view.axis] ?? 0));
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: "line",
    data: {datasets: sets},
    options: {
      animation: false, maintainAspectRatio: false, interaction: {mode: "eachRun", intersect: false},
      scales: {
        x: {
          type: "linear", min: 0, max: end > 0 ? end : 1, grid,
          ticks: {maxTicksLimit: 7, maxRotation: 0, includeBounds: false, callback: formatX,
                  precision: view.axis === SECONDS ? undefined : 0},
          title: {display: true, text: AXES[view.axis]},
        },
        y: {
          type: logarithmic ? "logarithmic" : "linear", beginAtZero: !plot.fitness && !plot.variable, grid,
          ...(plot.choices && {min: 0, max: plot.choices.length - 1, offset: true}),
          ticks: {maxTicksLimit: 7, callback: formatY, precision: plot.whole ? 0 : undefined},
          afterBuildTicks: (scale) => logarithmic && keepRoundTicks(scale),
        },
      },
      plugins: {
        legend: {display: false},
        tooltip: {
          callbacks: {
            title: (items) => items.length > 0 ? `${AXES[view.axis]}: ${formatX(items[0].parsed.x)}` : "",
            label: (item) => `${item.dataset.label}: ${formatY(item.parsed.y)}`,
          },
        },
      },
    },
  });
}
