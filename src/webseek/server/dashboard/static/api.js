// Calls to the server. The admin token is kept for this tab only, and is removed from the address bar at once.

const KEY = "webseek-admin-token";

export class SignedOut extends Error {}

export const hasToken = () => Boolean(sessionStorage.getItem(KEY));
export const keepToken = (token) => sessionStorage.setItem(KEY, token.replace(/[^!-~]/g, ""));

export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  keepToken(token);
  history.replaceState(null, "", location.pathname);
}

export async function call(method, name, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "Content-Type": "application/json" };
  const reply = await fetch(`dashboard/api/${name}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start it again with `webseek config`.");
  });
  const value = await reply.json().catch(() => null);
  if (reply.ok) return value;
  const message = value?.error?.message ?? `The server answered with status ${reply.status}. See its log.`;
  throw reply.status === 401 ? new SignedOut(message) : Object.assign(new Error(message), { status: reply.status });
}
