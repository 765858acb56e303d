import { LadingError } from "../../domain/errors.js";
import { accessDenied, patience, unreachable } from "../failures.js";

/** A failed request, in terms that hold no secret. */
export interface Failure {
  /** `unmet`: the object is missing, or is not as the request's condition demands. */
  kind: "unmet" | "denied" | "outage";
  reason: string;
}

/** For a request that carries or copies many bytes before it is answered. */
export const transferTime = 300_000;

/** What an HTTP status means where the server's own code says nothing more. */
export function failureOfStatus(status: number, code: string | undefined): Failure {
  const reason = `the server answered ${status}${code ? ` ${code}` : ""}`;
  if ([404, 412, 416].includes(status)) return { kind: "unmet", reason };
  const mayPass = status < 300 || status >= 500 || status === 408 || status === 429;
  return { kind: mayPass ? "outage" : "denied", reason };
}

export async function withDeadline<T>(
  place: string,
  time: number,
  work: (abortSignal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(unreachable(place, `there was no answer within ${time / 1000} s`));
      controller.abort();
    }, time);
  });
  try {
    return await Promise.race([work(controller.signal), expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** Sends an SDK's requests under a deadline, and translates its errors. */
export class Requests {
  constructor(
    private readonly describe: (key: string) => string,
    private readonly failureOf: (error: unknown) => Failure,
  ) {}

  async send<T>(key: string, request: (abortSignal: AbortSignal) => Promise<T>, time = patience): Promise<T> {
    try {
      return await withDeadline(this.describe(key), time, request);
    } catch (error) {
      if (error instanceof LadingError) throw error;
      const { kind, reason } = this.failureOf(error);
      throw (kind === "denied" ? accessDenied : unreachable)(this.describe(key), reason);
    }
  }

  /** Gives undefined if the object is missing or the request's condition is not met. */
  sendIf<T>(key: string, request: (abortSignal: AbortSignal) => Promise<T>, time?: number): Promise<T | undefined> {
    const unlessUnmet = (error: unknown): undefined => {
      if (this.failureOf(error).kind !== "unmet") throw error;
    };
    return this.send(key, (abortSignal) => request(abortSignal).catch(unlessUnmet), time);
  }
}
