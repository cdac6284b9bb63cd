// Draws the time surface, the hand's box and the crop.

import { byId } from "./common.js";

const SIDE = 320;
const GROUND = [9, 13, 22];
const DARKER = [56, 168, 240];
const BRIGHTER = [255, 196, 120];

const surface = byId("surface").getContext("2d");
const crop = byId("crop").getContext("2d");
const image = surface.createImageData(SIDE, SIDE);

export function setUpSensor({ picture, crop_size }) {
  byId("private").hidden = picture;
  byId("crop").hidden = !picture;
  crop.canvas.width = crop.canvas.height = crop_size;
  surface.clearRect(0, 0, SIDE, SIDE);
}

/** The picture is deflated bytes of freshness: by row, column and polarity. */
export async function drawPicture(blob) {
  const inflated = new Response(blob.stream().pipeThrough(new DecompressionStream("deflate")));
  const plane = new Uint8Array(await inflated.arrayBuffer());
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

export function drawHand({ box, axes, presence }) {
  const size = crop.canvas.width;
  byId("box").hidden = !box;
  byId("presence").textContent = box ? `${Math.round(100 * presence)}% sure` : "not seen";
  crop.clearRect(0, 0, size, size);
  if (!box) return;
  const [x, y, side] = box;
  const [left, top] = [x - side / 2, y - side / 2];
  const share = (pixels) => `${(100 * pixels) / SIDE}%`;
  Object.assign(byId("box").style, {
    left: share(left),
    top: share(top),
    width: share(side),
    height: share(side),
    opacity: 0.3 + 0.7 * presence,
  });
  crop.imageSmoothingEnabled = false;
  const cropToSensor = new DOMMatrix([...axes.map((pixels) => pixels / size), x, y]);
  crop.setTransform(cropToSensor.translate(-size / 2, -size / 2).inverse());
  crop.drawImage(surface.canvas, 0, 0);
  crop.resetTransform();
}
