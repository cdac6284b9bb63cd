// The cards that show how to make each gesture, and inject it where that is allowed.

import { byId, element, request } from "./common.js";
import { art, help, tinted, title } from "./vocabulary.js";

let buttons = [];

addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.altKey || event.metaKey || event.repeat);
  if (plain && !byId("live-view").hidden) buttons.find((button) => button.value === event.key)?.click();
});

export function setUpGuide({ published, inject }) {
  buttons = inject ? published.map(injectButton) : [];
  byId("guide").replaceChildren(
    ...published.map((name, index) => {
      const words = [element("h3", {}, title(name)), element("p", { className: "quiet" }, help(name))];
      const card = element("li", {}, art(name, published), ...words, buttons[index] ?? "");
      card.dataset.gesture = name;
      return tinted(card, name, published);
    }),
  );
}

export function flash(name) {
  const card = [...byId("guide").children].find((each) => each.dataset.gesture === name);
  const tint = card?.style.getPropertyValue("--tint");
  card?.animate([{ borderColor: tint, background: `${tint}33`, offset: 0 }], 900);
}

function injectButton(gesture, index) {
  const onclick = async () => {
    const answer = await request("/v1/inject", { method: "POST", body: JSON.stringify({ gesture }) })
      .then((response) => response.json())
      .catch(() => ({ reason: "the daemon does not answer" }));
    byId("inject-note").textContent = answer.ok ? "" : `Not injected: ${answer.reason}`;
  };
  const ariaLabel = `Inject ${title(gesture).toLowerCase()}`;
  return element(
    "button",
    { onclick, ariaLabel, value: index + 1 },
    "Inject ",
    element("kbd", {}, index + 1),
  );
}
