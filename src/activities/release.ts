import { releaseFiles } from "../client/release.js";
import { openSite } from "../client/sites.js";
import { firstFew } from "../domain/reconcile.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { addWarnings } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";
import { forgetTokens } from "../postgres/tokens.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

/** Tokens go first and the manifest last, so that what is left at any moment cannot pass for a new arrival. */
export async function release(step: Step, ingestion: Ingestion): Promise<void> {
  const delivery = await currentDelivery(step, ingestion);
  if (delivery.closed) return;
  const site = await openSite(step, delivery.origin);
  const sightings = (await loadFiles(step.db, delivery)).map((file) => file.seen!);

  const tokens = await releaseFiles(
    site,
    sightings.flatMap((seen) => seen.tokens),
    delivery.id,
  );
  await forgetTokens(step.db, delivery.origin, tokens.gone);
  const data = await releaseFiles(
    site,
    sightings.map((seen) => seen.file!),
    delivery.id,
  );
  const manifest = await releaseFiles(site, delivery.manifest ? [delivery.manifest] : [], delivery.id);

  const warnings = [tokens, data, manifest].flatMap((released) => released.warnings);
  if (warnings.length > 0) await addWarnings(step.db, delivery, [firstFew(warnings)]);
}
