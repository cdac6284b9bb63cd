// Plots the scores of the last seconds of sensor time against the threshold.

import { byId, element, whenChanged } from "./common.js";
import { colour, tinted, title } from "./vocabulary.js";

const SPAN_US = 10e6;
const MARGIN = { left: 34, right: 8, top: 20, bottom: 20 };

const canvas = byId("chart");
const pen = canvas.getContext("2d");
let setup;
let steps = [];

new ResizeObserver(() => setup && draw()).observe(canvas);

export function setUpChart({ classes, gestures, threshold }) {
  configure({ classes, published: gestures, threshold });
}

const configure = whenChanged((given) => {
  if (String(given.classes) !== String(setup?.classes)) steps = [];
  setup = given;
  const { published } = setup;
  byId("legend").replaceChildren(
    ...published.map((name) => tinted(element("span", {}, title(name)), name, published)),
    element("span", { className: "quiet", title: "Returns, rest and other motion" }, "Other classes"),
  );
  draw();
});

export function clearChart() {
  if (steps.splice(0).length) draw();
}

/** Every step is drawn, since a gesture's score may be high for only one. Of two hands, the higher score is. */
export function plot(fresh) {
  for (const step of fresh) {
    if (step.t_us <= steps.at(-1)?.t_us) steps = [];
    steps.push(step);
  }
  steps = steps.filter((step) => step.t_us >= steps.at(-1).t_us - SPAN_US);
  draw();
}

/** Both pinch classes mean that the fingers have closed, so it is their sum that meets the threshold. */
const scoredBy = (name) =>
  name === "pinch" && setup.published.includes("double_pinch") ? [name, "double_pinch"] : [name];

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(canvas);
  const nowUs = steps.at(-1)?.t_us ?? 0;
  const x = (t_us) =>
    width - MARGIN.right - ((nowUs - t_us) / SPAN_US) * (width - MARGIN.left - MARGIN.right);
  const y = (score) => height - MARGIN.bottom - score * (height - MARGIN.top - MARGIN.bottom);
  const level = (score) => [nowUs - SPAN_US, nowUs].map((t_us) => [x(t_us), y(score)]);
  const curve = (name) => {
    const columns = scoredBy(name).map((each) => setup.classes.indexOf(each));
    const score = ({ scores }) => columns.reduce((sum, column) => sum + (scores[column] ?? 0), 0);
    return steps.map(({ t_us, hands }) => [x(t_us), y(Math.max(0, ...hands.map(score)))]);
  };

  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `11px ${style.fontFamily}`, fillStyle: style.color, lineJoin: "round" });

  pen.textAlign = "right";
  for (const score of [0, 1, setup.threshold]) pen.fillText(score, MARGIN.left - 6, y(score) + 4);
  for (let ago = 0; ago < SPAN_US; ago += 2e6) {
    pen.fillText(ago ? `−${ago / 1e6} s` : "now", x(nowUs - ago) + 6, height - 4);
  }
  for (const score of [0, 1]) stroke(level(score), style.color, 1, 0.3);
  for (const name of setup.classes)
    if (!setup.published.includes(name)) stroke(curve(name), style.color, 1, 0.22);
  pen.setLineDash([5, 4]);
  stroke(level(setup.threshold), style.color, 1, 1);
  pen.setLineDash([]);
  pen.textAlign = "left";
  pen.fillText("threshold", MARGIN.left + 4, y(setup.threshold) - 5);
  for (const name of setup.published) stroke(curve(name), colour(name, setup.published), 2, 1);
  for (const step of steps) {
    for (const name of step.gestures) {
      pen.fillStyle = colour(name, setup.published);
      pen.fill(new Path2D(`M${x(step.t_us) - 5} 4h10l-5 9z`));
    }
  }
}

function stroke(points, strokeStyle, lineWidth, globalAlpha) {
  Object.assign(pen, { strokeStyle, lineWidth, globalAlpha });
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
  pen.globalAlpha = 1;
}
