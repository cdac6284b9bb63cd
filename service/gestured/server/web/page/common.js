// What every part of the page needs: elements, and the daemon's addresses.

export const token = new URLSearchParams(location.search).get("token");

export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The same text is left alone, so that a selection in it stays and a screen reader does not repeat it. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Shows a note, or hides it if there is no text. */
export function setNote(id, text) {
  byId(id).hidden = !text;
  setText(id, text || "");
}

/** A function that calls `action` with its arguments only if they differ from those of the last call. */
export function whenChanged(action) {
  let before;
  return (...values) => {
    if (before !== (before = JSON.stringify(values))) action(...values);
  };
}

export function request(path, options = {}) {
  return fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

export const socketUrl = (path) => location.origin.replace(/^http/, "ws") + path;
