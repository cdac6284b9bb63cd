// What every part of the page needs: elements, and the daemon's addresses.

export const token = new URLSearchParams(location.search).get("token");

export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function request(path, options = {}) {
  return fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

export const socketUrl = (path) => location.origin.replace(/^http/, "ws") + path;

export function openSocket(path) {
  return new WebSocket(socketUrl(path) + (token ? `?${new URLSearchParams({ token })}` : ""));
}
