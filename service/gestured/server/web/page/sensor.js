// Draws the time surface, and each followed hand's box and crop.

import { byId, element } from "./common.js";

const SIDE = 320;
const GROUND = [9, 13, 22];
const DARKER = [56, 168, 240];
const BRIGHTER = [255, 196, 120];

const surface = byId("surface").getContext("2d");
const image = surface.createImageData(SIDE, SIDE);
let showsPicture = false;
let cropSize = 0;
/** Counts clearings, so that a picture that was being inflated during one is not drawn after it. */
let clearings = 0;

export function setUpSensor({ picture, crop_size }) {
  if (showsPicture && !picture) clearSensor();
  showsPicture = picture;
  cropSize = crop_size;
  byId("private").hidden = picture;
}

export function clearSensor() {
  clearings++;
  surface.clearRect(0, 0, SIDE, SIDE);
  drawHands([], "–");
}

export async function drawStep({ hands, still }, deflated) {
  const clearingsBefore = clearings;
  const plane = deflated && (await inflate(deflated));
  if (clearings !== clearingsBefore) return;
  if (plane && showsPicture) drawPicture(plane);
  drawHands(hands, still ? "Nothing moves" : "No hand found");
}

async function inflate(deflated) {
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

/** The plane holds how fresh each pixel's newest event is: by row, column and polarity. */
function drawPicture(plane) {
  const { data } = image;
  for (let pixel = 0; pixel < SIDE * SIDE; pixel++) {
    const darker = plane[2 * pixel];
    const brighter = plane[2 * pixel + 1];
    const tint = brighter > darker ? BRIGHTER : DARKER;
    const strength = (Math.max(brighter, darker) / 240) ** 2;
    for (let channel = 0; channel < 3; channel++) {
      data[4 * pixel + channel] = GROUND[channel] + (tint[channel] - GROUND[channel]) * strength;
    }
    data[4 * pixel + 3] = 255;
  }
  surface.putImageData(image, 0, 0);
}

function drawHands(hands, whyNone) {
  const ordered = hands.toSorted((first, second) => first.track - second.track);
  byId("no-hand").hidden = hands.length > 0;
  byId("no-hand").textContent = whyNone;
  fill(byId("boxes"), ordered, () => element("div", { className: "box" }), placeBox);
  fill(byId("hands"), ordered, makeRow, describeHand);
}

/** Gives the parent one child for each hand, and reuses those that it has. */
function fill(parent, hands, make, update) {
  while (parent.children.length > hands.length) parent.lastChild.remove();
  hands.forEach((hand, index) => update(parent.children[index] ?? parent.appendChild(make()), hand));
}

function placeBox(box, { box: [x, y, side], presence, hand }) {
  const share = (pixels) => `${(100 * pixels) / SIDE}%`;
  box.dataset.hand = hand;
  Object.assign(box.style, {
    left: share(x - side / 2),
    top: share(y - side / 2),
    width: share(side),
    height: share(side),
    opacity: 0.3 + 0.7 * presence,
  });
}

function makeRow() {
  const crop = element("canvas", { className: "crop", role: "img", ariaLabel: "The crop around this hand" });
  return element("li", {}, crop, element("p", {}, element("b"), element("span", { className: "quiet" })));
}

function describeHand(row, { hand, presence, closed, palm_px, box: [x, y], axes }) {
  const [canvas, words] = row.children;
  const fingers = closed === null ? [] : [closed > 0.5 ? "tips touch" : "tips apart"];
  words.firstChild.textContent = `${hand} hand`;
  words.lastChild.textContent = [
    `${Math.round(100 * presence)}% sure`,
    `palm ${palm_px} px`,
    ...fingers,
  ].join("\n");
  canvas.hidden = !showsPicture;
  if (canvas.width !== cropSize) canvas.width = canvas.height = cropSize;
  const crop = canvas.getContext("2d");
  const cropToSensor = new DOMMatrix([...axes.map((pixels) => pixels / cropSize), x, y]);
  crop.reset();
  crop.imageSmoothingEnabled = false;
  crop.setTransform(cropToSensor.translate(-cropSize / 2, -cropSize / 2).inverse());
  crop.drawImage(surface.canvas, 0, 0);
}
