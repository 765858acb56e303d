import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer, type OutgoingHttpHeaders } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";

export interface SeenRequest {
  method: string;
  authorization?: string;
  /** The name in the client's certificate. */
  client: unknown;
}

/** A certificate authority, and a certificate from it for each of `server` and `client`. */
function issueCertificates(folder: string): void {
  const issue = (name: string, ...rest: string[]) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
    const args = [...request.split(" "), "-keyout", `${name}.key`, "-out", `${name}.pem`, ...rest];
    execFileSync("openssl", args, { cwd: folder, stdio: "pipe" });
  };
  const signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE".split(" ");
  issue("ca");
  issue("server", ...signed, "-addext", "subjectAltName=DNS:temporal.test");
  issue("client", ...signed);
}

/** Stands in front of Temporal on loopback, refuses clients without a certificate, and notes each request. */
export async function startTlsProxy(temporalAddress: string, folder: string) {
  issueCertificates(folder);
  const [ca, cert, key] = ["ca.pem", "server.pem", "server.key"].map((name) => readFileSync(join(folder, name)));
  const seen: SeenRequest[] = [];
  const temporal = connect(`http://${temporalAddress}`);
  const server = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: true });

  server.on("stream", (stream, headers) => {
    const client = (stream.session!.socket as TLSSocket).getPeerCertificate().subject.CN;
    seen.push({ method: headers[":path"]!.split("/").at(-1)!, authorization: headers.authorization, client });
    const forwarded = temporal.request({ ...headers, ":scheme": "http" });
    let trailers: OutgoingHttpHeaders = {};
    forwarded.on("trailers", (sent) => (trailers = sent));
    forwarded.on("response", (response) => {
      if (stream.destroyed) return;
      // An error comes as headers alone.
      if ("grpc-status" in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      forwarded.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
    });
    stream.on("error", () => {}).on("close", () => forwarded.destroy());
    stream.pipe(forwarded).on("error", () => stream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    seen,
    env: {
      TEMPORAL_ADDRESS: `127.0.0.1:${(server.address() as AddressInfo).port}`,
      TEMPORAL_TLS_SERVER_NAME: "temporal.test",
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, "ca.pem"),
      TEMPORAL_TLS_CLIENT_CERT_PATH: join(folder, "client.pem"),
      TEMPORAL_TLS_CLIENT_KEY_PATH: join(folder, "client.key"),
    },
    close(): void {
      server.close();
      temporal.destroy();
    },
  };
}
