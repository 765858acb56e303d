import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { LadingError } from "../../src/domain/errors.js";
import type { Decryption } from "../../src/domain/settings.js";
import { isWrapped, unwrap } from "../../src/records/containers/index.js";
import { spool } from "../../src/records/containers/spool.js";
import type { DataFile } from "../../src/records/reader.js";
import { fileOf } from "./typed-formats.js";

const scratch = mkdtempSync(join(tmpdir(), "lading-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const rows = `id\n${Array.from({ length: 100 }, (_, index) => `${index}\n`).join("")}`;

async function contents(file: DataFile, decrypt?: Decryption): Promise<Record<string, string>> {
  const entries: Record<string, string> = {};
  for await (const { name, bytes } of unwrap(file, { decrypt, declared: null })) {
    entries[name] = (await buffer(bytes)).toString();
  }
  return entries;
}

async function discard(file: DataFile, declared: number | null): Promise<void> {
  for await (const { bytes } of unwrap(file, { declared })) await Readable.from(bytes).forEach(() => {});
}

function zipOf(entries: Record<string, string | Buffer>, ...options: string[]): Buffer {
  const folder = mkdtempSync(join(scratch, "zip-"));
  for (const [name, content] of Object.entries(entries)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  execFileSync("zip", ["-qr", ...options, `${folder}.zip`, "."], { cwd: folder });
  return readFileSync(`${folder}.zip`);
}

function flipped(bytes: Buffer, at: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[at]! ^= 1;
  return copy;
}

/** Fails each part that a read of the whole file asks for in turn, and expects that very error. */
async function expectOutagesToPass(file: DataFile, decrypt?: Decryption): Promise<void> {
  const outage = new LadingError("unreachable", "The source is down.");
  for (let healthyParts = 0; ; healthyParts++) {
    let left = healthyParts;
    const read: DataFile["read"] = async function* (range) {
      for await (const part of file.read(range)) {
        if (left-- <= 0) throw outage;
        yield part;
      }
    };
    const result = await contents({ ...file, read }, decrypt).catch((error: unknown) => error);
    if (left >= 0) return expect(Object.values(result as object)).toEqual([rows]);
    expect(result).toBe(outage);
  }
}

const failure = (code: string, finding: RegExp) => ({ code, message: expect.stringMatching(finding) });

test("a wrapper is known by its suffix, in any case", () => {
  expect(["a.gz", "a.GZIP", "a.zip", "a.pgp", "a.gpg", "a.asc"].every(isWrapped)).toBe(true);
  expect(["a.csv", "a.gz.csv", "zip"].some(isWrapped)).toBe(false);
});

describe("gzip", () => {
  const gzipped = gzipSync(rows);

  test("any members, padded or not, come out whole however the reads fall", async () => {
    const members = fc.array(fc.string(), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(members, fc.nat(30), fc.integer({ min: 1, max: 80 }), async (texts, padding, partSize) => {
        const bytes = Buffer.concat([...texts.map((text) => gzipSync(text)), Buffer.alloc(padding)]);
        expect(await contents(fileOf("a.csv.gz", bytes, partSize))).toEqual({ "a.csv": texts.join("") });
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test.each([gzipped.length - 6, gzipped.length >> 1, 0])("a file cut to %i bytes is truncated", async (size) => {
    await expect(contents(fileOf("a.csv.gz", gzipped.subarray(0, size)))).rejects.toMatchObject(
      failure("file-unreadable", /a\.csv\.gz is truncated/),
    );
  });

  test("a wrong checksum fails the file", async () => {
    await expect(contents(fileOf("a.gz", flipped(gzipped, gzipped.length - 6)))).rejects.toMatchObject(
      failure("file-unreadable", /damaged/),
    );
  });

  test.each([1, 7, gzipped.length, gzipped.length + 8, 65_536])(
    "a member after zeros is never dropped, in reads of %i",
    async (partSize) => {
      const bytes = Buffer.concat([gzipped, Buffer.alloc(8), gzipped]);
      await expect(contents(fileOf("a.gz", bytes, partSize))).rejects.toMatchObject({ code: "file-unreadable" });
    },
  );

  test("an outage stays an outage", () => expectOutagesToPass(fileOf("a.gz", gzipped, 40)));

  test("a reader that stops early closes the file", async () => {
    const source = Readable.from(fileOf("a.gz", gzipSync(randomBytes(4_000_000))).read());
    for await (const { bytes } of unwrap({ name: "a.gz", size: 4_000_000, read: () => source }, { declared: null })) {
      await Readable.from(bytes).take(1).toArray();
    }
    await vi.waitFor(() => expect(source.destroyed).toBe(true));
  });
});

describe("zip", () => {
  test("entries stay apart, and what is not data is skipped", async () => {
    const bytes = zipOf({
      "a.csv": "id\n1\n",
      "more/b.csv.gz": gzipSync("id\n2\n"),
      "c.csv": rows,
      "empty.csv": "",
      "__MACOSX/._a.csv": "x",
      ".DS_Store": "x",
    });
    const expected = { "a.csv": "id\n1\n", "more/b.csv": "id\n2\n", "c.csv": rows, "empty.csv": "" };
    expect(await contents(fileOf("a.zip", bytes))).toEqual(expected);
    expect(await contents(fileOf("a.zip.gz", gzipSync(bytes)))).toEqual(expected);
  });

  test("Zip64 is read", async () => {
    expect(await contents(fileOf("a.zip", zipOf({ "a.csv": rows }, "-fz")))).toEqual({ "a.csv": rows });
  });

  test("one changed bit in an entry fails the file", async () => {
    const bytes = zipOf({ "a.csv": rows }, "-0");
    await expect(contents(fileOf("a.zip", flipped(bytes, bytes.indexOf("42\n"))))).rejects.toMatchObject(
      failure("file-unreadable", /a\.csv in a\.zip .* checksum/),
    );
  });

  test("a cut-off zip fails the file", async () => {
    await expect(contents(fileOf("a.zip", zipOf({ "a.csv": rows }).subarray(0, -6)))).rejects.toMatchObject(
      failure("file-unreadable", /truncated/),
    );
  });

  test("a zip password is refused by name", async () => {
    await expect(contents(fileOf("a.zip", zipOf({ "a.csv": rows }, "-P", "secret")))).rejects.toMatchObject(
      failure("file-unreadable", /zip password/),
    );
  });

  test("an outage stays an outage", () => expectOutagesToPass(fileOf("a.zip", zipOf({ "a.csv": rows }), 90)));
});

describe("limits", () => {
  const zeros = gzipSync(Buffer.alloc(32 * 1024 * 1024), { level: 9 });
  const bomb = fileOf("a.csv.gz", Buffer.concat(Array.from({ length: 1000 }, () => zeros)));

  test("a file larger than its declared records can be is refused", async () => {
    await expect(discard(bomb, 1)).rejects.toMatchObject(failure("limit-exceeded", /1 records declared/));
  });

  test("a file that expands over 1,000 times is refused at 1 GB", async () => {
    await expect(discard(bomb, null)).rejects.toMatchObject(failure("limit-exceeded", /1000 times/));
  });

  test("a zip that announces such a size is refused unread", async () => {
    const bytes = zipOf({ "a.csv": rows });
    bytes.writeUInt32LE(2 ** 31, bytes.indexOf("PK\x01\x02") + 24);
    await expect(discard(fileOf("a.zip", bytes), null)).rejects.toMatchObject({ code: "limit-exceeded" });
  });

  test("wrappers do not nest without end", async () => {
    await expect(discard(fileOf("a.gz.gz.gz.gz.gz", zeros), null)).rejects.toMatchObject(
      failure("limit-exceeded", /layers/),
    );
  });
});

test("a spool gives any range, and has no name even while it is written", async () => {
  const folder = mkdtempSync(join(scratch, "spool-"));
  vi.stubEnv("TMPDIR", folder);
  const bytes = randomBytes(2_500_000);
  async function* parts(): AsyncIterable<Buffer> {
    for await (const part of fileOf("a", bytes, 700_001).read()) {
      expect(readdirSync(folder)).toEqual([]);
      yield part;
    }
  }
  const file = await spool("a", parts()).finally(vi.unstubAllEnvs);
  await fc.assert(
    fc.asyncProperty(fc.nat(bytes.length), fc.nat(bytes.length), async (start, length) => {
      const range = await buffer(file.read({ start, end: start + length }));
      expect(range.equals(bytes.subarray(start, start + length))).toBe(true);
    }),
    { seed: 1, numRuns: 20 },
  );
  await file.close();
});

describe("OpenPGP, as gpg writes it", () => {
  const home = join(scratch, "gnupg");
  const env = { ...process.env, GNUPGHOME: home };
  const gpg = (args: string, input?: string | Buffer): Buffer =>
    execFileSync("gpg", `--batch --disable-dirmngr --pinentry-mode loopback ${args}`.split(" "), {
      env,
      input,
      stdio: "pipe",
    });
  const decrypt = { privateKey: join(home, "us.asc"), passphrase: "sesame" };
  const verifying = { ...decrypt, signedBy: join(home, "sender.gpg") };

  beforeAll(() => {
    mkdirSync(home, { mode: 0o700 });
    writeFileSync(join(home, "gpg-agent.conf"), "s2k-count 65536\n");
    gpg("--passphrase sesame --quick-generate-key us@example.com default default never");
    gpg("--passphrase= --quick-generate-key sender@example.com future-default default never");
    gpg("--passphrase= --quick-generate-key stranger@example.com future-default default never");
    writeFileSync(decrypt.privateKey, gpg("--passphrase sesame --armor --export-secret-keys us@example.com"));
    writeFileSync(verifying.signedBy, gpg("--export sender@example.com"));
  });
  afterAll(() => void execFileSync("gpgconf", ["--kill", "gpg-agent"], { env }));

  const encrypted = (content: string | Buffer, options = ""): Buffer =>
    gpg(`--encrypt --recipient us@example.com ${options}`.trim(), content);

  test.each([
    ["a.csv.gpg", rows, ""],
    ["a.csv.asc", rows, "--armor"],
    ["a.csv.pgp", rows, "--armor --compress-algo zip"],
    ["a.csv.pgp", rows, "--compress-algo bzip2 --throw-keyids"],
    ["a.csv.pgp", rows, "--sign --local-user stranger@example.com"],
    ["a.csv.gz.pgp", gzipSync(rows), "--compress-algo none"],
    ["b.zip.pgp", zipOf({ "a.csv": rows }), ""],
  ])("%s opens (case %#)", async (name, content, options) => {
    expect(await contents(fileOf(name, encrypted(content, options), 50), decrypt)).toEqual({ "a.csv": rows });
  });

  test("the sender's signature is accepted", async () => {
    const signed = encrypted(rows, "--sign --local-user sender@example.com");
    expect(await contents(fileOf("a.csv.pgp", signed), verifying)).toEqual({ "a.csv": rows });
  });

  test("another's signature, none, and no OpenPGP at all are refused", async () => {
    for (const file of [
      fileOf("a.csv.pgp", encrypted(rows, "--sign --local-user stranger@example.com")),
      fileOf("a.csv.pgp", encrypted(rows)),
      fileOf("a.csv.gz", gzipSync(rows)),
    ]) {
      await expect(contents(file, verifying)).rejects.toMatchObject(failure("decryption-failed", /decrypt\.signedBy/));
    }
  });

  test.each([
    ["a.csv.pgp", rows, "--compress-algo none"],
    ["a.csv.pgp", rows, "--compress-algo zlib"],
    ["a.csv.gz.pgp", Buffer.concat([gzipSync(rows), Buffer.alloc(500)]), "--compress-algo none"],
  ])("an altered or cut-off %s fails (case %#)", async (name, content, options) => {
    const bytes = encrypted(content, options);
    for (const damaged of [flipped(bytes, bytes.length - 3), bytes.subarray(0, -10), Buffer.from(rows)]) {
      await expect(contents(fileOf(name, damaged, 100), decrypt)).rejects.toMatchObject(
        failure("decryption-failed", /truncated or altered/),
      );
    }
  });

  test("each mistake about keys names its setting", async () => {
    const ours = fileOf("a.pgp", encrypted(rows));
    const theirs = fileOf("a.pgp", gpg("--encrypt --recipient stranger@example.com", rows));
    await expect(contents(theirs, decrypt)).rejects.toMatchObject(failure("decryption-failed", /not encrypted for/));
    await expect(contents(ours)).rejects.toMatchObject(failure("decryption-failed", /no decrypt setting/));
    for (const [mistake, finding] of [
      [{ passphrase: "wrong" }, /decrypt\.passphrase/],
      [{ privateKey: verifying.signedBy }, /no private key/],
      [{ privateKey: join(home, "absent") }, /No OpenPGP key/],
    ] as const) {
      await expect(contents(ours, { ...decrypt, ...mistake })).rejects.toMatchObject(failure("settings", finding));
    }
  });

  test("an outage stays an outage", () => expectOutagesToPass(fileOf("a.pgp", encrypted(rows), 200), decrypt));
});
