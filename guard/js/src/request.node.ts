/** One POST, by Node's own client, which takes less than a third of the CPU time of its `fetch`. */

import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { request as fetched, type Post, type Reply } from "./request.js";

export async function request(url: string, post: Post, send?: typeof fetch): Promise<Reply> {
  if (send) return fetched(url, post, send);
  const { body, ...options } = post;
  const client = url.startsWith("https:") ? https : http;
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    client
      .request(url, { ...options, method: "POST" }, resolve)
      .on("error", reject)
      .end(body);
  });
  return { status: response.statusCode ?? 0, text: await text(response) };
}
