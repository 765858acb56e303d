import { startAzurite } from "./storage-servers/azurite.js";
import { startFolder } from "./storage-servers/folder.js";
import { startMinio } from "./storage-servers/minio.js";
import type { StorageServer } from "./storage-servers/server.js";
import { startSshd } from "./storage-servers/sshd.js";

export type { ServerOf, StorageServer, TestSource } from "./storage-servers/server.js";
export { startAzurite, startFolder, startMinio, startSshd };

const starters = { folder: startFolder, s3: startMinio, azure: startAzurite, sftp: startSshd };

export type StorageKind = keyof typeof starters;
export const storageKinds = Object.keys(starters) as StorageKind[];

/** A real server for this kind of source, on a free loopback port. */
export function startStorageServer(kind: StorageKind): Promise<StorageServer> {
  return starters[kind]();
}
