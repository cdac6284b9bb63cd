// The cards that show how to make each gesture, and the advice for a webcam or a video.

import { byId, element, whenChanged } from "./common.js";
import { art, help, tinted, title } from "./vocabulary.js";

export function setUpGuide({ gestures, medium }) {
  byId("video-card").hidden = medium !== "webcam" && medium !== "video";
  byId("webcam-advice").hidden = medium !== "webcam";
  makeCards(gestures);
}

const makeCards = whenChanged((gestures) => {
  byId("guide").replaceChildren(
    ...gestures.map((name) => {
      const words = [element("h3", {}, title(name)), element("p", { className: "quiet" }, help(name))];
      const card = element("li", {}, art(name, gestures), ...words);
      card.dataset.gesture = name;
      return tinted(card, name, gestures);
    }),
  );
});

export function flash(name) {
  const card = [...byId("guide").children].find((each) => each.dataset.gesture === name);
  const tint = card?.style.getPropertyValue("--tint");
  card?.animate([{ borderColor: tint, background: `${tint}33`, offset: 0 }], 900);
}
