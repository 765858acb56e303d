import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import ssh2 from "ssh2";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { runProgram } from "../../src/dev/programs.js";
import { describeLocation, openStorage } from "../../src/storage/index.js";
import type { SftpLocation } from "../../src/storage/sftp/host-keys.js";
import { fingerprintOf, makeKey, type Sshd, startSshd } from "../support/storage-servers/sshd.js";
import { failure, pathsIn } from "./files.js";

let sshd: Sshd;
let location: SftpLocation;
let home: string;

beforeAll(async () => void (sshd = await startSshd()));
afterAll(() => sshd.close());
beforeEach(async () => {
  ({ location } = await sshd.freshSource());
  await writeFile(join(location.path, "a"), "text");
  home = (await sshd.freshSource()).location.path;
  await mkdir(join(home, ".ssh"));
  vi.stubEnv("HOME", home);
});
afterEach(() => vi.unstubAllEnvs());

async function listWith(changes: Partial<SftpLocation>): Promise<string[]> {
  const storage = await openStorage({ ...location, ...changes });
  return pathsIn(storage).finally(() => storage.close());
}

test("an unknown or a different host key is refused, with its fingerprint", async () => {
  const unknown = listWith({ hostKey: undefined });
  await expect(unknown).rejects.toMatchObject(failure("access-denied"));
  await expect(unknown).rejects.toThrow(`its host key ${location.hostKey} is unknown`);
  await expect(listWith({ hostKey: "SHA256:other" })).rejects.toThrow(`${location.hostKey} is not the one expected`);
});

test("hostKey may name any of the server's keys, in full or by fingerprint", async () => {
  expect(await listWith({ hostKey: await readFile(sshd.hostKeyFiles.ed25519, "utf8") })).toEqual(["a"]);
  expect(await listWith({ hostKey: await fingerprintOf(sshd.hostKeyFiles.ecdsa) })).toEqual(["a"]);
});

test("without hostKey, known_hosts decides", async () => {
  const knownHosts = join(home, ".ssh/known_hosts");
  const key = await readFile(sshd.hostKeyFiles.ecdsa, "utf8");
  const name = `[127.0.0.1]:${location.port}`;
  const listKnowing = (text: string) => writeFile(knownHosts, text).then(() => listWith({ hostKey: undefined }));

  for (const text of [`127.0.0.1 ${key}`, `# ${name} ${key}`, `*,!${name} ${key}`, `${name} ${key}@revoked * ${key}`]) {
    await expect(listKnowing(text)).rejects.toMatchObject(failure("access-denied"));
  }
  expect(await listKnowing(`[127.0.?.*]:* ${key}`)).toEqual(["a"]);
  expect(await listKnowing(`other,${name} ${key}`)).toEqual(["a"]);
  await runProgram("ssh-keygen", ["-H", "-f", knownHosts]);
  expect(await listWith({ hostKey: undefined })).toEqual(["a"]);
});

test("a key may have a passphrase, and one that does not fit is explained", async () => {
  const privateKey = join(home, "locked");
  await copyFile(location.privateKey!, privateKey);
  await runProgram("ssh-keygen", ["-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", privateKey]);
  expect(await listWith({ privateKey, passphrase: "open sesame" })).toEqual(["a"]);
  await expect(listWith({ privateKey, passphrase: "wrong" })).rejects.toMatchObject(failure("settings"));
  await expect(listWith({ privateKey: join(home, "missing") })).rejects.toMatchObject(failure("settings"));
  const stranger = await makeKey(join(home, "stranger"), "ed25519");
  await expect(listWith({ privateKey: stranger })).rejects.toMatchObject(failure("access-denied"));
});

// OpenSSH checks passwords against the system's users, so ssh2's server stands in. It has a source with no folder.
test.each(["password", "keyboard-interactive"])("signs in with a password, asked for as %s", async (method) => {
  const hostKeys = [await readFile(sshd.hostKeyFiles.ed25519.replace(/\.pub$/, ""))];
  const server = new ssh2.Server({ hostKeys }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (attempt) => {
      const judge = (password?: string) => (password === "right" ? attempt.accept() : attempt.reject());
      if (attempt.method !== method) attempt.reject();
      else if (attempt.method === "password") judge(attempt.password);
      else if (attempt.method === "keyboard-interactive") attempt.prompt("Password:", ([answer]) => judge(answer));
    });
    client.on("session", (accept) =>
      accept().on("sftp", (acceptSftp) => {
        const sftp = acceptSftp();
        const missing = (id: number) => sftp.status(id, ssh2.utils.sftp.STATUS_CODE.NO_SUCH_FILE);
        sftp.on("REALPATH", missing).on("STAT", missing);
      }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());

  const standIn = { port: (server.address() as AddressInfo).port, privateKey: undefined };
  await expect(listWith({ ...standIn, password: "right" })).rejects.toThrow("the source's folder does not exist");
  await expect(listWith({ ...standIn, password: "hunter2" })).rejects.toThrow(/^Access to sftp:(?!.*hunter2)/);
});

test("a location is described without its secrets", () => {
  const partner = { kind: "sftp", host: "::1", port: 22, user: "me", path: "/in", password: "hunter2" } as const;
  expect(describeLocation(partner)).toBe("sftp://me@[::1]/in");
  expect(describeLocation({ ...partner, host: "localhost", port: 2222, path: "in" })).toBe(
    "sftp://me@localhost:2222/~/in",
  );
});
