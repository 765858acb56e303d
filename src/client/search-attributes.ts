import type { Client } from "@temporalio/client";
import { hasCode, LadingError } from "../domain/errors.js";
import { searchAttributeNames } from "../domain/temporal-names.js";
import type { Temporal } from "./temporal.js";

const keywordType = 2;

async function isRegistered(client: Client, name: string): Promise<boolean> {
  const invalidArgument = 3;
  try {
    await client.workflowService.countWorkflowExecutions({
      namespace: client.options.namespace,
      query: `${name} = ''`,
    });
    return true;
  } catch (error) {
    if ((error as { code?: number }).code === invalidArgument) return false;
    throw error;
  }
}

export async function missingSearchAttributes(temporal: Temporal): Promise<string[]> {
  const names = Object.values(searchAttributeNames);
  const registered = await temporal.call((client) => Promise.all(names.map((name) => isRegistered(client, name))));
  return names.filter((_, at) => !registered[at]);
}

/** A workflow that sets an unregistered attribute sticks, so a worker does not start without them. */
export async function ensureSearchAttributes(temporal: Temporal): Promise<void> {
  for (const name of await missingSearchAttributes(temporal)) {
    try {
      await temporal.call(({ connection, options: { namespace } }) =>
        connection.operatorService.addSearchAttributes({ namespace, searchAttributes: { [name]: keywordType } }),
      );
    } catch (error) {
      if (hasCode(error, "access-denied")) {
        const finding = `Temporal lacks the search attribute ${name}, and this client may not add it.`;
        throw new LadingError("settings", finding, "Add it to the namespace, with the type Keyword.");
      }
      // Another worker may have got there first.
      if (!(await temporal.call((client) => isRegistered(client, name)))) throw error;
    }
  }
}
