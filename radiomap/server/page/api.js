// The server. URLs are relative, so that the page works under a proxy's prefix.
import { $ } from "./dom.js";

const given = location.hash.match(/^#token=(.+)/);
if (given) {
  localStorage.setItem("radiomap-token", decodeURIComponent(given[1]));
  history.replaceState(null, "", location.pathname);
}
export const token = localStorage.getItem("radiomap-token") ?? "";
export const address = new URL(".", location.href).href.replace(/\/$/, "");

addEventListener("hashchange", () => location.reload());
$("sign-in").onsubmit = () => {
  localStorage.setItem("radiomap-token", $("token").value.replace(/[^!-~]/g, ""));
  location.reload();
};

export async function request(method, path, { query = [], body } = {}) {
  const isJson = body && !(body instanceof Blob);
  const headers = { Authorization: `Bearer ${token}`, ...(isJson && { "Content-Type": "application/json" }) };
  const search = new URLSearchParams(query.filter(([, value]) => value !== null));
  const response = await fetch(`api/${path}?${search}`, { method, headers, body: isJson ? JSON.stringify(body) : body })
    .catch(() => Promise.reject(new Error("The server cannot be reached.")));
  if (response.status === 401 && !$("sign-in").open) $("sign-in").showModal();
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).detail ?? `The server answered ${response.status}.`);
}

export const get = async (path, query = {}) => (await request("GET", path, { query: Object.entries(query) })).json();
export const post = async (path, body) => (await request("POST", path, { body })).json();

/** Follow the server's events for good. `open` is the moment to catch up on what was missed. */
export function listen(handle) {
  const hex = [...token].map((letter) => letter.charCodeAt(0).toString(16)).join("");
  const socket = new WebSocket(`${address.replace(/^http/, "ws")}/api/stream`, ["radiomap", `token.${hex}`]);
  socket.onopen = () => handle({ type: "open" });
  socket.onmessage = (message) => handle(JSON.parse(message.data));
  socket.onclose = () => {
    handle({ type: "closed" });
    setTimeout(() => $("sign-in").open || listen(handle), 2000);
  };
}
