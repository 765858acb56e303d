import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { freePort, loopback } from "../../../src/dev/ports.js";
import { findProgram, runProgram } from "../../../src/dev/programs.js";
import { launch, serverFolder, type ServerOf } from "./server.js";

export interface Sshd extends ServerOf<"sftp"> {
  /** The paths of its public host keys. */
  hostKeyFiles: { ed25519: string; ecdsa: string };
}

/** OpenSSH, for the user who runs the tests and a key made for the occasion. A source's path is a local folder too. */
export async function startSshd(): Promise<Sshd> {
  const sshd = await findProgram({ name: "sshd", condaPackage: "openssh", folders: ["/usr/sbin"] });
  const folder = await serverFolder("sshd");
  const port = await freePort();
  const { username: user, uid } = userInfo();
  const ed25519 = await makeKey(join(folder, "host-ed25519"), "ed25519");
  const ecdsa = await makeKey(join(folder, "host-ecdsa"), "ecdsa");
  const privateKey = await makeKey(join(folder, "user-key"), "ed25519");
  const hostKey = await fingerprintOf(ed25519);

  const config = join(folder, "sshd_config");
  await writeFile(
    config,
    `ListenAddress ${loopback}:${port}
     HostKey ${ed25519}
     HostKey ${ecdsa}
     AuthorizedKeysFile ${privateKey}.pub
     AuthenticationMethods publickey
     AllowUsers ${user}
     StrictModes no
     PidFile none
     MaxStartups 100
     Subsystem sftp internal-sftp
     ForceCommand internal-sftp
     DisableForwarding yes\n`,
  );
  // Run as root, Debian's sshd needs this empty folder, which its service would have made.
  if (uid === 0) await mkdir("/run/sshd", { recursive: true, mode: 0o755 });

  const server = await launch({
    name: "sshd",
    folder,
    command: [sshd, "-D", "-e", "-f", config],
    isReady: (_, log) => log.includes("Server listening"),
    async halt(running, pid) {
      const sessions = await descendantsOf(pid);
      await running.stop("SIGKILL");
      // Sessions outlive their server. The command fails for any that has ended by itself meanwhile.
      await runProgram("kill", ["-KILL", ...sessions]).catch(() => {});
    },
  });

  return {
    ...server,
    hostKeyFiles: { ed25519: `${ed25519}.pub`, ecdsa: `${ecdsa}.pub` },
    async freshSource() {
      const path = await mkdtemp(join(folder, "source-"));
      return {
        location: { kind: "sftp", host: loopback, port, user, path, privateKey, hostKey },
        settings: { url: `sftp://${user}@${loopback}:${port}${path}`, privateKey, hostKey },
        env: {},
      };
    },
  };
}

export async function makeKey(path: string, type: string): Promise<string> {
  await runProgram("ssh-keygen", ["-q", "-t", type, "-N", "", "-f", path]);
  return path;
}

export async function fingerprintOf(keyFile: string): Promise<string> {
  return (await runProgram("ssh-keygen", ["-l", "-f", keyFile])).stdout.split(" ")[1]!;
}

async function descendantsOf(ancestor: number): Promise<string[]> {
  const { stdout } = await runProgram("ps", ["-A", "-o", "pid=", "-o", "ppid="]);
  const processes = [...stdout.matchAll(/(\d+) +(\d+)/g)];
  const below = (pid: string): string[] =>
    processes.filter(([, , parent]) => parent === pid).flatMap(([, child]) => [child!, ...below(child!)]);
  return below(String(ancestor));
}
