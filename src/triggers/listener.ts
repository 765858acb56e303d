import type { Services } from "../client/services.js";
import { describeLocation } from "../storage/index.js";
import { pollSource } from "./poll.js";
import { pause } from "./repeat.js";
import { keepSchedules } from "./schedules.js";

const checkSettingsEvery = 2_000;

/** The file-arrival trigger. Each source is polled on its own, so one that is down delays no other. */
export async function runListener(services: Services, signal: AbortSignal): Promise<void> {
  await services.temporal.require();
  while (!signal.aborted) {
    const settings = await services.settings();
    const outdated = new AbortController();
    const polls = [...settings.sources.values()].map((source) => {
      services.log.info({ source: source.name }, `Listening for manifests in ${describeLocation(source.location)}.`);
      return pollSource(services, source, outdated.signal);
    });
    const untilOutdated = async (): Promise<void> => {
      while (!signal.aborted && (await services.settings()) === settings) await pause(checkSettingsEvery, signal);
      outdated.abort();
    };
    await Promise.all([...polls, keepSchedules(services, outdated.signal), untilOutdated()]);
  }
}
