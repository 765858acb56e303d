import { randomUUID } from "node:crypto";
import { devNull } from "node:os";
import { join } from "node:path";
import { freePort, loopback } from "../../../src/dev/ports.js";
import { findProgram } from "../../../src/dev/programs.js";
import { launch, serverFolder, type ServerOf } from "./server.js";

/** Explicit keys, and nothing else for the SDK to find: no profile, no files and no metadata service. */
export const awsEnv = {
  AWS_ACCESS_KEY_ID: "lading-tests",
  AWS_SECRET_ACCESS_KEY: "minio-secret-for-tests",
  AWS_SESSION_TOKEN: "",
  AWS_PROFILE: "",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_EC2_METADATA_DISABLED: "true",
};

/** Also puts the keys in this process's environment, since a location has no place for them. */
export async function startMinio(): Promise<ServerOf<"s3">> {
  Object.assign(process.env, awsEnv);
  const minio = await findProgram({ name: "minio", condaPackage: "minio-server" });
  const folder = await serverFolder("minio");
  const address = `${loopback}:${await freePort()}`;
  const connection = { endpoint: `http://${address}`, region: "us-east-1" };

  const server = await launch({
    name: "MinIO",
    folder,
    command: [minio, "server", join(folder, "data"), "--address", address],
    env: {
      MINIO_ROOT_USER: awsEnv.AWS_ACCESS_KEY_ID,
      MINIO_ROOT_PASSWORD: awsEnv.AWS_SECRET_ACCESS_KEY,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
    },
    isReady: () =>
      fetch(`${connection.endpoint}/minio/health/cluster`).then(
        (answer) => answer.ok,
        () => false,
      ),
    halt: (running) => running.stop("SIGKILL"),
  });

  return {
    ...server,
    async freshSource() {
      const location = { kind: "s3", bucket: randomUUID(), prefix: "landing/zone", ...connection } as const;
      const { clientFor } = await import("../../../src/storage/s3/client.js");
      const client = clientFor(location);
      await client.createBucket({ Bucket: location.bucket }).finally(() => client.destroy());
      return { location, settings: { url: `s3://${location.bucket}/${location.prefix}`, ...connection }, env: awsEnv };
    },
  };
}
