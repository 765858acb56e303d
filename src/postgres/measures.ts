import type { OutcomeCounts } from "../domain/counts.js";
import type { State } from "../domain/delivery.js";
import type { Sql } from "./database.js";

/** As much of a delivery as the metrics need. */
export interface Measure {
  place: number;
  /** That of its first file. A process type would let a sender invent labels. */
  feed: string;
  state: State;
  /** From when it was noticed until it ended, or until now. */
  seconds: number;
  /** These three are null unless it is published. */
  outcomes: OutcomeCounts | null;
  bytes: number | null;
  publishedAt: number | null;
}

/** Checks are left out: one that has failed can never be replayed, and would keep an alert firing. */
async function measuresWhere(sql: Sql, selection: string, values: unknown[]): Promise<Measure[]> {
  return sql.rows(
    `select place, coalesce(feeds #>> '{0,name}', 'unknown') as feed, state,
            date_part('epoch', coalesce(ended_at, now()) - noticed_at) as seconds,
            case when state = 'published' then outcomes end as outcomes,
            case when state = 'published' then date_part('epoch', ended_at) end as "publishedAt",
            case when state = 'published' then
              (select sum((seen #>> '{file,size}')::bigint)::bigint from lading._files where delivery = d.id) end as bytes
     from lading._deliveries d where not check_only and ${selection}`,
    values,
  );
}

/** In order. Places become visible in their order, so none is ever missed. */
export function measuresAfter(sql: Sql, place: number, limit: number): Promise<Measure[]> {
  return measuresWhere(sql, "place > $1 order by place limit $2", [place, limit]);
}

export function measuresAt(sql: Sql, places: number[]): Promise<Measure[]> {
  return measuresWhere(sql, "place = any($1)", [places]);
}
