import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Outcome } from "../../core/base/errors.js";

export interface Metrics {
  countResponse(status: number): void;
  countCall(operation: string, outcome: Outcome, seconds: number): void;
  response(): Promise<Response>;
}

/** Labels take only values from fixed lists, so that no caller can make the registry grow. */
export function createMetrics(gauges: { name: string; help: string; read(): number }[]): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const responses = new Counter({
    name: "skillmoat_http_responses_total",
    help: "HTTP responses",
    labelNames: ["status"],
    registers,
  });
  const calls = new Histogram({
    name: "skillmoat_operation_duration_seconds",
    help: "Calls of operations under /api/v1",
    labelNames: ["operation", "outcome"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers,
  });
  for (const { name, help, read } of gauges) {
    new Gauge({
      name,
      help,
      registers,
      collect(): void {
        this.set(read());
      },
    });
  }
  return {
    countResponse: (status) => responses.inc({ status }),
    countCall: (operation, outcome, seconds) => calls.observe({ operation, outcome }, seconds),
    response: async () => new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } }),
  };
}
