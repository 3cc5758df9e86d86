import type { RequestListener } from "node:http";

/**
 * Starts one request in each turn of the event loop. Node accepts only one connection in a turn, so long turns that serve
 * every busy client would keep a new one, such as the operator's, waiting for minutes.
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
