import { AnonymousCredential, ContainerClient } from "@azure/storage-blob";
import { LadingError } from "../../domain/errors.js";
import type { Location } from "../../domain/settings.js";
import { describeLocation } from "../describe-location.js";

export type AzureLocation = Extract<Location, { kind: "azure" }>;

/** The default waits 16 s in all. Outages longer than a moment are the workflow's to wait for. */
const options = { retryOptions: { maxTries: 3, retryDelayInMs: 200 } };

export async function clientFor(location: AzureLocation): Promise<ContainerClient> {
  const { account, container, connectionString, sas } = location;
  const endpoint = location.endpoint ?? `https://${account}.blob.core.windows.net`;
  const url = `${endpoint.replace(/\/$/, "")}/${container}`;
  if (connectionString) {
    return checked(location, "connectionString", () => new ContainerClient(connectionString, container, options));
  }
  const credential = sas ? new AnonymousCredential() : new (await import("@azure/identity")).DefaultAzureCredential();
  const query = sas ? `?${sas.replace(/^\?/, "")}` : "";
  return checked(location, "endpoint", () => new ContainerClient(url + query, credential, options));
}

/** The SDK's own error may quote the setting, and so its secret. */
function checked(location: AzureLocation, setting: string, create: () => ContainerClient): ContainerClient {
  try {
    return create();
  } catch {
    const finding = `The ${setting} of ${describeLocation(location)} is not well formed.`;
    throw new LadingError("settings", finding, "Copy it again from the storage account.");
  }
}
