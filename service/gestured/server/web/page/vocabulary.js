// How each gesture is named, coloured, described and drawn.

import { element } from "./common.js";

const COLOURS = ["#38a8f0", "#f5903d", "#2fbf8a", "#c07cf5", "#e8618c", "#b8a820"];

const FIST = `<path class="curled" d="M104 82H66M106 98H78"/>
  <path class="palm" d="M96 46Q118 26 132 50l18 14v42l-34 0Q92 106 96 46z"/>`;
const INDEX = `${FIST}<path class="finger" d="M110 62H26"/><path class="crease" d="M50 57v10M76 57v10"/>`;
const SWIPE = `${INDEX}<path class="thumb" d="M120 50Q100 26 70 42"/>`;
const PINCH = `${FIST}<path class="finger" d="M110 62Q72 72 42 56"/><path class="thumb" d="M120 50Q94 10 50 26"/>`;
const TAP = (y) => `<path class="arrow" d="M20 ${y}l6 6 6-6"/>`;

const KNOWN = {
  swipe_left: {
    help: "Slide your thumb to your left along your index finger: toward its tip on a right hand.",
    art: `${SWIPE}<path class="arrow" d="M52 34H20m8-8-8 8 8 8"/>`,
  },
  swipe_right: {
    help: "Slide your thumb to your right along your index finger: away from its tip on a right hand.",
    art: `${SWIPE}<path class="arrow" d="M62 14h32m-8-8 8 8-8 8"/>`,
  },
  pinch: {
    help: "Tap the tips of your thumb and index finger together once, from any pose, and let go.",
    art: PINCH + TAP(34),
  },
  double_pinch: {
    help: "Pinch twice in a row, as quickly as a double click.",
    art: PINCH + TAP(29) + TAP(39),
  },
};

const known = (name) => (Object.hasOwn(KNOWN, name) ? KNOWN[name] : {});

export const title = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const help = (name) => known(name).help ?? "This model's own gesture: its card says how to make it.";

export const colour = (name, published) => COLOURS[published.indexOf(name) % COLOURS.length];

/** A right hand's thumb and index finger, as their owner sees them. */
export function art(name, published) {
  const drawing = `<svg viewBox="10 0 140 110" aria-hidden="true">${known(name).art ?? INDEX}</svg>`;
  return tinted(element("div", { className: "art", innerHTML: drawing }), name, published);
}

export function tinted(node, name, published) {
  node.style.setProperty("--tint", colour(name, published) ?? "");
  return node;
}
