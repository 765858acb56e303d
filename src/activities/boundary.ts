import { ApplicationFailure, Context } from "@temporalio/activity";
import type { Services } from "../client/services.js";
import type { Attempt } from "../domain/delivery.js";
import { errorKinds, problemOf, type Problem } from "../domain/errors.js";
import type { Patience } from "../domain/temporal-names.js";
import { formatDuration } from "../domain/units.js";
import { noteOutage } from "../postgres/deliveries.js";

/** What a step has to work with. */
export interface Step extends Services {
  /** Aborts when the step is cancelled, has timed out, or its worker is stopping. */
  signal: AbortSignal;
  /** Says how far the step has come. The Web UI shows it as the last heartbeat. */
  report(progress: string): void;
}

const heartbeatEvery = 2_000;
/** A step that ran longer than `retryFor` before its first outage still deserves a few tries. */
const leastTries = 3;

function isAttempt(input: object): input is Attempt {
  return "id" in input && "attempt" in input;
}

function toFailure(problem: Problem, { retryFor }: Patience): ApplicationFailure {
  const { attempt, scheduledTimestampMs } = Context.current().info;
  const isOutage = errorKinds[problem.code] === "outage";
  const givesUp = isOutage && attempt >= leastTries && Date.now() - scheduledTimestampMs > retryFor;
  const message = givesUp ? `${problem.message} It was retried for ${formatDuration(retryFor)}.` : problem.message;
  const failure = ApplicationFailure.create({ type: problem.code, message, nonRetryable: !isOutage || givesUp });
  failure.stack = "";
  return failure;
}

/** Makes an activity of a step. Every error crosses into Temporal here, and only as what `problemOf` lets through. */
export function activity<Input extends Patience, Rest extends unknown[], Result>(
  services: Services,
  run: (step: Step, input: Input, ...rest: Rest) => Promise<Result>,
): (input: Input, ...rest: Rest) => Promise<Result> {
  return async (input, ...rest) => {
    const context = Context.current();
    const delivery = isAttempt(input) ? input : undefined;
    let progress = "started";
    // A single statement may run for minutes, so the beat cannot wait for progress.
    const heartbeat = setInterval(() => context.heartbeat(progress), heartbeatEvery);
    const step = { ...services, signal: context.cancellationSignal, report: (now: string) => void (progress = now) };
    try {
      const result = await run(step, input, ...rest);
      if (delivery && context.info.attempt > 1) await noteOutage(services.db, delivery, null);
      return result;
    } catch (error) {
      if (step.signal.aborted) return await context.cancelled;
      const problem = problemOf(error);
      const failure = toFailure(problem, input);
      if (!failure.nonRetryable) {
        services.log.warn({ delivery: delivery?.id, code: problem.code }, `Will retry. ${problem.message}`);
        if (delivery) await noteOutage(services.db, delivery, problem).catch(() => {});
      }
      throw failure;
    } finally {
      clearInterval(heartbeat);
    }
  };
}
