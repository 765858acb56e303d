import type { Client, SFTPWrapper } from "ssh2";
import { patience } from "../failures.js";
import { SftpFailure } from "./errors.js";
import type { SftpLocation } from "./host-keys.js";
import { signIn } from "./sign-in.js";

type Callback<T> = (error: Error | null | undefined, answer: T) => void;

/** One SFTP connection, on which every request ends: with an answer, or with an SftpFailure. */
export class Session {
  ended = false;
  private sftp!: SFTPWrapper;
  private readonly unanswered = new Set<(failure: SftpFailure) => void>();
  /** Any answer resets it, since a request may rightly queue behind many others on a slow line. */
  private readonly silence = setTimeout(() => {
    if (this.unanswered.size > 0) this.end(`there was no answer within ${patience / 1000} s`);
  }, patience);

  private constructor(private readonly client: Client) {
    client.on("error", this.onLoss).on("close", this.onLoss);
  }

  static async open(location: SftpLocation): Promise<Session> {
    const session = new Session(await signIn(location));
    try {
      session.sftp = await session.request<SFTPWrapper>((_, done) => session.client.sftp(done));
    } catch (error) {
      session.close();
      throw error;
    }
    session.sftp.on("error", session.onLoss).on("end", session.onLoss);
    return session;
  }

  request<T = void>(send: (sftp: SFTPWrapper, done: Callback<T>) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw new SftpFailure("the connection was lost");
      if (this.unanswered.size === 0) this.silence.refresh();
      send(this.sftp, (error, answer) => {
        if (!this.unanswered.delete(reject)) return;
        this.silence.refresh();
        if (error) reject(SftpFailure.of(error));
        else resolve(answer);
      });
      this.unanswered.add(reject);
    });
  }

  /** Closes a handle that nothing was written to, so a failure loses nothing. */
  async release(handle: Buffer): Promise<void> {
    await this.request((sftp, done) => sftp.close(handle, done)).catch(() => {});
  }

  close(): void {
    this.client.end();
    this.end("the connection was closed");
  }

  private onLoss = (): void => this.end("the connection was lost");

  private end(reason: string): void {
    this.ended = true;
    clearTimeout(this.silence);
    for (const reject of this.unanswered) reject(new SftpFailure(reason));
    this.unanswered.clear();
    this.client.destroy();
  }
}
