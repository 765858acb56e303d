import pLimit from "p-limit";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { outcomes } from "../domain/counts.js";
import { isSuccess, openStates } from "../domain/delivery.js";
import type { Sql } from "../postgres/database.js";
import { measuresAfter, measuresAt, type Measure } from "../postgres/measures.js";

const pageSize = 5_000;
const durationBuckets = [1, 5, 15, 60, 300, 900, 3_600, 14_400, 86_400];

/**
 * Read from Postgres, so every process gives the same figures and a restart resets none. A success is final and is read
 * once. So after the first, a scrape reads only the deliveries that are new or may still change.
 */
export class Metrics {
  private readonly registry = new Registry();
  readonly contentType = this.registry.contentType;

  private readonly records = new Counter(
    this.named("records_total", "Records of published deliveries.", "feed", "outcome"),
  );
  private readonly bytes = new Counter(this.named("bytes_total", "Bytes of published files, as transferred.", "feed"));
  private readonly duration = new Histogram({
    ...this.named("delivery_duration_seconds", "From noticing a delivery to its publish.", "feed"),
    buckets: durationBuckets,
  });
  private readonly lastPublished = new Gauge(
    this.named("last_published_timestamp_seconds", "When the latest publish ended.", "feed"),
  );
  private readonly deliveries = new Gauge(this.named("deliveries", "Deliveries in each state.", "feed", "state"));
  private readonly oldest = new Gauge(
    this.named("oldest_delivery_age_seconds", "Since the oldest delivery in a state was noticed; 0 if none.", "state"),
  );

  private readonly oneAtATime = pLimit(1);
  private readonly lastPublishes = new Map<string, number>();
  private lastPlace = 0;
  private changeable: Measure[] = [];

  constructor(private readonly sql: Sql) {
    collectDefaultMetrics({ register: this.registry });
  }

  /** In Prometheus's text format. */
  scrape(): Promise<string> {
    return this.oneAtATime(async () => {
      await this.readChangeable();
      await this.readNew();
      for (const state of openStates) {
        const inState = this.changeable.filter((delivery) => delivery.state === state);
        this.oldest.set(
          { state },
          inState.reduce((most, { seconds }) => Math.max(most, seconds), 0),
        );
      }
      return this.registry.metrics();
    });
  }

  private async readChangeable(): Promise<void> {
    const places = this.changeable.map(({ place }) => place);
    const now = await measuresAt(this.sql, places);
    for (const { feed, state } of this.changeable.splice(0)) this.deliveries.dec({ feed, state });
    for (const delivery of now) this.count(delivery);
  }

  private async readNew(): Promise<void> {
    let page: Measure[];
    do {
      page = await measuresAfter(this.sql, this.lastPlace, pageSize);
      for (const delivery of page) this.count(delivery);
      this.lastPlace = page.at(-1)?.place ?? this.lastPlace;
    } while (page.length === pageSize);
  }

  private count(delivery: Measure): void {
    const { feed, state, seconds, bytes, publishedAt } = delivery;
    this.deliveries.inc({ feed, state });
    if (!isSuccess(state)) this.changeable.push(delivery);
    if (publishedAt === null) return;
    for (const outcome of outcomes) this.records.inc({ feed, outcome }, delivery.outcomes![outcome]);
    this.bytes.inc({ feed }, bytes ?? 0);
    this.duration.observe({ feed }, seconds);
    this.lastPublishes.set(feed, Math.max(publishedAt, this.lastPublishes.get(feed) ?? 0));
    this.lastPublished.set({ feed }, this.lastPublishes.get(feed)!);
  }

  private named(name: string, help: string, ...labelNames: string[]): MetricNaming {
    return { name: `lading_${name}`, help, labelNames, registers: [this.registry] };
  }
}

interface MetricNaming {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}
