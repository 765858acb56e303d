import type { Project } from "./project.js";

/** Those of the project's task queue. Temporal lists a change only a moment after it happens. */
export function workflowIds({ services, taskQueue }: Project, condition: string): Promise<string[]> {
  return services.temporal.call(async (client) => {
    const ids = [];
    const query = `TaskQueue = '${taskQueue}' and ${condition}`;
    for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
    return ids;
  });
}

/** A workflow's history as JSON, with its payloads readable. */
export async function historyText({ services }: Project, workflowId: string): Promise<string> {
  const history = await services.temporal.call((client) => client.workflow.getHandle(workflowId).fetchHistory());
  return JSON.stringify(history, (key, value) =>
    key === "data" && typeof value === "string" ? Buffer.from(value, "base64").toString() : value,
  );
}
