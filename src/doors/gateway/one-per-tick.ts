import type { RequestListener } from "node:http";

/**
 * Starts one request per turn of the event loop. Node accepts only one connection per turn, so long turns that serve every busy
 * client could keep a new client, such as the operator, waiting for minutes.
 */
export function onePerTick(listener: RequestListener): RequestListener {
  const waiting: Parameters<RequestListener>[] = [];
  function startNext(): void {
    const [request, response] = waiting.shift() as Parameters<RequestListener>;
    if (waiting.length > 0) setImmediate(startNext);
    if (!request.socket.destroyed) listener(request, response);
  }
  return (...exchange) => {
    if (waiting.push(exchange) === 1) setImmediate(startNext);
  };
}
