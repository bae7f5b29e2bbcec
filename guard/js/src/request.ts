/** One POST, by `fetch`. On Node, package.json puts `request.node.ts` in this module's place. */

export interface Post {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  text: string;
}

export async function request(url: string, post: Post, send: typeof fetch = fetch): Promise<Reply> {
  // A redirect would carry the key to another host.
  const response = await send(url, { ...post, method: "POST", redirect: "manual" });
  return { status: response.status, text: await response.text() };
}
